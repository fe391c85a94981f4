"""Every process that one launch gave rise to. These calls block.

Tools run in sessions of their own and lose their parent, so neither a process group nor the process tree
finds them all. They do inherit the environment, which is marked.
"""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

import psutil

_GRACE_SECONDS = 1.0
_KILL_ROUNDS = 5


def mark_variable(mark: str) -> str:
    # The mark is in the name, so that the agents of a Tripod that an agent started carry both.
    return f"TRIPOD_MARK_{mark}"


def members(mark: str) -> set[psutil.Process]:
    variable = mark_variable(mark)
    found: set[psutil.Process] = set()
    children: dict[int, list[psutil.Process]] = {}
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            children.setdefault(process.ppid(), []).append(process)
            if variable in process.environ():
                found.add(process)
    # A child that cleared its environment is still known by its parent.
    unvisited = list(found)
    while unvisited:
        descendants = set(children.get(unvisited.pop().pid, ())) - found
        found |= descendants
        unvisited += descendants
    return {process for process in living(found) if process.pid != os.getpid()}


def end(mark: str, known: Iterable[psutil.Process] = ()) -> None:
    end_all(lambda: members(mark), known)


def end_all(find: Callable[[], Iterable[psutil.Process]], known: Iterable[psutil.Process] = ()) -> None:
    """SIGTERM, then SIGKILL until none is left. psutil never signals a pid that has been reused."""
    family = living((*find(), *known))
    for attempt in range(_KILL_ROUNDS):
        if not family:
            return
        for process in family:
            with suppress(psutil.Error):
                process.kill() if attempt else process.terminate()
        # Polled, because waiting on our own child would take its exit status from the event loop.
        deadline = time.monotonic() + _GRACE_SECONDS
        while living(family) and time.monotonic() < deadline:
            time.sleep(0.02)
        family = living((*find(), *family))


def living(processes: Iterable[psutil.Process]) -> set[psutil.Process]:
    living = set()
    for process in processes:
        with suppress(psutil.Error):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.add(process)
    return living
