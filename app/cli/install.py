"""`tripod install AGENT...`"""

import asyncio
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from tripod.app.roster.installs import InstallError, install_agent
from tripod.app.sandbox.install import install_runtime
from tripod.legs.leg import Leg

_REPLACE_LAST_LINE = "\x1b[F\x1b[K"


def install(legs: Sequence[Leg], cache: Path, *, sandbox: bool = False) -> int:
    try:
        return asyncio.run(_install_each(legs, cache, sandbox))
    except KeyboardInterrupt:
        print("\nInterrupted. Run the same command to install the rest.", file=sys.stderr)
        return 128 + signal.SIGINT


async def _install_each(legs: Sequence[Leg], cache: Path, sandbox: bool) -> int:
    status = 0
    for leg in legs:
        try:
            binary = await install_agent(leg, cache, os.environ, ProgressLines().show)
        except InstallError as error:
            print(error, file=sys.stderr, flush=True)
            status = 1
        else:
            print(f"{leg.name} is installed: {binary}", flush=True)
    try:
        if sandbox:
            await install_runtime(cache, os.environ, ProgressLines().show)
            print("The sandbox is installed. To try it, run: tripod doctor", flush=True)
    except InstallError as error:
        print(error, file=sys.stderr, flush=True)
        status = 1
    return status


class ProgressLines:
    """On a terminal, each step keeps to one line."""

    def __init__(self) -> None:
        self._step = ""

    def show(self, line: str) -> None:
        step = line.partition("…")[0]
        in_place = step == self._step and sys.stdout.isatty()
        self._step = step
        print(_REPLACE_LAST_LINE + line if in_place else line, flush=True)
