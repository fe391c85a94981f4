"""One process owns a home. A second one finds it, and leaves the work to it."""

import errno
import fcntl
import http.client
import os
import time
from contextlib import closing, suppress

import psutil

from tripod.app.cli.home import Home
from tripod.app.cli.problem import Problem
from tripod.app.private_files import write_private

_PATIENCE_SECONDS = 15
_LOOK_SECONDS = 0.05


def unusable(home: Home, error: OSError) -> Problem:
    full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    way_out = "Free some space there." if full else "Set TRIPOD_HOME to a folder you can write."
    return Problem(f"Cannot use {home.data}: {error.strerror}. {way_out}")


class Ownership:
    def __init__(self, home: Home, lock: int = -1) -> None:
        self._home = home
        # The descriptor that holds the lock. A restart passes it on, so that nobody can take the home.
        self.lock = lock
        self._port_file = home.data / "port"

    def claim(self) -> int | None:
        """None when this process now owns the home; otherwise the port of the one that does."""
        self._home.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The owner may be starting or shutting down, and so hold the lock without answering.
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            if self._take_lock():
                self._port_file.unlink(missing_ok=True)
                return None
            if port := self.answering_port():
                return port
            time.sleep(_LOOK_SECONDS)
        way = "".join(f" (kill -9 {holder.pid})" for holder in self.holders())
        raise Problem(
            f"Another Tripod is using {self._home.data}, and does not answer. End it{way}, then try again."
        )

    def release(self) -> None:
        os.close(self.lock)

    def holders(self) -> list[psutil.Process]:
        """The processes that have the lock's file open. It is slow."""
        lock = str(self._home.data / "lock")
        processes = psutil.process_iter(["open_files"])
        return [one for one in processes if any(file.path == lock for file in one.info["open_files"] or ())]

    def _take_lock(self) -> bool:
        lock = os.open(self._home.data / "lock", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(lock)
            return False
        self.lock = lock
        return True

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
