"""The scripted model: an Anthropic Messages server on loopback that real agents accept."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from http.server import ThreadingHTTPServer
from typing import Self

from tripod.app.demo.directives import follow_directives
from tripod.app.demo.exchange import Exchange, Script
from tripod.app.demo.gates import Gates
from tripod.app.demo.outages import Outages
from tripod.app.demo.request import ModelRequest
from tripod.app.demo.steps import Fail, ScriptStep
from tripod.app.demo.titles import give_title

_SHUTDOWN_POLL_SECONDS = 0.02


class ScriptedModel:
    """`script` answers the conversation's requests; requests for a title never reach it."""

    def __init__(
        self,
        script: Script = follow_directives,
        wants_title: Callable[[ModelRequest], bool] = lambda request: not request.offers_tools,
    ) -> None:
        self.wants_title = wants_title
        self.requests: list[ModelRequest] = []
        self.script = script
        self._gates = Gates()
        self._outages = Outages()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Exchange, self._answer, self._gates))
        self.address = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(
            target=self._server.serve_forever, args=(_SHUTDOWN_POLL_SECONDS,), daemon=True
        ).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._gates.abandon()
        self._server.shutdown()
        self._server.server_close()

    @property
    def holding(self) -> list[str]:
        """The gates that replies are waiting at now."""
        return self._gates.waiting

    def release(self, gate: str) -> None:
        self._gates.release(gate)

    def _answer(self, request: ModelRequest) -> Sequence[ScriptStep]:
        self.requests.append(request)
        try:
            steps = [give_title(request)] if self.wants_title(request) else self.script(request)
            return list(self._outages.apply("".join(request.said[-1:]), steps))
        except (LookupError, ValueError) as mistake:
            # A dropped connection would be retried in silence; a 400 is shown.
            return [Fail(400, f"the script failed: {mistake}")]
