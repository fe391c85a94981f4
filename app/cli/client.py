"""Talks to the Tripod that owns the home."""

import http.client
import json
import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from tripod.app.agent.process_tree import mark_variable
from tripod.app.cli.problem import Problem

# A stream speaks every five seconds.
_SILENCE_SECONDS = 30


class ServerGone(Problem):
    """The server had begun to shut down, and surely did nothing with the request."""

    def __init__(self) -> None:
        super().__init__("Tripod has shut down.")


class OtherVersion(Problem):
    """The server has no such route."""


def shell_environment() -> str:
    """For the project's agents. Empty in an agent's own command, whose variables are that launch's."""
    in_launch = any(name.startswith(mark_variable("")) for name in os.environ)
    return "" if in_launch else json.dumps(dict(os.environ))


@dataclass(frozen=True)
class Client:
    port: int
    token: str

    def unlocking_address(self, conversation: str) -> str:
        """Works in a browser that has never been to this Tripod."""
        query = urlencode({"token": self.token, "conversation": conversation})
        return f"http://127.0.0.1:{self.port}/?{query}"

    def post(self, path: str, **form: str) -> Any:
        with closing(self._open(path, form)) as response:
            return json.loads(response.read() or "null")

    def events(self, path: str, **form: str) -> Iterator[dict[str, Any]]:
        """A refusal is raised by this call, and not by the first step of what it gives."""
        return _events(self._open(path, form))

    def _open(self, path: str, form: dict[str, str]) -> http.client.HTTPResponse:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=_SILENCE_SECONDS)
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/x-www-form-urlencoded",
            "Connection": "close",
        }
        try:
            connection.request("POST", path, urlencode(form, errors="replace"), headers)
            response = connection.getresponse()
            if response.status < 300:
                return response
            with closing(response):
                reason = response.read().decode(errors="replace")
        except ConnectionRefusedError:
            raise ServerGone from None
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            raise Problem(f"The Tripod on port {self.port} did not answer: {error}") from None
        if response.status == http.HTTPStatus.SERVICE_UNAVAILABLE:
            raise ServerGone
        if reason == "Not Found":
            raise OtherVersion(f"The Tripod on port {self.port} is another version. Run: tripod restart")
        raise Problem(reason)


def _events(response: http.client.HTTPResponse) -> Iterator[dict[str, Any]]:
    kind = ""
    with closing(response):
        try:
            for line in response:
                field, _, value = line.decode(errors="replace").rstrip("\r\n").partition(": ")
                if field == "event":
                    kind = value
                elif field == "data" and kind == "fault":
                    raise Problem(f"Internal error in Tripod: {value}")
                elif field == "data" and kind in ("ask", "restart"):
                    yield json.loads(value)
        except TimeoutError:
            raise Problem(f"Tripod has not answered for {_SILENCE_SECONDS} seconds.") from None
        except (OSError, ValueError, http.client.HTTPException):
            return
