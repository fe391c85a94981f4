"""One program of an install can be cancelled at any moment."""

import asyncio
import os
import time
from pathlib import Path

import psutil
import pytest

from features.support.stand_ins import have_ended, until
from tripod.app.roster.steps import run_step


@pytest.mark.parametrize("loop_turns", range(1, 7))
def test_a_step_cancelled_while_it_starts_ends_with_its_children(tmp_path: Path, loop_turns: int) -> None:
    command = ("sh", "-c", "sleep 600 & echo $! > new; mv new child; wait")

    def hold_the_loop_until_there_is_a_child() -> psutil.Process:
        deadline = time.monotonic() + 30
        while not (tmp_path / "child").exists() and time.monotonic() < deadline:
            time.sleep(0.005)
        return psutil.Process(int((tmp_path / "child").read_text()))

    async def scenario() -> None:
        step = asyncio.create_task(run_step("sh", command, tmp_path, os.environ))
        for _ in range(loop_turns):
            await asyncio.sleep(0)
        child = hold_the_loop_until_there_is_a_child()
        step.cancel()
        await until(lambda: step.done() and have_ended([child]))
        assert step.cancelled()

    asyncio.run(scenario())
