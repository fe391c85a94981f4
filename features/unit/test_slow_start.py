"""An agent that starts slowly is waited for, and one that is stuck is not."""

import asyncio
import sys
from subprocess import PIPE

import pytest

from tripod.app.agent.progress import wait_while_working

WORK = "import time\nwhile time.process_time() < 1: pass"
IN_A_CHILD = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {WORK!r}])"


@pytest.mark.parametrize(("code", "is_waited_for"), [(WORK, True), (IN_A_CHILD, True), ("input()", False)])
def test_only_idle_time_counts_against_a_start(code, is_waited_for, monkeypatch):
    # Several samples, since one that is taken as a process ends can miss its time.
    monkeypatch.setattr("tripod.app.agent.progress._SAMPLE_SECONDS", 0.2)

    async def start():
        process = await asyncio.create_subprocess_exec(sys.executable, "-c", code, stdin=PIPE)
        ending = asyncio.create_task(process.wait())
        await wait_while_working(process.pid, [ending], idle_seconds=0.7)
        has_ended = ending.done()
        await process.communicate(b"\n")
        return has_ended

    assert asyncio.run(start()) == is_waited_for
