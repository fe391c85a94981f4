"""Stores a conversation's changes, and only then lets its frames go to the agent."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from tripod.app.agent.connection import AgentConnection
from tripod.app.agent.jsonrpc import Outgoing, Request
from tripod.app.conversation.core.state_machine import ConversationState
from tripod.app.conversation.model.states import State
from tripod.app.conversation.runtime.dispatcher import Dispatcher
from tripod.app.conversation.runtime.prompt_files import with_files
from tripod.app.conversation.services import Spawn
from tripod.app.store.rows import Changes
from tripod.app.store.schema import StoreError
from tripod.app.store.store import Store

# A frame costs a page about the same however much it adds. So the later steps are waited too, for as long
# as text comes faster than anyone reads.
_GATHER_STEPS = (0.04, 0.02, 0.02, 0.02)
_UNREADABLE_CHARACTERS_A_SECOND = 1000
_UNWATCHED_GATHER_SECONDS = 1.0
_BATCH_SECONDS, _UNWATCHED_BATCH_SECONDS = 0.008, 0.2
_RETRY_SECONDS = 1.0


class Writer:
    def __init__(
        self,
        machine: ConversationState,
        dispatcher: Dispatcher,
        store: Store,
        spawn: Spawn,
        connection: Callable[[], AgentConnection | None],
    ) -> None:
        self._connection = connection
        self._dispatcher = dispatcher
        self._machine = machine
        self._store = store
        self._spawn = spawn
        self._unstored = Changes()
        self._unsent: list[tuple[AgentConnection, Outgoing]] = []
        self._waiters: list[asyncio.Future[StoreError | None]] = []
        self._hurry = asyncio.Event()
        # Set at each change, for whoever clears it.
        self.changed = asyncio.Event()
        self._wanted = self._running = self._gathering = False

    @property
    def _is_watched(self) -> bool:
        return self._store.notifier.has_listener(self._machine.summary.id)

    def batch_seconds(self) -> float:
        """How long the agent's output can be left unread."""
        if self._machine.state is not State.WORKING:
            return 0
        if not self._is_watched:
            return _UNWATCHED_BATCH_SECONDS
        return _BATCH_SECONDS if self._gathering else 0

    def soon(self) -> None:
        """The first change after a pause is stored at once; later ones are gathered."""
        self._dispatcher.run()
        self._wanted = True
        self.changed.set()
        if self._machine.outgoing or self._machine.state != self._machine.summary.state:
            self._hurry.set()
        if not self._running:
            self._running = True
            self._spawn(self._run())

    async def now(self) -> None:
        """Raises StoreError; the changes are then kept, and stored when the store works again."""
        waiter: asyncio.Future[StoreError | None] = asyncio.Future()
        self._waiters.append(waiter)
        self._hurry.set()
        self.soon()
        if error := await asyncio.shield(waiter):
            raise error

    async def _run(self) -> None:
        try:
            while self._wanted:
                self._wanted = False
                self._hurry.clear()
                waiters, self._waiters = self._waiters, []
                visible, error = await self._save()
                for waiter in waiters:
                    waiter.set_result(error)
                if error:
                    await self._is_hurried_within(_RETRY_SECONDS)
                elif visible and self._is_watched:
                    await self._gather_for_page()
                elif visible:
                    await self._is_hurried_within(_UNWATCHED_GATHER_SECONDS)
        finally:
            self._running = False

    async def _gather_for_page(self) -> None:
        transcript, self._gathering = self._machine.transcript, True
        for seconds in _GATHER_STEPS:
            readable = transcript.characters_streamed + seconds * _UNREADABLE_CHARACTERS_A_SECOND
            if await self._is_hurried_within(seconds) or transcript.characters_streamed < readable:
                break
        self._gathering = False

    async def _is_hurried_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._hurry.wait()
        return self._hurry.is_set()

    async def _save(self) -> tuple[bool, StoreError | None]:
        # Here, so that no page ever sees "idle" between a turn and the held message that follows it.
        self._dispatcher.run()
        self._machine.release_held()
        self._dispatcher.run()
        self._unstored.absorb(self._machine.drain_changes())
        outgoing = self._machine.drain_outgoing()
        if connection := self._connection():
            self._unsent += ((connection, frame) for frame in outgoing)
        changes, error = self._unstored, None
        try:
            if changes:
                await self._store.commit(self._machine.summary.id, changes)
            self._unstored = Changes()
        except StoreError as failure:
            self._wanted, error = True, failure
        frames, self._unsent = self._unsent, []
        for connection, frame in frames:
            # A message waits until it is on record, but Stop has to work on a full disk too.
            if error and isinstance(frame, Request):
                self._unsent.append((connection, frame))
            else:
                connection.send(await with_files(frame))
        return bool(changes.entries or changes.parts), error
