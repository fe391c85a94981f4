"""Tells a process that is slow to start, as on a loaded machine, from one that is stuck."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import psutil

LONGEST_WAIT_SECONDS = 600
_SAMPLE_SECONDS = 2.0
# An idle runtime's timers use less of a core than this.
_LEAST_SHARE = 0.02


async def wait_while_working(pid: int, endings: Iterable[asyncio.Future[Any]], idle_seconds: float) -> None:
    """Returns when one of `endings` is done, or the process and its children have been idle for too long."""
    endings, started = list(endings), time.monotonic()
    used: dict[int, float] = {}
    while idle_seconds > 0 and time.monotonic() - started < LONGEST_WAIT_SECONDS:
        seconds = min(_SAMPLE_SECONDS, idle_seconds)
        done, _ = await asyncio.wait(endings, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        if done:
            return
        before, used = used, await asyncio.to_thread(_cpu_seconds, pid)
        if sum(now - before.get(id, 0) for id, now in used.items()) < seconds * _LEAST_SHARE:
            idle_seconds -= seconds


def _cpu_seconds(pid: int) -> dict[int, float]:
    used = {}
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                times = process.cpu_times()
                used[process.pid] = times.user + times.system + times.children_user + times.children_system
    return used
