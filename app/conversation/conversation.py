"""The only way to change a conversation.

Every method saves. A user's action is in the store when its `async` method returns. A plain method has its
change stored at once, without waiting, so that an observer can call it; `save` waits for that.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from typing import Any

from tripod.app.agent.actors import TRIPOD, USER, Actor
from tripod.app.agent.connection import ConnectionEnded
from tripod.app.agent.process import AgentProcess
from tripod.app.conversation.core.state_machine import ConversationState
from tripod.app.conversation.hooks import Hook, Hooks
from tripod.app.conversation.model import events, notices
from tripod.app.conversation.model.changes import Changed, OpenCheckpoint
from tripod.app.conversation.model.entries import Choice, Message, Notice, Question, read_body
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.folder_trust import FolderTrust
from tripod.app.conversation.model.fork_point import ForkPoint
from tripod.app.conversation.model.outcomes import Outcome
from tripod.app.conversation.model.shell_options import ShellOptions
from tripod.app.conversation.model.states import MID_TURN, State
from tripod.app.conversation.model.status import Carried, title_from
from tripod.app.conversation.model.transitions import Delivery
from tripod.app.conversation.runtime import recovery
from tripod.app.conversation.runtime.own_questions import OnClose, OwnQuestions
from tripod.app.conversation.runtime.session_setup import set_option
from tripod.app.conversation.runtime.session_sync import Carry
from tripod.app.conversation.runtime.shell import Shell
from tripod.app.conversation.runtime.supervisor import Supervisor
from tripod.app.conversation.services import AgentServices, Spawn
from tripod.app.conversation.view import ConversationView
from tripod.app.settings.approvals import Approvals
from tripod.app.store.notifier import SCHEDULE
from tripod.app.store.queries import entries_after
from tripod.app.store.rows import EntryRow
from tripod.app.store.schema import StoreError
from tripod.app.store.store import Store
from tripod.app.workspace.worktrees import Worktree
from tripod.legs.leg import Programs
from tripod.legs.mcp import Server
from tripod.legs.tools import Step, ToolCall
from tripod.legs.wire import Json

_CARRY_ON = "The usage limit has reset. Carry on with what I last asked for."


class Conversation(ConversationView):
    def __init__(
        self, machine: ConversationState, store: Store, services: AgentServices, spawn: Spawn
    ) -> None:
        super().__init__(machine, services)
        # Runs a task that is cancelled when Tripod shuts down.
        self.spawn = spawn
        self._store = store
        self._delays: set[asyncio.Future[Any]] = set()
        machine.is_paused = lambda: bool(self._delays) or services.pauses.covers(self.project)
        self._hooks, self._own_questions = Hooks(), OwnQuestions()
        self._hooks.add([self._own_questions])
        self._supervisor = Supervisor(machine, self._hooks, store, services, spawn)
        self._writer, self._background = self._supervisor.writer, self._supervisor.background
        self._session_sync = self._supervisor.session_sync
        self._shell = Shell(machine, self._writer, services, self._background, spawn)
        # Held from looking a message up in the store until the store shows what was done with it.
        self._sending = asyncio.Lock()

    def add_hooks(self, hooks: Iterable[Hook]) -> None:
        self._hooks.add(hooks)

    # What the user does

    async def send(self, message_id: str, message: Message, *, hold: bool = False) -> None:
        self._refuse_if_removed()
        async with self._sending:
            if await self._is_new(message_id):
                for provider in self._hooks.context_providers:
                    await provider.before_message()
                self._machine.accept(message_id, message, hold=hold)
                await self._wake_and_save()

    async def run_own_command(self, message_id: str, command: Callable[[], Awaitable[Notice]]) -> None:
        """Carries out one of Tripod's own commands, once however often it is posted."""
        async with self._sending:
            if await self._is_new(message_id):
                self._machine.transcript.add("notice", await command(), source_id=message_id)
                self._machine.mark(used=True)
                await self._wake_and_save()

    async def run_shell(
        self, message_id: str, command: str, options: ShellOptions, actor: Actor = TRIPOD
    ) -> None:
        async with self._sending:
            if await self._is_new(message_id):
                self._machine.emit(events.CommandSent(message_id, command, actor))
                self._shell.run(message_id, command, options)
                self._machine.mark(used=True)
                await self._writer.now()

    async def run_command(
        self,
        title: str,
        command: str,
        options: ShellOptions,
        *,
        actor: Actor = TRIPOD,
        seconds: float | None = None,
    ) -> ToolCall:
        """Runs one of Tripod's own in the transcript. It has no exit code if it was stopped or took too long.

        Cancelling the wait stops it.
        """
        message_id = f"{title.lower()}-{secrets.token_hex(8)}"
        self._machine.emit(events.CommandSent(message_id, command, actor))
        run = self._shell.run(message_id, command, options, title)
        self.mark(used=True)
        try:
            if not (await asyncio.wait([run.ended], timeout=seconds))[0]:
                minutes = round((seconds or 0) / 60)
                self.notify(
                    Notice(f"{title} was stopped, since it had run for {minutes} minutes.", "warning")
                )
        finally:
            self._shell.stop(run.entry_id)
        return await asyncio.shield(run.ended)

    async def stop_shell(self, entry_id: int) -> None:
        self._shell.stop(entry_id)

    async def drop_shell_output(self) -> None:
        self._machine.status.shell_output = ()
        await self._writer.now()

    async def stop_task(self, pid: int) -> None:
        await self._background.stop(pid)

    async def resume_held(self) -> None:
        self._machine.held.resume()
        await self._wake_and_save()

    async def remove_held(self, message_id: str) -> None:
        self._machine.held.remove(message_id)
        await self._wake_and_save()

    async def forget_removed_held(self) -> None:
        self._machine.held.forget_removed()
        await self._wake_and_save()

    async def move_held(self, message_id: str, places: int) -> None:
        self._machine.held.move(message_id, places)
        await self._wake_and_save()

    async def edit_held(self, message_id: str, *, editing: bool, text: str | None = None) -> None:
        self._machine.held.edit(message_id, editing=editing, text=text)
        await self._wake_and_save()

    async def restore_held(self, message_id: str) -> None:
        self._machine.held.restore(message_id)
        # Otherwise an idle agent would get the restored message at once.
        if self._machine.state not in MID_TURN:
            self._machine.held.pause()
        await self._writer.now()

    async def retry_turn(self, notice_id: int) -> None:
        """Sends a failed turn's message again, or has the agent go on if it had begun."""
        row = await self._store.read(lambda db: db.entry(self.id, notice_id))
        if not row or not isinstance(notice := read_body(row), Notice) or not notice.offers_retry:
            raise Refusal("There is no failed turn there.")
        asked = await self._store.read(lambda db: db.entry(self.id, notice.retries))
        if not asked or not isinstance(message := read_body(asked), Message):
            await self.send(f"retry-{notice_id}", Message("Continue"))
        elif message.delivery is Delivery.UNSENT:
            await self.send_again(asked.id)
        elif asked.position < row.position:
            await self.send(f"retry-{notice_id}", Message(message.text, attachments=message.attachments))

    async def schedule_carry_on(self, is_scheduled: bool) -> None:
        status = self._machine.status
        if not status.limit_stop:
            raise Refusal("It is no longer waiting for a usage limit.")
        status.limit_stop = replace(status.limit_stop, is_scheduled=is_scheduled)
        await self._writer.now()
        self._store.notifier.notify(SCHEDULE)

    async def forget_limit(self) -> None:
        """The work will not go on here when the limit resets, whether Tripod or the agent was waiting."""
        if self._machine.usage.retries.waits_for_limit:
            self._machine.stop()
        self._machine.status.limit_stop = None
        await self._writer.now()

    async def carry_on(self) -> None:
        """Sends what is scheduled, if it is due. The message and the end of the schedule are one commit."""
        machine = self._machine
        self._refuse_if_removed()
        async with self._sending:
            for provider in self._hooks.context_providers:
                await provider.before_message()
            await self._writer.now()
            if not (stop := machine.status.limit_stop):
                return
            row = await self._store.read(lambda db: db.entry(self.id, stop.resend))
            if await self._store.read(lambda db: entries_after(db, self.id, stop.position, "user")):
                raise Refusal("The conversation has gone on since.")
            if machine.status.limit_stop != stop or not 0 < stop.due <= machine.transcript.now():
                return
            if not (row and isinstance(message := read_body(row), Message)):
                machine.accept(f"carry-on-{stop.position}", Message(_CARRY_ON, by_tripod=True))
            elif message.delivery is Delivery.UNSENT:
                machine.accept_again(row)
            else:
                machine.accept(f"carry-on-{stop.position}", Message(message.text, by_tripod=True))
            machine.held.resume()
            # The sidebar is to say how the work ends, and not that it once met a limit.
            machine.summary = replace(machine.summary, outcome=Outcome.FINISHED)
            await self._wake_and_save()

    async def send_held_now(self, message_id: str) -> None:
        self._machine.send_held_now(message_id)
        await self._wake_and_save()

    async def send_again(self, entry_id: int) -> None:
        async with self._sending:
            for provider in self._hooks.context_providers:
                await provider.before_message()
            await self._writer.now()
            row = await self._store.read(lambda db: db.entry(self.id, entry_id))
            if not row:
                raise Refusal("There is no such message.")
            self._machine.accept_again(row)
            await self._wake_and_save()

    async def stop(self) -> None:
        # Beside a turn, the user's own command is ended from its row.
        if not (self._machine.state in MID_TURN or self._machine.outbox):
            self._shell.stop()
        self._machine.stop()
        if self._machine.state is State.STARTING:
            self._supervisor.end()
        await self._writer.now()

    async def answer(self, entry_id: int, typed: Mapping[str, str], actor: Actor = USER) -> None:
        self._machine.answer(entry_id, typed, actor)
        await self._writer.now()

    async def set_option(self, id: str, value: str) -> None:
        try:
            if not (connection := await self._supervisor.awake()):
                raise ConnectionEnded
            await set_option(self._machine, connection, id, value)
        except ConnectionEnded:
            raise Refusal(f"{self._machine.leg.name} is not running.") from None
        await self._writer.now()

    async def wake(self, *, typing: bool = False, after_page: bool = False) -> None:
        self._machine.mark(used=typing)
        if typing:
            self._machine.emit(events.UserTyped())
        if self._machine.state is State.ASLEEP:
            self._supervisor.wake(after_page=after_page)
        elif self._machine.state is State.IDLE:
            self._machine.note_activity()
        await self._writer.now()

    def sleep_if_unused(self) -> None:
        if not self._machine.summary.used and self._machine.state in (State.STARTING, State.IDLE):
            self._supervisor.end()

    def abandon(self) -> None:
        """For a new chat whose first message went to another conversation. It leaves the list."""
        self._machine.summary = replace(self._machine.summary, used=False)
        self.sleep_if_unused()
        self._writer.soon()

    def delay_messages(self, until: asyncio.Future[Any]) -> None:
        def release(_: object) -> None:
            self._delays.discard(until)
            self._writer.soon()

        self._delays.add(until)
        until.add_done_callback(release)

    def deliver_waiting(self) -> None:
        """For when a pause of its folder has ended."""
        self._writer.soon()

    async def started(self) -> None:
        await self._supervisor.started()

    async def save(self) -> None:
        await self._writer.now()

    def sleep(self) -> None:
        self._supervisor.end()

    async def retry(self, *, fresh_session: bool = False, carried: Carried | None = None) -> None:
        if self._machine.state is not State.FAILED:
            raise Refusal(f"{self._machine.leg.name} has been started already.")
        if fresh_session:
            self._machine.status.session_id, self._machine.status.carried = "", carried
        self._supervisor.wake()
        await self._writer.now()

    async def check_servers(self) -> None:
        if obstacle := self._supervisor.restart():
            raise Refusal(obstacle)
        self._supervisor.mcp_session.tell_again()
        await self._writer.now()

    async def given_server(self, name: str) -> Server | None:
        """Wakes the agent. None for a server that it does not have from Tripod."""
        if not await self._supervisor.awake():
            raise Refusal(f"{self._machine.leg.name} is not running.")
        return self._supervisor.mcp_session.given(name)

    async def rename(self, title: str) -> None:
        self._machine.status.title, self._machine.status.named = title_from(title), True
        self._machine.mark(used=True)
        await self._writer.now()

    async def update_marks(self, **marks: Any) -> None:
        """Sets the summary's `pinned`, `archived` or `deleted`. Deleting ends all that it runs."""
        if marks.get("deleted") and (worktree := self._machine.status.worktree) and not worktree.removed:
            raise Refusal("Keep or discard its worktree first.")
        self._machine.summary = replace(self._machine.summary, **marks)
        if "deleted" in marks:
            self._machine.status.deletes_session = False
        # An unread one would stay in the list.
        self._machine.mark(read=bool(marks.get("archived")))
        if self._machine.summary.deleted:
            await self.end_everything("The conversation was deleted first.", notices.STOPPED)
            self._machine.status.limit_stop = None
        await self._writer.now()

    async def set_deletes_session(self, wanted: bool) -> None:
        status = self._machine.status
        if wanted and not (status.session_id and status.can_delete_session):
            raise Refusal(f"{self.leg.name} has no session that it can delete.")
        status.deletes_session = wanted
        await self._writer.now()

    async def seen(self) -> None:
        self._machine.mark(read=True)
        await self._writer.now()
        if not self.is_offered:
            await self._store.remember_open(self.home_project, self.id)

    async def shut_down(self) -> None:
        await self.end_for_shutdown()
        with suppress(StoreError):
            await self._writer.now()
        await asyncio.gather(*(observer.close() for observer in self._hooks.observers))
        with suppress(StoreError):
            await self._writer.now()
        await self._supervisor.gone()
        # An agent tells its last cost as it ends.
        with suppress(StoreError):
            await self._writer.now()

    async def end_for_shutdown(self) -> None:
        await self.end_everything(recovery.SHUT_DOWN, recovery.INTERRUPTED)

    async def end_everything(self, why: str, if_mid_turn: Notice) -> None:
        state = self._machine.state
        self._machine.held.pause()
        if state not in (State.ASLEEP, State.FAILED):
            if self._machine.outbox:
                self._machine.mark_unread(Outcome.INTERRUPTED)
            self._machine.outbox.give_back(why)
            self._supervisor.end(why, if_mid_turn if state in MID_TURN else None)
        await self._shell.close()
        await self._background.close()

    # The agent's process and its session

    def restart_agent(self) -> str:
        """Gives the reason instead, if that would cut work short."""
        return self._supervisor.restart()

    def renew_agent(self) -> None:
        """The next turn is taken by a new process."""
        self._supervisor.renew()

    async def agent_gone(self) -> None:
        """Waits for a process that is being ended."""
        await self._supervisor.gone()

    def keep_awake(self) -> None:
        self._machine.note_activity()
        self._writer.soon()

    def stop_turn(self) -> None:
        self._machine.stop()
        self._supervisor.after_step()

    async def is_behind(self) -> bool:
        """Whether a listing has shown that the session went on elsewhere."""
        return await self._session_sync.is_behind()

    async def has_changed_elsewhere(self) -> bool:
        with suppress(ConnectionEnded):
            return await self._session_sync.has_changed_elsewhere(self._supervisor.connection)
        return False

    def loading(self) -> AbstractContextManager[None]:
        """Tells the page of a load, and of why it failed."""
        return self._session_sync.shown()

    async def start_reader(self, programs: Programs) -> AgentProcess:
        """Another process of its agent, confined as its own would be."""
        launcher = self._services.launcher
        launch = replace(launcher.new_launch(programs), inherited=self.environment)
        for hook in self._hooks.launch_hooks:
            if confined := await hook.confine_reader(launch):
                return await launcher.carry_out(self.leg, confined[0], self.project, confined[1])
        return await launcher.start(self.leg, programs, self.project)

    async def catch_up(self, load: Callable[[str, str], Awaitable[list[Json]]]) -> None:
        """`load` replays a session of a project, in a process other than the conversation's own."""
        await self._session_sync.merge(load)

    async def fold_summaries(self) -> None:
        await self._session_sync.fold_summaries()

    async def repair_session(self) -> None:
        """Once its process has gone, makes sure that the agent will resume the newest branch."""
        records = self._session_sync.records
        await self._supervisor.gone()
        await records.repair()

    # Going back

    async def fork_point(self, message: EntryRow) -> ForkPoint:
        return await self._session_sync.fork_point(message)

    async def leave_out(self, entry_id: int, carry: Carry) -> None:
        """Goes on in a new session without this message. `carry` summarises the entries before it."""
        row = await self._store.read(lambda db: db.entry(self.id, entry_id))
        if not (row and row.kind == "user" and row.position <= self._machine.status.session_start):
            await self._session_sync.take_back(entry_id, carry, "Left out.")
            await self._writer.now()

    async def send_in_place_of(
        self,
        entry_id: int,
        message_id: str,
        message: Message,
        carry: Carry,
        cause: str,
        options: Mapping[str, str],
        *,
        gives_title: bool = False,
    ) -> None:
        """Stops a running turn, takes back that message and all after it, and sends this instead."""
        machine, status = self._machine, self._machine.status
        self._refuse_if_removed()
        async with self._sending:
            if not await self._is_new(message_id):
                return
            machine.check(message)
            for id, value in options.items():
                machine.option_request(id, value)
            await self._come_to_rest()
            for provider in self._hooks.context_providers:
                await provider.before_message()
            await self._session_sync.take_back(entry_id, carry, cause)
            if options:
                status.chosen = {**status.chosen, **options}
                self._supervisor.end()
            if gives_title and not status.named:
                status.title = title_from(message.text) or status.title
            machine.accept(message_id, message)
            await self._wake_and_save()

    async def return_to(self, entry_id: int) -> None:
        """To the turns that this `rewind` entry took back."""
        self._refuse_if_removed()
        async with self._sending:
            await self._session_sync.return_to(entry_id)

    async def set_rewind_files(self, entry_id: int, *, changed: bool) -> None:
        """Whether the turns that this `rewind` entry took back still have files to undo."""
        await self._session_sync.set_rewind_files(entry_id, changed=changed)

    async def _come_to_rest(self) -> None:
        if self.state in MID_TURN or self._machine.outbox:
            await self.stop()
            await self._store.notifier.wait_while(lambda: self.state in MID_TURN)

    def _refuse_if_removed(self) -> None:
        if (worktree := self._machine.status.worktree) and worktree.removed:
            raise Refusal("Its worktree has been removed, so it can only be read. Start a new chat.")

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
            self._machine.questions.withdraw_entry(entry_id)
            self._supervisor.after_step()

    def add_question(self, question: Question, tool_id: str, on_close: OnClose) -> int:
        entry_id = self._machine.ask_own(question, tool_id)
        self._own_questions.waiting[entry_id] = on_close
        self._supervisor.after_step()
        return entry_id

    def update_question(self, entry_id: int, call: ToolCall) -> None:
        self._machine.questions.set_call(entry_id, call)
        self._supervisor.after_step()

    def close_question(self, entry_id: int, answered: Question, reply: Json) -> None:
        """With the answer that was given to a copy of it."""
        self._machine.close_question_as(entry_id, answered, reply)
        self._supervisor.after_step()

    def answer_unseen(self, entry_id: int, choice: Choice) -> None:
        """The question is never shown."""
        self._machine.questions.answer_unseen(entry_id, choice)
        self._supervisor.after_step()

    # What capabilities show, and keep with the conversation

    def notify(self, notice: Notice) -> None:
        self._machine.transcript.notify(notice)
        self._writer.soon()

    def notify_once(self, subject: str, notice: Notice) -> None:
        self._machine.notify_once(subject, notice)
        self._writer.soon()

    def add_context(self, text: str) -> None:
        """It goes to the agent with the next message."""
        self._machine.status.news += (text,)
        self._writer.soon()

    def remove_context(self, prefix: str) -> None:
        """Takes back what `add_context` added, if it begins like this and has not been sent."""
        status = self._machine.status
        status.news = tuple(text for text in status.news if not text.startswith(prefix))
        self._writer.soon()

    def set_plan(self, steps: tuple[Step, ...], *, is_tripods: bool) -> None:
        self._machine.activity.plan(steps, is_tripods=is_tripods)
        self._writer.soon()

    def reserve_changes(self) -> events.Place:
        return self._machine.transcript.reserve()

    def set_changes(
        self, place: events.Place, changed: Changed, *, open: bool = False, removed: bool = False
    ) -> None:
        self._machine.transcript.set_changes(place, changed, open=open, removed=removed)
        self._writer.soon()

    def hold(self, message_id: str, message: Message) -> None:
        self._machine.held.add(message_id, message)
        self._writer.soon()

    def replace_held(self, message_id: str, message: Message) -> None:
        self._machine.held.replace(message_id, message)
        self._writer.soon()

    def drop_held(self, message_id: str) -> None:
        self._machine.held.pop(message_id)
        self._writer.soon()

    def pause_held(self) -> None:
        self._machine.held.pause()
        self._writer.soon()

    def give_back_waiting(self, reason: str) -> None:
        self._machine.outbox.give_back(reason)
        self._writer.soon()

    def mark(self, *, used: bool = False, read: bool = False) -> None:
        self._machine.mark(used=used, read=read)
        self._writer.soon()

    def set_seen_position(self, position: int) -> None:
        self._machine.status.seen_position = min(position, self.last_position)
        self._writer.soon()

    def mark_unread(self) -> None:
        self._machine.mark_unread(Outcome.FINISHED)
        self._writer.soon()

    def set_approvals(self, approvals: Approvals) -> None:
        self._machine.status.approvals = approvals
        self._writer.soon()

    def update_sandbox(self, **changes: Any) -> None:
        status = self._machine.status
        if (changed := replace(status.sandbox, **changes)) != status.sandbox:
            status.sandbox = changed
            self._writer.soon()

    def set_ungated(self, reason: str) -> None:
        self._machine.status.ungated = reason
        self._writer.soon()

    def set_checkpoint(self, checkpoint: OpenCheckpoint | None) -> None:
        self._machine.status.checkpoint = checkpoint
        self._writer.soon()

    def set_trust(self, trust: FolderTrust) -> None:
        self._machine.status.trust = trust
        self._writer.soon()

    def set_worktree(self, worktree: Worktree) -> None:
        self._machine.status.worktree = worktree
        self._writer.soon()

    def set_fix_attempts(self, most: int) -> None:
        self._machine.status.fix_attempts = most
        self._writer.soon()

    def forget_shell_output(self, command: str) -> None:
        self._machine.shell.forget_output(command)
        self._writer.soon()

    def set_carried(self, carried: Carried | None) -> None:
        self._machine.status.carried = carried
        self._writer.soon()

    def mark_briefed(self) -> None:
        self._machine.status.briefed = True
        self._writer.soon()

    async def _is_new(self, message_id: str) -> bool:
        if message_id in self._machine.held:
            return False
        await self._writer.now()
        return not await self._store.read(lambda db: db.has_message(self.id, message_id))

    async def _wake_and_save(self) -> None:
        if self._machine.has_work:
            self._supervisor.wake()
        await self._writer.now()
