"""Wakes the readers of a topic. It carries no data, so a slow reader costs nothing."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# The topic for anything that every page shows; a conversation's own topic is its id.
EVERYONE = "everyone"
# For what is to be sent later.
SCHEDULE = "schedule"
_NEW_LISTENER = "new listener"


class Notifier:
    def __init__(self) -> None:
        self._listeners: dict[asyncio.Event, tuple[str, ...]] = {}

    @contextmanager
    def listening(self, *topics: str) -> Iterator[asyncio.Event]:
        self.notify(_NEW_LISTENER)
        notified = asyncio.Event()
        self._listeners[notified] = topics
        try:
            yield notified
        finally:
            del self._listeners[notified]

    def has_listener(self, topic: str) -> bool:
        return any(topic in topics for topics in self._listeners.values())

    async def wait_for_listener(self, topic: str) -> None:
        await self.wait_while(lambda: not self.has_listener(topic), _NEW_LISTENER)

    def notify(self, topic: str = EVERYONE) -> None:
        for notified, topics in self._listeners.items():
            if topic in topics:
                notified.set()

    async def wait_while(self, holds: Callable[[], bool], topic: str = EVERYONE) -> None:
        with self.listening(topic) as notified:
            while holds():
                await notified.wait()
                notified.clear()
