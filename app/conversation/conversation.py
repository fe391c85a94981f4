"""What a user can do to one conversation. Each action is in the store by the time it returns."""

import asyncio
from contextlib import suppress

from tripod.app.agent.link import LinkEnded
from tripod.app.conversation import recovery
from tripod.app.conversation.dialogue import Dialogue, State
from tripod.app.conversation.entries import Notice
from tripod.app.conversation.keeper import Keeper, Surroundings
from tripod.app.conversation.opening import set_option
from tripod.app.conversation.refusal import Refusal
from tripod.app.conversation.saver import Saver, Spawn
from tripod.app.store.schema import StoreError
from tripod.app.store.store import Store

_MID_TURN = (State.WORKING, State.WAITING, State.STOPPING)


class Conversation:
    def __init__(self, dialogue: Dialogue, store: Store, surroundings: Surroundings, spawn: Spawn) -> None:
        self.id = dialogue.summary.id
        self.dialogue = dialogue
        self._store = store
        self._saver = Saver(dialogue, store, spawn)
        self._keeper = Keeper(dialogue, self._saver, surroundings, spawn)
        # Held from looking a message up in the store until the store shows what was done with it.
        self._sending = asyncio.Lock()

    async def send(self, message_id: str, text: str) -> None:
        async with self._sending:
            await self._saver.now()
            if not await self._store.read(lambda snapshot: snapshot.has_message(self.id, message_id)):
                self.dialogue.accept(message_id, text)
                self._keeper.wake()
                await self._saver.now()

    async def send_again(self, entry_id: int) -> None:
        async with self._sending:
            await self._saver.now()
            row = await self._store.read(lambda snapshot: snapshot.entry(self.id, entry_id))
            if not row:
                raise Refusal("There is no such message.")
            self.dialogue.accept_again(row)
            self._keeper.wake()
            await self._saver.now()

    async def stop(self) -> None:
        self.dialogue.stop()
        if self.dialogue.state is State.STARTING:
            self._keeper.end()
        await self._saver.now()

    async def answer(self, entry_id: int, choice_id: str) -> None:
        self.dialogue.questions.answer(entry_id, choice_id)
        self.dialogue.stir()
        await self._saver.now()

    async def set_option(self, id: str, value: str) -> None:
        try:
            if not (link := await self._keeper.awake()):
                raise LinkEnded
            await set_option(self.dialogue, link, id, value)
        except LinkEnded:
            raise Refusal(f"{self.dialogue.leg.name} is not running.") from None
        await self._saver.now()

    async def wake(self, *, typing: bool = False) -> None:
        self.dialogue.mark(used=typing)
        if self.dialogue.state is State.ASLEEP:
            self._keeper.wake()
        elif self.dialogue.state is State.IDLE:
            self.dialogue.stir()
        await self._saver.now()

    async def retry(self, *, fresh_session: bool = False) -> None:
        if self.dialogue.state is not State.FAILED:
            raise Refusal(f"{self.dialogue.leg.name} has been started already.")
        if fresh_session:
            self.dialogue.status.session_id = ""
            text = f"{self.dialogue.leg.name} has a fresh session, and does not remember the messages above."
            self.dialogue.transcript.notify(Notice(text, "warning"))
        self._keeper.wake()
        await self._saver.now()

    async def seen(self) -> None:
        self.dialogue.mark(read=True)
        await self._saver.now()
        await self._store.remember_open(self.dialogue.summary.project, self.id)

    async def shut_down(self) -> None:
        state = self.dialogue.state
        if state not in (State.ASLEEP, State.FAILED):
            self.dialogue.outbox.give_back(recovery.SHUT_DOWN)
            self._keeper.end(recovery.SHUT_DOWN, recovery.INTERRUPTED if state in _MID_TURN else None)
        with suppress(StoreError):
            await self._saver.now()
        await self._keeper.gone()
