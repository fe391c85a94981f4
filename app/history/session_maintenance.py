"""What is done with an agent's own record of a session after each turn, and after its process ends."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import Observer
from tripod.app.conversation.model.events import Place
from tripod.app.store.schema import StoreError


class SessionMaintenance(Observer):
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._tasks: set[asyncio.Task[None]] = set()

    def turn_ended(self, outcome: str, end: Place) -> None:
        self._start(self._conversation.fold_summaries)

    def agent_ended(self) -> None:
        # Not left until waking, since the user may resume the session in a terminal first.
        self._start(self._conversation.repair_session)

    async def close(self) -> None:
        await asyncio.gather(*self._tasks)

    def _start(self, work: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            # Waking does the same, so a failure here loses nothing.
            with suppress(StoreError):
                await work()

        if self._conversation.leg.history:
            self._tasks.add(task := self._conversation.spawn(run()))
            task.add_done_callback(self._tasks.discard)
