"""What having many agents costs while they do nothing."""

import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from itertools import cycle, islice
from statistics import median

import psutil

from features.bench.rivalry import now
from features.bench.sides import LIVE
from features.bench.stores import shelve, turn_texts
from features.bench.table import new_world
from features.support.remote import Remote
from tripod.legs import BUILT_IN

_WATCHED_SECONDS = 4
_IDLE_SECONDS = 30


def _with_a_session_each(world, legs):
    world.add_real(*(leg.name for leg in legs))
    world.start()
    for leg in reversed(legs):
        (chat := Remote(world, leg.id)).turn("@@say Done")
    chat.act("seen")
    world.server.stop()
    return world


def _round(table, world):
    """The time until the page is usable, the agents that it starts, and the most and the idle memory."""
    with table.page() as page:
        began = now()
        server = psutil.Process(world.start().process.pid)
        page.goto(world.server.address, wait_until="commit")
        usable = page.evaluate(f"probe.when({LIVE})") - began
        started, sizes, end = set(), [], time.monotonic() + _WATCHED_SECONDS
        while (folders := {*(world.home / "running").glob("*")}) or time.monotonic() < end:
            started |= folders
            with suppress(psutil.NoSuchProcess):
                sizes.append(sum(one.memory_info().rss for one in (server, *server.children(True))) / 2**20)
            time.sleep(0.05)
    world.server.stop()
    return usable, len(started), max(sizes), sizes[-1]


def measure(table):
    with ExitStack() as stack:
        worlds = [
            _with_a_session_each(stack.enter_context(new_world()), legs) for legs in (BUILT_IN, BUILT_IN[:1])
        ]
        # The first round lists the sessions.
        _, *rounds = ([_round(table, world) for world in worlds] for _ in range(table.rounds + 1))
    every, one = (list(zip(*side, strict=True)) for side in zip(*rounds, strict=True))
    name = f"{len(BUILT_IN)} agents installed against one"
    table.rounds_row(f"{name}: start → usable page", every[0], one[0], "ms", 1.1)
    table.rounds_row("The same: idle memory", every[3], one[3], "MB", 1.1)
    label = f"Loading the page when no session has changed: most memory, with {max(every[1])} agents started"
    table.rounds_row(label, every[2], [100] * table.rounds, "MB", 1)


def idle_agents(table):
    """Real ones, since each leg has looks of its own."""
    with new_world() as world, table.page() as page:
        world.add_real(*(leg.name for leg in BUILT_IN))
        server = psutil.Process(world.start().process.pid)
        for leg in islice(cycle(BUILT_IN), 10):
            (chat := Remote(world, leg.id)).turn("@@say Done")
        page.goto(f"{world.server.address}&conversation={chat.address.removeprefix('/c/')}")
        # Tripod asks after a new agent's MCP servers for this long.
        time.sleep(80)
        before = sum(server.cpu_times()[:4])
        time.sleep(_IDLE_SECONDS)
        used = sum(server.cpu_times()[:4]) - before
    name = "Ten agents awake and idle, with a page open: Tripod's CPU, against the time"
    table.row(name, used * 1000, _IDLE_SECONDS * 1000, "ms", 0.01)


def list_command(table):
    with new_world() as world:
        shelve(world, [(f"chat{number}", [turn_texts(number)]) for number in range(50)])

        def time_of(*command):
            began = time.perf_counter()
            subprocess.run(command, env=world.environment, stdout=subprocess.DEVNULL, check=True)
            return (time.perf_counter() - began) * 1000

        pairs = [(time_of(world.program, "list"), time_of(sys.executable, "-c", "pass")) for _ in range(31)]
    table.row("`tripod list` against `python -c pass`", *map(median, zip(*pairs, strict=True)), "ms", 6)
