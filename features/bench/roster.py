"""Every built-in agent installed, against one."""

import time
from contextlib import ExitStack, suppress

import psutil

from features.bench.rivalry import now
from features.bench.table import new_world
from features.support.remote import Remote
from tripod.legs import BUILT_IN

_USABLE = "() => document.body?.dataset.connection === 'live' && document.getElementById('message')"
_WATCHED_SECONDS = 4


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
        usable = page.evaluate(f"probe.when({_USABLE})") - began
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
