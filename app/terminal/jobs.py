"""What runs in a terminal. These calls block."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tripod.app.agent import process_tree
from tripod.app.agent.pty_process import PtyProcess
from tripod.app.ports import listening_ports


@dataclass(frozen=True)
class Jobs:
    processes: frozenset[psutil.Process] = frozenset()
    # Of all but the launched process itself.
    names: tuple[str, ...] = ()
    foreground: str = ""
    # Where the program in the foreground works, and where any of them does.
    folder: Path | None = None
    folders: frozenset[Path] = frozenset()
    ports: tuple[int, ...] = ()


def find_jobs(launched: PtyProcess) -> Jobs:
    processes = launched.members()
    names, folders, ports = {}, {}, set()
    for process in sorted(processes, key=lambda one: one.pid):
        with suppress(psutil.Error):
            names[process.pid] = process.name()
            folders[process.pid] = Path(process.cwd())
    for process in _servers(launched, processes):
        with suppress(psutil.Error):
            ports.update(listening_ports(process))
    return Jobs(
        frozenset(processes),
        tuple(dict.fromkeys(name for pid, name in names.items() if pid != launched.pid)),
        *find_foreground(launched),
        frozenset(folders.values()),
        tuple(sorted(ports)),
    )


def find_foreground(launched: PtyProcess) -> tuple[str, Path | None]:
    """Its name and its folder. This needs no search."""
    name, in_front = "", launched.foreground_pid
    for pid in filter(None, (in_front, not launched.exited.is_set() and launched.pid)):
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            name = process.name() if pid == in_front else name
            return name, Path(process.cwd())
    return name, None


def _servers(launched: PtyProcess, processes: set[psutil.Process]) -> Iterable[psutil.Process]:
    """Not the sandbox's own proxies."""
    if not launched.inside:
        return processes
    with suppress(psutil.Error):
        command = psutil.Process(launched.inside.pid)
        return process_tree.living((command, *command.children(recursive=True)))
    return ()


def usage_of(processes: Iterable[psutil.Process]) -> dict[int, object]:
    """It differs from an earlier reading if any of them has run since, and costs far less than a search."""
    usage: dict[int, object] = {}
    for process in processes:
        with suppress(psutil.Error), process.oneshot():
            usage[process.pid] = (process.num_ctx_switches(), process.cpu_times())
    return usage
