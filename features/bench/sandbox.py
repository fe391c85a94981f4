"""What the sandbox adds to an agent's start, to a project's tests and to memory."""

import re
import sys
import time
from statistics import median

import psutil

from features.bench.table import new_world
from features.support.repositories import write
from features.support.sandboxes import output_of, prepare
from tripod.app import PACKAGE_ROOT

_HOME_ENTRIES = 80
_MOST_ADDED_MS = 1000
# Tests that compute, write files and run git.
_TESTS = " ".join(f"features/unit/test_{name}.py" for name in ("checkpoints", "markdown_parts", "search"))


def _started(project, approvals):
    chat = project.chat()
    chat.act("approvals", approvals=approvals)
    chat.turn("@@say Hello")
    return chat


def _wake_ms(chat):
    began = time.perf_counter()
    chat.act("typing")
    chat.until("idle")
    return (time.perf_counter() - began) * 1000


def _memory_mb(world):
    children = psutil.Process(world.server.process.pid).children(recursive=True)
    return sum(one.memory_full_info().pss for one in children) / 1e6


def start(table):
    for name in ("Claude Code", "pi", "opencode"):
        with new_world() as world:
            project = prepare(world, name, by_default=False)
            world.configure("sleep_after = 1\nlist_sessions = false")
            write(world.user_home, {f"folder-{number}/file": "" for number in range(_HOME_ENTRIES)})
            world.start()
            chats = [_started(project, one) for one in ("sandboxed", "agent")]
            times, memory = ([], []), ([], [])
            for _ in range(table.rounds):
                for side, chat in enumerate(chats):
                    while world.processes():
                        time.sleep(0.2)
                    times[side].append(_wake_ms(chat))
                    memory[side].append(_memory_mb(world))
        allowed = round(1 + _MOST_ADDED_MS / median(times[1]), 2)
        table.rounds_row(f"Waking {name} in the sandbox, against outside", *times, "ms", allowed)
        table.rounds_row("The same: the memory of its processes", *memory, "MB")


def tests(table):
    options = "-q -p no:cacheprovider -m 'not integration'"
    command = f"cd {PACKAGE_ROOT} && {sys.executable} -m pytest {options} {_TESTS}"
    with new_world() as world:
        project = prepare(world, "Plain", by_default=False)
        world.start()
        inside, outside = (_started(project, one) for one in ("sandboxed", "agent"))
        times = ([], [])
        for _ in range(table.rounds):
            outside.act("messages", id=str(time.time()), text=f"@@run {command}")
            outside.choose("allow_once")
            outside.until("idle")
            outputs = (output_of(inside, command), outside.entries("tool")[-1]["output"])
            for side, output in enumerate(outputs):
                assert "failed" not in output, output
                times[side].append(float(re.search(r" in ([\d.]+)s", output)[1]) * 1000)
    table.rounds_row("A project's tests in the sandbox, against outside", *times, "ms", 1.1)
