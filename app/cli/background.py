"""Finds the running Tripod, or starts one that needs no terminal."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from tripod.app.cli.client import Client
from tripod.app.cli.home import Home
from tripod.app.cli.owner import Ownership, unusable
from tripod.app.cli.problem import Problem
from tripod.app.private_files import owner_only

_START_SECONDS = 60
_LOOK_SECONDS = 0.02
_PATH_VARIABLES = ("TRIPOD_HOME", "TRIPOD_CACHE", "TRIPOD_AGENT_PATH")


def reach(home: Home, project: str) -> Client:
    ownership = Ownership(home)
    try:
        if not (port := ownership.claim()):
            ownership.release()
            port = _start(home, project, ownership)
        return Client(port, home.token())
    except OSError as error:
        raise unusable(home, error) from None


def _start(home: Home, project: str, ownership: Ownership) -> int:
    log = home.data / "background.log"
    with open(log, "ab", opener=owner_only) as errors:
        earlier = errors.tell()
        # It goes on to serve other folders, so it keeps no hold on this one, nor on the caller's pipes.
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", "tripod.app.cli.background_server", project],
            cwd="/",
            env=_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
        )
    deadline = time.monotonic() + _START_SECONDS
    while time.monotonic() < deadline:
        if port := ownership.answering_port():
            return port
        # It ends with 0 when another got there first.
        if server.poll():
            said = log.read_bytes()[earlier:].decode(errors="replace").strip().removeprefix("tripod: ")
            said = said or (
                "" if shutil.disk_usage(home.data).free else f"Cannot use {home.data}: the disk is full."
            )
            raise Problem(said or f"Tripod ended as it started, with status {server.returncode}.")
        time.sleep(_LOOK_SECONDS)
    server.terminate()
    raise Problem(f"Tripod did not start within {_START_SECONDS} seconds. See {log}.")


def _environment() -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name not in ("PWD", "OLDPWD")}
    for name, value in environment.items():
        if name in _PATH_VARIABLES or (name.startswith("TRIPOD_ADAPTER_") and os.sep in value):
            paths = value.split(os.pathsep) if name.endswith("_PATH") else [value]
            environment[name] = os.pathsep.join(
                str(Path(one).expanduser().absolute()) for one in paths if one
            )
    return environment
