"""Every process that one launch gave rise to. These calls block.

Tools run in sessions of their own and lose their parent, so neither a process group nor the process tree
finds them all. They do inherit the environment, which is marked. macOS hides the environment of Apple's own
programs, so the launched process, its session and their descendants count as well.
"""

import os
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_GRACE_SECONDS = 1.0
_KILL_ROUNDS = 5
LEADER_FILE = "leader"


@dataclass(frozen=True)
class Leader:
    """The launched process. It begins a session and a process group, which both have its pid as their id."""

    pid: int
    # With the pid, this tells it from a later process. None if it had already ended.
    started: float | None

    @staticmethod
    def record(pid: int, scratch: Path) -> "Leader":
        leader = Leader(pid, _start_time(pid))
        with suppress(OSError):
            (scratch / LEADER_FILE).write_text(f"{pid} {leader.started}")
        return leader

    @staticmethod
    def recorded_in(scratch: Path) -> "Leader | None":
        """None once it has ended: a record can be so old that another session has that id."""
        with suppress(OSError, ValueError):
            pid, started = (scratch / LEADER_FILE).read_text().split()
            if _start_time(int(pid)) == float(started):
                return Leader(int(pid), float(started))
        return None

    @property
    def is_replaced(self) -> bool:
        return _start_time(self.pid) not in (None, self.started)


def _start_time(pid: int) -> float | None:
    with suppress(psutil.Error):
        return psutil.Process(pid).create_time()
    return None


def mark_variable(mark: str) -> str:
    # The mark is in the name, so that the agents of a Tripod that an agent started carry both.
    return f"TRIPOD_MARK_{mark}"


def members(mark: str, leader: Leader | None = None) -> set[psutil.Process]:
    return {process for process in _find([mark], [leader]) if process.pid != os.getpid()}


def of_all_launches(running: Path) -> set[psutil.Process]:
    """`running` has a folder for each launch, named for its mark. The caller's own process can be one."""
    folders = list(running.glob("*"))
    return _find([folder.name for folder in folders], map(Leader.recorded_in, folders)) if folders else set()


def _find(marks: Collection[str], leaders: Iterable[Leader | None]) -> set[psutil.Process]:
    variables = set(map(mark_variable, marks))
    sessions = {leader.pid for leader in leaders if leader and not leader.is_replaced}
    found: set[psutil.Process] = set()
    children: dict[int, list[psutil.Process]] = {}
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            children.setdefault(process.ppid(), []).append(process)
            if os.getsid(pid) in sessions or not variables.isdisjoint(process.environ()):
                found.add(process)
    # A child that cleared its environment is still known by its parent.
    unvisited = list(found)
    while unvisited:
        descendants = set(children.get(unvisited.pop().pid, ())) - found
        found |= descendants
        unvisited += descendants
    return living(found)


def end(mark: str, known: Iterable[psutil.Process] = (), leader: Leader | None = None) -> None:
    end_all(lambda: members(mark, leader), known)


def end_all(find: Callable[[], Iterable[psutil.Process]], known: Iterable[psutil.Process] = ()) -> None:
    """SIGTERM, then SIGKILL until none is left. psutil never signals a pid that has been reused."""
    process_tree = living((*find(), *known))
    for attempt in range(_KILL_ROUNDS):
        if not process_tree:
            return
        for process in process_tree:
            with suppress(psutil.Error):
                process.kill() if attempt else process.terminate()
        # Polled, because waiting on our own child would take its exit status from the event loop.
        deadline = time.monotonic() + _GRACE_SECONDS
        while living(process_tree) and time.monotonic() < deadline:
            time.sleep(0.02)
        process_tree = living((*find(), *process_tree))


def living(processes: Iterable[psutil.Process]) -> set[psutil.Process]:
    living = set()
    for process in processes:
        with suppress(psutil.Error):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.add(process)
    return living
