"""What a user can do to one conversation. Each action is in the store by the time it returns."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from tripod.app.agent.actors import TRIPOD, USER, Actor
from tripod.app.agent.link import Link, LinkEnded
from tripod.app.conversation.core.held import HeldMessages
from tripod.app.conversation.core.state_machine import Dialogue
from tripod.app.conversation.core.transcript import Entry
from tripod.app.conversation.model import notices
from tripod.app.conversation.model.entries import Message, Notice, Question, read_body
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.outcomes import Outcome
from tripod.app.conversation.model.states import MID_TURN, State
from tripod.app.conversation.model.status import Carried, title_from
from tripod.app.conversation.model.transitions import Delivery
from tripod.app.conversation.runtime import recovery
from tripod.app.conversation.runtime.background import Background
from tripod.app.conversation.runtime.session_setup import set_option
from tripod.app.conversation.runtime.shell import Shell
from tripod.app.conversation.runtime.supervisor import Keeper
from tripod.app.conversation.runtime.writer import Saver
from tripod.app.conversation.services import Spawn, Surroundings
from tripod.app.store.schema import StoreError
from tripod.app.store.store import Store
from tripod.legs.wire import Json


class Conversation:
    def __init__(self, dialogue: Dialogue, store: Store, surroundings: Surroundings, spawn: Spawn) -> None:
        self.id = dialogue.summary.id
        self.dialogue = dialogue
        self._store = store
        dialogue.is_paused = lambda: surroundings.pauses.covers(Path(dialogue.summary.project))
        self._saver = Saver(dialogue, store, spawn)
        self.attachments = surroundings.attachments_of(self.id)
        self._background = Background(dialogue, self._saver, spawn)
        self._shell = Shell(dialogue, self._saver, surroundings, self._background, spawn)
        self._keeper = Keeper(dialogue, self._saver, store, self._background, surroundings, spawn)
        self.catching_up = self._keeper.catching_up
        # For its watchers.
        self.spawn, self.follow_up, self.read = spawn, self._keeper.follow_up, store.read
        self.renew_agent, self.agent_gone = self._keeper.renew, self._keeper.gone
        self.restart_agent = self._keeper.restart
        # Held from looking a message up in the store until the store shows what was done with it.
        self._sending = asyncio.Lock()

    async def send(self, message_id: str, message: Message, *, hold: bool = False) -> None:
        if (worktree := self.dialogue.status.worktree) and worktree.removed:
            raise Refusal("Its worktree has been removed, so it can only be read. Start a new chat.")
        async with self._sending:
            if await self._is_new(message_id):
                for watcher in self.dialogue.watchers:
                    await watcher.before_message()
                self.dialogue.accept(message_id, message, hold=hold)
                await self._get_on()

    async def obey(self, message_id: str, command: Callable[[], Awaitable[Notice]]) -> None:
        """Carries out one of Tripod's own commands, once however often it is posted."""
        async with self._sending:
            if await self._is_new(message_id):
                self.dialogue.transcript.add("notice", await command(), source_id=message_id)
                self.dialogue.mark(used=True)
                await self._get_on()

    async def put(self, question: Question, tool_id: str = "") -> tuple[Entry[Question], Json]:
        """Waits until it is answered or withdrawn. Gives the reply in ACP's shape too."""
        reply: asyncio.Future[Json] = asyncio.Future()
        entry = self.dialogue.ask_own(lambda: question, tool_id, reply.set_result)
        self.follow_up()
        try:
            return entry, await asyncio.shield(reply)
        finally:
            self.dialogue.questions.withdraw_entry(entry.id)
            self.follow_up()

    @property
    def link(self) -> Link | None:
        return self._keeper.link

    @property
    def home_project(self) -> str:
        return self.dialogue.status.home or self.dialogue.summary.project

    async def run_shell(self, message_id: str, command: str, shell: str = "", actor: Actor = TRIPOD) -> None:
        async with self._sending:
            if await self._is_new(message_id):
                for watcher in self.dialogue.watchers:
                    watcher.user_command_sent(message_id, command, actor)
                self._shell.run(message_id, command, shell)
                self.dialogue.mark(used=True)
                await self._saver.now()

    async def stop_shell(self, entry_id: int) -> None:
        self._shell.stop(entry_id)

    async def drop_shell_output(self) -> None:
        self.dialogue.status.shell_output = ()
        await self._saver.now()

    async def stop_task(self, pid: int) -> None:
        await self._background.stop(pid)

    async def change_held(self, change: Callable[[HeldMessages], object]) -> None:
        change(self.dialogue.held)
        await self._get_on()

    async def restore_held(self, message_id: str) -> None:
        self.dialogue.held.restore(message_id)
        # Putting it back is no order to send it.
        if self.dialogue.state not in MID_TURN:
            self.dialogue.held.pause()
        await self._saver.now()

    async def retry_turn(self, notice_id: int) -> None:
        """Sends a failed turn's message again, or has the agent go on if it had begun."""
        row = await self._store.read(lambda snapshot: snapshot.entry(self.id, notice_id))
        if not row or not isinstance(notice := read_body(row), Notice) or not notice.offers_retry:
            raise Refusal("There is no failed turn there.")
        asked = await self._store.read(lambda snapshot: snapshot.entry(self.id, notice.retries))
        if not asked or not isinstance(message := read_body(asked), Message):
            await self.send(f"retry-{notice_id}", Message("Continue"))
        elif message.delivery is Delivery.UNSENT:
            await self.send_again(asked.id)
        elif asked.position < row.position:
            await self.send(f"retry-{notice_id}", Message(message.text, attachments=message.attachments))

    async def send_held_now(self, message_id: str) -> None:
        self.dialogue.send_held_now(message_id)
        await self._get_on()

    async def send_again(self, entry_id: int) -> None:
        async with self._sending:
            await self._saver.now()
            row = await self._store.read(lambda snapshot: snapshot.entry(self.id, entry_id))
            if not row:
                raise Refusal("There is no such message.")
            self.dialogue.accept_again(row)
            await self._get_on()

    async def stop(self) -> None:
        # Beside a turn, the user's own command is ended from its row.
        if not (self.dialogue.state in MID_TURN or self.dialogue.outbox):
            self._shell.stop()
        self.dialogue.stop()
        if self.dialogue.state is State.STARTING:
            self._keeper.end()
        await self._saver.now()

    async def answer(self, entry_id: int, typed: Mapping[str, str], actor: Actor = USER) -> None:
        self.dialogue.answer(entry_id, typed, actor)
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
        for watcher in self.dialogue.watchers if typing else ():
            watcher.user_typed()
        if self.dialogue.state is State.ASLEEP:
            self._keeper.wake()
        elif self.dialogue.state is State.IDLE:
            self.dialogue.stir()
        await self._saver.now()

    def rest_if_unused(self) -> None:
        if not self.dialogue.summary.used and self.dialogue.state in (State.STARTING, State.IDLE):
            self._keeper.end()

    def deliver_waiting(self) -> None:
        if self.dialogue.turns:
            self.dialogue.turns.deliver()
            self._saver.soon()

    async def started(self) -> None:
        await self._keeper.started()

    async def save(self) -> None:
        await self._saver.now()

    def rest(self) -> None:
        self._keeper.end()

    async def retry(self, *, fresh_session: bool = False, carried: Carried | None = None) -> None:
        if self.dialogue.state is not State.FAILED:
            raise Refusal(f"{self.dialogue.leg.name} has been started already.")
        if fresh_session:
            self.dialogue.status.session_id, self.dialogue.status.carried = "", carried
        self._keeper.wake()
        await self._saver.now()

    async def check_servers(self) -> None:
        if obstacle := self._keeper.restart():
            raise Refusal(obstacle)
        self._keeper.equipment.tell_again()
        await self._saver.now()

    async def rename(self, title: str) -> None:
        self.dialogue.status.title, self.dialogue.status.named = title_from(title), True
        self.dialogue.mark(used=True)
        await self._saver.now()

    async def file_away(self, **marks: Any) -> None:
        """Sets the summary's `pinned`, `archived` or `deleted`. Deleting ends all that it runs."""
        if marks.get("deleted") and (worktree := self.dialogue.status.worktree) and not worktree.removed:
            raise Refusal("Keep or discard its worktree first.")
        self.dialogue.summary = replace(self.dialogue.summary, **marks)
        # An unread one would stay in the list.
        self.dialogue.mark(read=bool(marks.get("archived")))
        if self.dialogue.summary.deleted:
            await self.end_everything("The conversation was deleted first.", notices.STOPPED)
        await self._saver.now()

    async def seen(self) -> None:
        self.dialogue.mark(read=True)
        await self._saver.now()
        await self._store.remember_open(self.home_project, self.id)

    async def shut_down(self) -> None:
        await self.end_everything(recovery.SHUT_DOWN, recovery.INTERRUPTED)
        with suppress(StoreError):
            await self._saver.now()
        await asyncio.gather(*(watcher.close() for watcher in self.dialogue.watchers))
        with suppress(StoreError):
            await self._saver.now()
        await self._keeper.gone()

    async def end_everything(self, why: str, if_mid_turn: Notice) -> None:
        state = self.dialogue.state
        self.dialogue.held.pause()
        if state not in (State.ASLEEP, State.FAILED):
            if self.dialogue.outbox:
                self.dialogue.mark_unread(Outcome.INTERRUPTED)
            self.dialogue.outbox.give_back(why)
            self._keeper.end(why, if_mid_turn if state in MID_TURN else None)
        await self._shell.close()
        await self._background.close()

    async def _is_new(self, message_id: str) -> bool:
        if message_id in self.dialogue.held:
            return False
        await self._saver.now()
        return not await self._store.read(lambda snapshot: snapshot.has_message(self.id, message_id))

    async def _get_on(self) -> None:
        if self.dialogue.has_work:
            self._keeper.wake()
        await self._saver.now()
