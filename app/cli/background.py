"""Finds the running Tripod, or starts one that needs no terminal."""

import os
import shutil
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tripod.app.cli.client import Client, ServerGone
from tripod.app.cli.handover import BACKGROUND_SERVER, Handover, own_program
from tripod.app.cli.home import Home, own_command
from tripod.app.cli.internal_flags import TAKE_OVER
from tripod.app.cli.joining import join, present, present_elsewhere
from tripod.app.cli.listening import ListenOptions
from tripod.app.cli.output import tell
from tripod.app.cli.owner import Ownership, unusable
from tripod.app.cli.problem import Problem
from tripod.app.private_files import owner_only

START_SECONDS = 60
_LOOK_SECONDS = 0.02
_PATH_VARIABLES = ("TRIPOD_HOME", "TRIPOD_CACHE", "TRIPOD_AGENT_PATH")


def reach(home: Home, project: str) -> Client:
    ownership = Ownership(home)
    try:
        if not (port := ownership.claim()):
            ownership.release()
            port = _Started(home, [*BACKGROUND_SERVER, project]).port(ownership)
        return Client(port, home.token())
    except OSError as error:
        raise unusable(home, error) from None


def detach(home: Home, project: Path, options: ListenOptions, open_browser: bool) -> int:
    ownership = Ownership(home)
    try:
        while port := ownership.claim():
            with suppress(ServerGone):
                join(Client(port, home.token()), project, options, open_browser)
                return 0
        token = home.token()
        with options.listening() as listeners:
            sockets = [one.fileno() for one in listeners]
            reader = Handover(str(project), options, ownership.lock, sockets, is_detached=True).to_pipe()
            server = _Started(
                home, [*own_program(), TAKE_OVER, str(reader)], [reader, ownership.lock, *sockets]
            )
        os.close(reader)
        ownership.release()
        port = server.port(ownership)
    except OSError as error:
        raise unusable(home, error) from None
    if remarks := server.said():
        tell(f"tripod: {remarks}")
    present(port, {"token": token}, open_browser, is_leaving=True)
    present_elsewhere(port, token, options)
    tell(f"Serving {project} as process {server.process.pid}. To stop it: {own_command()} stop")
    return 0


class _Started:
    def __init__(self, home: Home, command: Sequence[str], descriptors: Sequence[int] = ()) -> None:
        self._log = home.data / "background.log"
        with open(self._log, "ab", opener=owner_only) as errors:
            self._earlier = errors.tell()
            # It goes on to serve other folders, so it keeps no hold on this one, nor on the caller's pipes.
            self.process = subprocess.Popen(
                command,
                cwd="/",
                env=_environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                start_new_session=True,
                pass_fds=descriptors,
            )

    def said(self) -> str:
        return (
            self._log.read_bytes()[self._earlier :].decode(errors="replace").strip().removeprefix("tripod: ")
        )

    def port(self, ownership: Ownership) -> int:
        """Once it answers."""
        deadline, home = time.monotonic() + START_SECONDS, self._log.parent
        while time.monotonic() < deadline:
            if port := ownership.answering_port():
                return port
            # It ends with 0 when another got there first.
            if status := self.process.poll():
                full = "" if shutil.disk_usage(home).free else f"Cannot use {home}: the disk is full."
                raise Problem(self.said() or full or f"Tripod ended as it started, with status {status}.")
            time.sleep(_LOOK_SECONDS)
        self.process.terminate()
        raise Problem(f"Tripod did not start within {START_SECONDS} seconds. See {self._log}.")


def _environment() -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name not in ("PWD", "OLDPWD")}
    for name, value in environment.items():
        if name in _PATH_VARIABLES or (name.startswith("TRIPOD_ADAPTER_") and os.sep in value):
            paths = value.split(os.pathsep) if name.endswith("_PATH") else [value]
            environment[name] = os.pathsep.join(
                str(Path(one).expanduser().absolute()) for one in paths if one
            )
    return environment
