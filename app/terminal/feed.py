"""What one page has yet to be sent of one terminal."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from enum import StrEnum

from tripod.app.terminal.scrollback import MOST_BYTES, Size

# Sent and not yet drawn. Ctrl-C shows only after this much.
WINDOW_BYTES = 2**16
_MOST_QUEUED_BYTES = 3 * MOST_BYTES
_PATIENCE_SECONDS = 1


class Signal(StrEnum):
    RESET = "reset"
    # Whether the page answers what programs ask the terminal. One page does, and never during a replay.
    ANSWER = "answer"
    LISTEN = "listen"


Item = bytes | Size | Signal


class Feed:
    def __init__(self, replay: Callable[[], Iterable[Item]]) -> None:
        self._replay = replay
        self._queue: deque[Item] = deque()
        self._queued = self._in_flight = 0
        self._needs_replay = True
        self._is_stalled = False
        self._sendable, self._progress = asyncio.Event(), asyncio.Event()

    def push(self, item: Item) -> None:
        if self._needs_replay:
            return
        self._queue.append(item)
        self._queued += _length(item)
        if self._queued > _MOST_QUEUED_BYTES:
            self._queue.clear()
            self._queued, self._needs_replay = 0, True
        self._sendable.set()

    async def next(self) -> Item:
        while self._in_flight >= WINDOW_BYTES or not (self._queue or self._needs_replay):
            self._sendable.clear()
            await self._sendable.wait()
        if self._needs_replay:
            self._queue.extend(self._replay())
            self._queued, self._needs_replay = sum(map(_length, self._queue)), False
        item = self._queue.popleft()
        self._queued -= _length(item)
        self._in_flight += len(item) if isinstance(item, bytes) else 0
        self._progress.set()
        return item

    def drawn(self, count: int) -> None:
        self._in_flight, self._is_stalled = max(self._in_flight - count, 0), False
        self._sendable.set()

    async def caught_up(self) -> None:
        """A page that has stopped drawing, as a hidden one does, is not waited for."""
        while self._queue and not self._is_stalled:
            self._progress.clear()
            try:
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    await self._progress.wait()
            except TimeoutError:
                self._is_stalled = True


def _length(item: Item) -> int:
    # The others count too, so that no queue grows without bound.
    return len(item) if isinstance(item, bytes) else 100
