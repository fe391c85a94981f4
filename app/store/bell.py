"""Wakes the readers of a topic. It carries no data, so a slow reader costs nothing."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# The topic for anything that every page shows; a conversation's own topic is its id.
EVERYONE = "everyone"


class Bell:
    def __init__(self) -> None:
        self._listeners: dict[asyncio.Event, tuple[str, ...]] = {}

    @contextmanager
    def listening(self, *topics: str) -> Iterator[asyncio.Event]:
        rung = asyncio.Event()
        self._listeners[rung] = topics
        try:
            yield rung
        finally:
            del self._listeners[rung]

    def is_heard(self, topic: str) -> bool:
        return any(topic in topics for topics in self._listeners.values())

    def ring(self, topic: str = EVERYONE) -> None:
        for rung, topics in self._listeners.items():
            if topic in topics:
                rung.set()

    async def wait_while(self, holds: Callable[[], bool]) -> None:
        with self.listening(EVERYONE) as rung:
            while holds():
                await rung.wait()
                rung.clear()
