"""What tools have left running, such as a dev server. These calls block."""

import os
import shlex
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePath

import psutil

from tripod.app.agent import process_tree
from tripod.app.agent.confinement import Inside
from tripod.app.ports import listening_ports

_SHELLS = ("sh", "bash", "dash", "zsh", "fish")
_LONGEST_COMMAND = 300


@dataclass(frozen=True)
class Task:
    pid: int
    # With the pid, this tells it from a later process.
    started: float
    command: str
    ports: tuple[int, ...]
    # True when whatever started it has ended.
    orphan: bool = False
    # True when its ports are on a sandbox's own loopback.
    confined: bool = False


def left_running(mark: str, leader: process_tree.Leader) -> list[Task]:
    return _tasks(process_tree.members(mark, leader), leader.pid, leader.pid)


def left_running_inside(inside: Inside) -> list[Task]:
    """The command's parent is the first process of its namespace, which adopts every orphan."""
    with suppress(psutil.Error, OSError):
        members = process_tree.living(
            psutil.Process(psutil.Process(inside.pid).ppid()).children(recursive=True)
        )
        members = {one for one in members if one.pid != inside.helper_pid}
        return [replace(task, confined=True) for task in _tasks(members, inside.pid, os.getsid(inside.pid))]
    return []


def _tasks(members: set[psutil.Process], leader: int, session: int) -> list[Task]:
    """An agent's own helpers, such as MCP servers, stay in its session and under it. Tasks do not."""
    pids = {process.pid for process in members}
    parents: dict[psutil.Process, int] = {}
    for process in members:
        with suppress(psutil.Error, OSError):
            is_helper = os.getsid(process.pid) == session and process.ppid() in pids
            if process.pid != leader and not is_helper:
                parents[process] = process.ppid()
    strays = {process.pid for process in parents}
    tasks = []
    for root in (process for process, parent in parents.items() if parent not in strays):
        with suppress(psutil.Error):
            tasks.append(_describe(root, orphan=parents[root] not in pids))
    return sorted(tasks, key=lambda task: (task.started, task.pid))


def stop(task: Task) -> None:
    def tree() -> list[psutil.Process]:
        with suppress(psutil.Error):
            if (root := psutil.Process(task.pid)).create_time() == task.started:
                return [root, *root.children(recursive=True)]
        return []

    process_tree.end_all(tree)


def _describe(root: psutil.Process, orphan: bool) -> Task:
    tree = [root, *root.children(recursive=True)]
    # An agent wraps a command in a shell whose own arguments are unreadable.
    shown = next((process for process in tree if not _is_wrapper(process.cmdline())), root)
    program, *arguments = [word for word in shown.cmdline() if word] or [shown.name()]
    command = " ".join((program if " " in program else PurePath(program).name, shlex.join(arguments)))
    ports = {port for process in tree for port in listening_ports(process)}
    return Task(
        root.pid, root.create_time(), command.strip()[:_LONGEST_COMMAND], tuple(sorted(ports)), orphan
    )


def _is_wrapper(words: list[str]) -> bool:
    return bool(words) and PurePath(words[0]).name in _SHELLS and "-c" in words
