"""The only way to change a conversation.

Every method saves. A user's action is in the store when its `async` method returns. A plain method has its
change stored at once, without waiting, so that an observer can call it; `save` waits for that.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from typing import Any

from tripod.app.agent.actors import TRIPOD, USER, Actor
from tripod.app.agent.link import LinkEnded
from tripod.app.conversation.core.state_machine import Dialogue
from tripod.app.conversation.hooks import Hook, Hooks
from tripod.app.conversation.model import events, notices
from tripod.app.conversation.model.changes import Changed, OpenCheckpoint
from tripod.app.conversation.model.entries import Choice, Message, Notice, Question, read_body
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.folder_trust import FolderTrust
from tripod.app.conversation.model.outcomes import Outcome
from tripod.app.conversation.model.states import MID_TURN, State
from tripod.app.conversation.model.status import Carried, title_from
from tripod.app.conversation.model.transitions import Delivery
from tripod.app.conversation.runtime import recovery
from tripod.app.conversation.runtime.own_questions import OnClose, OwnQuestions
from tripod.app.conversation.runtime.session_setup import set_option
from tripod.app.conversation.runtime.shell import Shell
from tripod.app.conversation.runtime.supervisor import Keeper
from tripod.app.conversation.services import Spawn, Surroundings
from tripod.app.conversation.view import ConversationView
from tripod.app.settings.approvals import Approvals
from tripod.app.store.rows import EntryRow
from tripod.app.store.schema import StoreError
from tripod.app.store.store import Store
from tripod.app.workspace.worktrees import Worktree
from tripod.legs.tools import Step, ToolCall
from tripod.legs.wire import Json


class Conversation(ConversationView):
    def __init__(self, dialogue: Dialogue, store: Store, surroundings: Surroundings, spawn: Spawn) -> None:
        super().__init__(dialogue, surroundings)
        # Runs a task that is cancelled when Tripod shuts down.
        self.spawn = spawn
        self._store = store
        dialogue.is_paused = lambda: surroundings.pauses.covers(self.project)
        self._hooks, self._own_questions = Hooks(), OwnQuestions()
        self._hooks.add([self._own_questions])
        self._keeper = Keeper(dialogue, self._hooks, store, surroundings, spawn)
        self._saver, self._background = self._keeper.saver, self._keeper.background
        self._catching_up = self._keeper.catching_up
        self._shell = Shell(dialogue, self._saver, surroundings, self._background, spawn)
        # Held from looking a message up in the store until the store shows what was done with it.
        self._sending = asyncio.Lock()

    def add_hooks(self, hooks: Iterable[Hook]) -> None:
        self._hooks.add(hooks)

    # What the user does

    async def send(self, message_id: str, message: Message, *, hold: bool = False) -> None:
        if (worktree := self._dialogue.status.worktree) and worktree.removed:
            raise Refusal("Its worktree has been removed, so it can only be read. Start a new chat.")
        async with self._sending:
            if await self._is_new(message_id):
                for provider in self._hooks.context_providers:
                    await provider.before_message()
                self._dialogue.accept(message_id, message, hold=hold)
                await self._get_on()

    async def obey(self, message_id: str, command: Callable[[], Awaitable[Notice]]) -> None:
        """Carries out one of Tripod's own commands, once however often it is posted."""
        async with self._sending:
            if await self._is_new(message_id):
                self._dialogue.transcript.add("notice", await command(), source_id=message_id)
                self._dialogue.mark(used=True)
                await self._get_on()

    async def run_shell(self, message_id: str, command: str, shell: str = "", actor: Actor = TRIPOD) -> None:
        async with self._sending:
            if await self._is_new(message_id):
                self._dialogue.emit(events.CommandSent(message_id, command, actor))
                self._shell.run(message_id, command, shell)
                self._dialogue.mark(used=True)
                await self._saver.now()

    async def stop_shell(self, entry_id: int) -> None:
        self._shell.stop(entry_id)

    async def drop_shell_output(self) -> None:
        self._dialogue.status.shell_output = ()
        await self._saver.now()

    async def stop_task(self, pid: int) -> None:
        await self._background.stop(pid)

    async def resume_held(self) -> None:
        self._dialogue.held.resume()
        await self._get_on()

    async def remove_held(self, message_id: str) -> None:
        self._dialogue.held.remove(message_id)
        await self._get_on()

    async def forget_removed_held(self) -> None:
        self._dialogue.held.forget_removed()
        await self._get_on()

    async def move_held(self, message_id: str, places: int) -> None:
        self._dialogue.held.move(message_id, places)
        await self._get_on()

    async def edit_held(self, message_id: str, *, editing: bool, text: str | None = None) -> None:
        self._dialogue.held.edit(message_id, editing=editing, text=text)
        await self._get_on()

    async def restore_held(self, message_id: str) -> None:
        self._dialogue.held.restore(message_id)
        # Putting it back is no order to send it.
        if self._dialogue.state not in MID_TURN:
            self._dialogue.held.pause()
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
        self._dialogue.send_held_now(message_id)
        await self._get_on()

    async def send_again(self, entry_id: int) -> None:
        async with self._sending:
            await self._saver.now()
            row = await self._store.read(lambda snapshot: snapshot.entry(self.id, entry_id))
            if not row:
                raise Refusal("There is no such message.")
            self._dialogue.accept_again(row)
            await self._get_on()

    async def stop(self) -> None:
        # Beside a turn, the user's own command is ended from its row.
        if not (self._dialogue.state in MID_TURN or self._dialogue.outbox):
            self._shell.stop()
        self._dialogue.stop()
        if self._dialogue.state is State.STARTING:
            self._keeper.end()
        await self._saver.now()

    async def answer(self, entry_id: int, typed: Mapping[str, str], actor: Actor = USER) -> None:
        self._dialogue.answer(entry_id, typed, actor)
        await self._saver.now()

    async def set_option(self, id: str, value: str) -> None:
        try:
            if not (link := await self._keeper.awake()):
                raise LinkEnded
            await set_option(self._dialogue, link, id, value)
        except LinkEnded:
            raise Refusal(f"{self._dialogue.leg.name} is not running.") from None
        await self._saver.now()

    async def wake(self, *, typing: bool = False) -> None:
        self._dialogue.mark(used=typing)
        if typing:
            self._dialogue.emit(events.UserTyped())
        if self._dialogue.state is State.ASLEEP:
            self._keeper.wake()
        elif self._dialogue.state is State.IDLE:
            self._dialogue.stir()
        await self._saver.now()

    def rest_if_unused(self) -> None:
        if not self._dialogue.summary.used and self._dialogue.state in (State.STARTING, State.IDLE):
            self._keeper.end()

    def deliver_waiting(self) -> None:
        """For when a pause of its folder has ended."""
        self._saver.soon()

    async def started(self) -> None:
        await self._keeper.started()

    async def save(self) -> None:
        await self._saver.now()

    def rest(self) -> None:
        self._keeper.end()

    async def retry(self, *, fresh_session: bool = False, carried: Carried | None = None) -> None:
        if self._dialogue.state is not State.FAILED:
            raise Refusal(f"{self._dialogue.leg.name} has been started already.")
        if fresh_session:
            self._dialogue.status.session_id, self._dialogue.status.carried = "", carried
        self._keeper.wake()
        await self._saver.now()

    async def check_servers(self) -> None:
        if obstacle := self._keeper.restart():
            raise Refusal(obstacle)
        self._keeper.equipment.tell_again()
        await self._saver.now()

    async def rename(self, title: str) -> None:
        self._dialogue.status.title, self._dialogue.status.named = title_from(title), True
        self._dialogue.mark(used=True)
        await self._saver.now()

    async def file_away(self, **marks: Any) -> None:
        """Sets the summary's `pinned`, `archived` or `deleted`. Deleting ends all that it runs."""
        if marks.get("deleted") and (worktree := self._dialogue.status.worktree) and not worktree.removed:
            raise Refusal("Keep or discard its worktree first.")
        self._dialogue.summary = replace(self._dialogue.summary, **marks)
        # An unread one would stay in the list.
        self._dialogue.mark(read=bool(marks.get("archived")))
        if self._dialogue.summary.deleted:
            await self.end_everything("The conversation was deleted first.", notices.STOPPED)
        await self._saver.now()

    async def seen(self) -> None:
        self._dialogue.mark(read=True)
        await self._saver.now()
        await self._store.remember_open(self.home_project, self.id)

    async def shut_down(self) -> None:
        await self.end_for_shutdown()
        with suppress(StoreError):
            await self._saver.now()
        await asyncio.gather(*(observer.close() for observer in self._hooks.observers))
        with suppress(StoreError):
            await self._saver.now()
        await self._keeper.gone()

    async def end_for_shutdown(self) -> None:
        await self.end_everything(recovery.SHUT_DOWN, recovery.INTERRUPTED)

    async def end_everything(self, why: str, if_mid_turn: Notice) -> None:
        state = self._dialogue.state
        self._dialogue.held.pause()
        if state not in (State.ASLEEP, State.FAILED):
            if self._dialogue.outbox:
                self._dialogue.mark_unread(Outcome.INTERRUPTED)
            self._dialogue.outbox.give_back(why)
            self._keeper.end(why, if_mid_turn if state in MID_TURN else None)
        await self._shell.close()
        await self._background.close()

    # The agent's process and its session

    def restart_agent(self) -> str:
        """Gives the reason instead, if that would cut work short."""
        return self._keeper.restart()

    def renew_agent(self) -> None:
        """The next turn is taken by a new process."""
        self._keeper.renew()

    async def agent_gone(self) -> None:
        """Waits for a process that is being ended."""
        await self._keeper.gone()

    def keep_awake(self) -> None:
        self._dialogue.stir()
        self._saver.soon()

    def stop_turn(self) -> None:
        self._dialogue.stop()
        self._keeper.follow_up()

    async def is_behind(self) -> bool:
        """Whether a listing has shown that the session went on elsewhere."""
        return await self._catching_up.is_behind()

    async def has_changed_elsewhere(self) -> bool:
        with suppress(LinkEnded):
            return await self._catching_up.has_changed_elsewhere(self._keeper.link)
        return False

    def loading(self) -> AbstractContextManager[None]:
        """Tells the page of a load, and of why it failed."""
        return self._catching_up.shown()

    async def catch_up(self, load: Callable[[str, str], Awaitable[list[Json]]]) -> None:
        """`load` replays a session of a project, in a process other than the conversation's own."""
        await self._catching_up.take(load)

    async def fold_summaries(self) -> None:
        await self._catching_up.fold_summaries()

    async def repair_session(self) -> None:
        """Once its process has gone, makes sure that the agent will resume the newest branch."""
        records = self._catching_up.records
        await self._keeper.gone()
        await records.repair()

    async def leave_out(self, entry_id: int, carry: Callable[[EntryRow], Awaitable[Carried | None]]) -> None:
        """Goes on in a new session. `carry` gives what that is told of all before this message."""
        await self._catching_up.leave_out(entry_id, carry)

    # Tripod's own questions

    async def ask(self, question: Question, tool_id: str = "") -> tuple[events.QuestionEntry, Json]:
        """Waits until it is answered or withdrawn. Gives the reply in ACP's shape too."""
        closed: asyncio.Future[tuple[events.QuestionEntry, Json]] = asyncio.Future()
        entry_id = self.add_question(
            question, tool_id, lambda entry, reply: closed.set_result((entry, reply))
        )
        try:
            return await asyncio.shield(closed)
        finally:
            self._dialogue.questions.withdraw_entry(entry_id)
            self._keeper.follow_up()

    def add_question(self, question: Question, tool_id: str, on_close: OnClose) -> int:
        entry_id = self._dialogue.ask_own(question, tool_id)
        self._own_questions.waiting[entry_id] = on_close
        self._keeper.follow_up()
        return entry_id

    def update_question(self, entry_id: int, call: ToolCall) -> None:
        self._dialogue.questions.set_call(entry_id, call)
        self._keeper.follow_up()

    def close_question(self, entry_id: int, answered: Question, reply: Json) -> None:
        """With the answer that was given to a copy of it."""
        self._dialogue.questions.close_as(entry_id, answered, reply)
        self._keeper.follow_up()

    def answer_unseen(self, entry_id: int, choice: Choice) -> None:
        """The question is never shown."""
        self._dialogue.questions.answer_unseen(entry_id, choice)
        self._keeper.follow_up()

    # What capabilities show, and keep with the conversation

    def notify(self, notice: Notice) -> None:
        self._dialogue.transcript.notify(notice)
        self._saver.soon()

    def notify_once(self, subject: str, notice: Notice) -> None:
        if subject not in self._dialogue.status.told:
            self._dialogue.status.told += (subject,)
            self.notify(notice)

    def add_context(self, text: str) -> None:
        """It goes to the agent with the next message."""
        self._dialogue.status.news += (text,)
        self._saver.soon()

    def remove_context(self, opening: str) -> None:
        status = self._dialogue.status
        status.news = tuple(text for text in status.news if not text.startswith(opening))
        self._saver.soon()

    def set_plan(self, steps: tuple[Step, ...], *, is_tripods: bool) -> None:
        self._dialogue.activity.plan(steps, is_tripods=is_tripods)
        self._saver.soon()

    def reserve_changes(self) -> events.Place:
        return self._dialogue.transcript.reserve()

    def set_changes(
        self, place: events.Place, changed: Changed, *, open: bool = False, removed: bool = False
    ) -> None:
        self._dialogue.transcript.set_changes(place, changed, open=open, removed=removed)
        self._saver.soon()

    def hold(self, message_id: str, message: Message) -> None:
        self._dialogue.held.add(message_id, message)
        self._saver.soon()

    def replace_held(self, message_id: str, message: Message) -> None:
        self._dialogue.held.replace(message_id, message)
        self._saver.soon()

    def drop_held(self, message_id: str) -> None:
        self._dialogue.held.take(message_id)
        self._saver.soon()

    def pause_held(self) -> None:
        self._dialogue.held.pause()
        self._saver.soon()

    def give_back_waiting(self, reason: str) -> None:
        self._dialogue.outbox.give_back(reason)
        self._saver.soon()

    def mark(self, *, used: bool = False, read: bool = False) -> None:
        self._dialogue.mark(used=used, read=read)
        self._saver.soon()

    def mark_unread(self) -> None:
        self._dialogue.mark_unread(Outcome.FINISHED)
        self._saver.soon()

    def set_approvals(self, approvals: Approvals) -> None:
        self._dialogue.status.approvals = approvals
        self._saver.soon()

    def set_ungated(self, reason: str) -> None:
        self._dialogue.status.ungated = reason
        self._saver.soon()

    def set_checkpoint(self, checkpoint: OpenCheckpoint | None) -> None:
        self._dialogue.status.checkpoint = checkpoint
        self._saver.soon()

    def set_trust(self, trust: FolderTrust) -> None:
        self._dialogue.status.trust = trust
        self._saver.soon()

    def set_worktree(self, worktree: Worktree) -> None:
        self._dialogue.status.worktree = worktree
        self._saver.soon()

    def set_carried(self, carried: Carried | None) -> None:
        self._dialogue.status.carried = carried
        self._saver.soon()

    def mark_briefed(self) -> None:
        self._dialogue.status.briefed = True
        self._saver.soon()

    async def _is_new(self, message_id: str) -> bool:
        if message_id in self._dialogue.held:
            return False
        await self._saver.now()
        return not await self._store.read(lambda snapshot: snapshot.has_message(self.id, message_id))

    async def _get_on(self) -> None:
        if self._dialogue.has_work:
            self._keeper.wake()
        await self._saver.now()
