"""What is done with an agent's own record of a session after each turn, and after its process ends."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import Watcher
from tripod.app.store.schema import StoreError


class Upkeep(Watcher):
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._tasks: set[asyncio.Task[None]] = set()

    def turn_ended(self, outcome: str) -> None:
        self._start(self._conversation.catching_up.fold_summaries)

    def agent_ended(self) -> None:
        self._start(self._repair)

    async def close(self) -> None:
        await asyncio.gather(*self._tasks)

    async def _repair(self) -> None:
        """Not left until waking, since the user may resume the session in a terminal first."""
        records = self._conversation.catching_up.records
        await self._conversation.agent_gone()
        await records.repair()

    def _start(self, work: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            # Waking does the same, so a failure here loses nothing.
            with suppress(StoreError):
                await work()

        if self._conversation.dialogue.leg.history:
            self._tasks.add(task := self._conversation.spawn(run()))
            task.add_done_callback(self._tasks.discard)
