"""Terminals without a server around them."""

import asyncio
import os

from features.support.waiting import PATIENCE_SECONDS
from tripod.app.agent.pty_process import PtyProcess
from tripod.app.terminal.terminal import Terminal


def test_a_tab_follows_the_program_in_front_without_a_search(tmp_path):
    (inner := tmp_path / "inner").mkdir()

    async def shown():
        changed = asyncio.Event()
        terminal = Terminal(tmp_path, "shell", "sh", "", changed.set)
        process = PtyProcess(("sh", "-c", "cd inner; exec cat"), tmp_path / "scratch")
        await process.start(tmp_path, {"PATH": os.environ["PATH"]})
        terminal.attach(process)
        terminal.write(b"echoed\n")
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                while terminal.tab.title != "cat":
                    await changed.wait()
                    changed.clear()
            return terminal.tab.folder
        finally:
            await terminal.discard()

    assert asyncio.run(shown()) == inner.resolve()
