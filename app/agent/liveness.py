"""The agent that an adapter runs. Adapters live on when it dies, and some then never answer again."""

import asyncio
import os
from contextlib import suppress
from pathlib import PurePath

import psutil

from tripod.app.agent import process_tree

# An adapter may be replacing its agent, as when a conversation's context is cleared.
_MISSES_ALLOWED = 3


class LivenessCheck:
    def __init__(self, adapter: int, binary: str, processes: list[psutil.Process]) -> None:
        self._adapter = adapter
        self._binary = binary
        self._processes = processes
        self.misses = 0

    @staticmethod
    async def find(adapter: int, binary: str) -> "LivenessCheck | None":
        processes = await asyncio.to_thread(_named_descendants, adapter, binary)
        return LivenessCheck(adapter, binary, processes) if processes else None

    async def is_gone(self) -> bool:
        if not await asyncio.to_thread(process_tree.living, self._processes):
            self._processes = await asyncio.to_thread(_named_descendants, self._adapter, self._binary)
        self.misses = 0 if self._processes else self.misses + 1
        return self.misses > _MISSES_ALLOWED

    async def wait_for_exit(self) -> None:
        """Never returns on a system that cannot tell without being asked again and again."""
        for process in self._processes:
            await _wait_for_exit(process.pid)


async def _wait_for_exit(pid: int) -> None:
    loop, ended = asyncio.get_running_loop(), asyncio.Event()
    try:
        descriptor = os.pidfd_open(pid)
    except ProcessLookupError:
        return
    except (AttributeError, OSError):
        await ended.wait()
        return
    try:
        loop.add_reader(descriptor, ended.set)
        await ended.wait()
    finally:
        loop.remove_reader(descriptor)
        os.close(descriptor)


def _named_descendants(adapter: int, binary: str) -> list[psutil.Process]:
    found = []
    with suppress(psutil.Error):
        for process in psutil.Process(adapter).children(recursive=True):
            with suppress(psutil.Error):
                if binary in (PurePath(word).stem for word in process.cmdline()[:2]):
                    found.append(process)
    return found
