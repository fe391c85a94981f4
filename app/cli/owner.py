"""One process owns a home. A second one finds it, and leaves the work to it."""

import errno
import http.client
import time
from contextlib import closing, suppress

from filelock import FileLock, Timeout

from tripod.app.cli.home import Home
from tripod.app.cli.problem import Problem
from tripod.app.private_files import write_private

_PATIENCE_SECONDS = 15


def unusable(home: Home, error: OSError) -> Problem:
    full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    way_out = "Free some space there." if full else "Set TRIPOD_HOME to a folder you can write."
    return Problem(f"Cannot use {home.data}: {error.strerror}. {way_out}")


class Ownership:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._lock = FileLock(home.data / "lock", mode=0o600)
        self._port_file = home.data / "port"

    def claim(self) -> int | None:
        """None when this process now owns the home; otherwise the port of the one that does."""
        self._home.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The owner may be starting or shutting down, and so hold the lock without answering.
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(Timeout):
                self._lock.acquire(timeout=0.1)
                self._port_file.unlink(missing_ok=True)
                return None
            if port := self.answering_port():
                return port
        raise Problem(
            f"Another Tripod is using {self._home.data}, and does not answer. End it, then try again."
        )

    def release(self) -> None:
        self._lock.release()

    def announce(self, port: int) -> None:
        write_private(self._port_file, str(port))

    def answering_port(self) -> int | None:
        with suppress(OSError, ValueError, http.client.HTTPException):
            port = int(self._port_file.read_text())
            with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=2)) as connection:
                connection.request(
                    "GET", "/health", headers={"Authorization": f"Bearer {self._home.token()}"}
                )
                return port if connection.getresponse().status == 200 else None
        return None
