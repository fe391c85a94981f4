"""`tripod stop` and `tripod restart`"""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Protocol

import psutil

from tripod.app.agent.process_tree import living
from tripod.app.cli.background import START_SECONDS
from tripod.app.cli.client import Client, OtherVersion, ServerGone
from tripod.app.cli.home import Home, own_command
from tripod.app.cli.older_server import OlderServer
from tripod.app.cli.output import one_line, tell
from tripod.app.cli.owner import Ownership, unusable
from tripod.app.cli.problem import Problem
from tripod.legs.wire import Json

_STOP_SECONDS = 120
_LOOK_SECONDS = 0.05


class _Server(Protocol):
    @property
    def pid(self) -> int: ...

    # Each is a line for the user.
    @property
    def turns(self) -> Sequence[str]: ...

    @property
    def others(self) -> Sequence[str]: ...

    # These outlast a restart.
    @property
    def scheduled(self) -> Sequence[str]: ...

    def stop(self) -> None: ...

    def restart(self, now: bool) -> Iterator[Json]: ...


class _CurrentServer:
    def __init__(self, client: Client) -> None:
        self._client = client
        work = client.post("/api/work")
        self.pid, self.turns, self.others = work["pid"], work["turns"], work["others"]
        self.scheduled = work.get("scheduled", ())

    def stop(self) -> None:
        with suppress(ServerGone):
            self._client.post("/api/stop", pid=str(self.pid))

    def restart(self, now: bool) -> Iterator[Json]:
        return self._client.events("/api/restart", pid=str(self.pid), now="1" * now)


def stop(home: Home) -> int:
    if not (server := _find(home)):
        tell("Tripod is not running.")
        return 0
    _confirm("Stop", [*server.turns, *server.others, *server.scheduled])
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(server.pid)
        server.stop()
        deadline = time.monotonic() + _STOP_SECONDS
        while living([process]):
            if time.monotonic() > deadline:
                raise Problem(f"Tripod is still shutting down. To force it: kill -9 {process.pid}")
            time.sleep(_LOOK_SECONDS)
    tell("Tripod has stopped.")
    return 0


def restart(home: Home, now: bool) -> int:
    if not (server := _find(home)):
        raise Problem(f"Tripod is not running. To start it: {own_command()} --detach")
    listed = [*(server.turns if now else ()), *server.others]
    _confirm("Restart", listed)
    has_begun = False
    try:
        for step in server.restart(now):
            match step["type"]:
                case "waiting":
                    _list("Waiting for these to end. Ctrl-C gives up, and --now does not wait.", step["for"])
                case "obstacle":
                    raise Problem(f"Tripod goes on as it was, since it could not start again: {step['why']}")
                case "scheduled":
                    tell("Tripod restarts once no turn runs. An agent or a !command does not wait for that.")
                    return 0
                case "restarting":
                    has_begun = True
                    _list("It also ends:", [one for one in step["ends"] if one not in listed])
                    tell("Restarting…")
    except KeyboardInterrupt:
        tell("" if has_begun else "\nGave up. Tripod goes on as it was.")
        raise
    if not has_begun:
        raise Problem("Tripod was stopped or restarted by something else in the meantime.")
    tell(f"Tripod has restarted, on port {_port_after_restart(home)}.")
    return 0


def _find(home: Home) -> _Server | None:
    while port := _running_port(home):
        try:
            return _CurrentServer(Client(port, home.token()))
        except OtherVersion:
            return OlderServer(home, port)
        except ServerGone:
            continue
    return None


def _running_port(home: Home) -> int | None:
    ownership = Ownership(home)
    try:
        if not (home.data / "lock").exists():
            return None
        if not (port := ownership.claim()):
            ownership.release()
    except OSError as error:
        raise unusable(home, error) from None
    return port


def _port_after_restart(home: Home) -> int:
    deadline = time.monotonic() + _STOP_SECONDS + START_SECONDS
    while True:
        try:
            port = _running_port(home)
            break
        except Problem:
            if time.monotonic() > deadline:
                raise
    if not port:
        log = home.data / "background.log"
        raise Problem(f"Tripod ended, and did not start again. The cause is in its terminal, or in {log}.")
    return port


def _confirm(verb: str, ended: Sequence[str]) -> None:
    _list("This ends:", ended)
    if ended and all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr)):
        tell(f"{verb} Tripod? [y/N] ", end="")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise Problem("Tripod goes on as it was.")


def _list(heading: str, lines: Iterable[str]) -> None:
    if shown := [f"  {one_line(line)}" for line in lines]:
        tell("\n".join((heading, *shown)))
