"""One conversation as a state machine without I/O.

The user's actions and the agent's frames go in. Events, changes to store and frames to send come out.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import cast

from tripod.app.agent.actors import USER, Actor
from tripod.app.agent.handshake import can, embeds_text
from tripod.app.agent.jsonrpc import Answer, Outgoing, Reply, Request, RequestId
from tripod.app.agent.login import Login
from tripod.app.conversation.core import wakeups
from tripod.app.conversation.core.activity import Activity
from tripod.app.conversation.core.context_rows import ContextRows
from tripod.app.conversation.core.held import HeldMessages
from tripod.app.conversation.core.outbox import MessageEntry, Outbox
from tripod.app.conversation.core.prompt_context import PromptContext
from tripod.app.conversation.core.prompts import Prompts
from tripod.app.conversation.core.questions import QUESTION_METHODS, Questions
from tripod.app.conversation.core.shell_runs import ShellRuns
from tripod.app.conversation.core.transcript import Entry, Transcript
from tripod.app.conversation.core.turns import CompleteAnswer, Turns
from tripod.app.conversation.core.updates import Updates
from tripod.app.conversation.core.usage import UsageTracker
from tripod.app.conversation.model import events, notices
from tripod.app.conversation.model.entries import Message, Notice, Question
from tripod.app.conversation.model.errors import Refusal, refuse_if_too_long
from tripod.app.conversation.model.options import in_category, read_options, with_current
from tripod.app.conversation.model.outcomes import Outcome, as_unread
from tripod.app.conversation.model.states import State
from tripod.app.conversation.model.status import Status, title_from
from tripod.app.conversation.model.transitions import Delivery
from tripod.app.store.rows import Changes, ConversationRow, EntryRow, SessionRow, Summary
from tripod.legs.fields.usage import Cost
from tripod.legs.leg import Ending, Leg, MidTurn
from tripod.legs.wire import Json, object_at

# Agents list their commands just after a session opens.
_COMMANDS_SECONDS = 5
# An agent is still writing to its own store when it answers. A turn in a terminal takes longer than this.
_WRITING_SECONDS = 0.3
_SILENCE_SHOWN_SECONDS = 20
_SILENCE_AFTER_STOP_SECONDS = 2
_PROSE_OUTSIDE_TURN_SECONDS = 5
_UNPROMPTED_SILENCE_SECONDS = 120


class ConversationState:
    def __init__(self, leg: Leg, summary: Summary, status: Status, transcript: Transcript) -> None:
        self.leg = leg
        self.summary = summary
        self.status = status
        self.transcript = transcript
        self._events: list[events.Event] = []
        self.shell = ShellRuns(transcript, status, self.emit)
        self.outbox = Outbox(transcript, PromptContext(status, self.shell))
        self.outgoing: list[Outgoing] = []
        self.activity = Activity(leg, transcript, status, summary.project)
        self.questions = Questions(leg, transcript, self.activity, self.outgoing.append, self.emit)
        self._context = ContextRows(leg, summary.id, transcript, status, self.activity)
        self.usage = UsageTracker(leg, summary, transcript, status, self.activity)
        self.updates = Updates(
            leg, transcript, status, self.activity, self.questions, self._context, self.usage
        )
        self.held = HeldMessages(status)
        self.turns: Turns | None = None
        self.is_paused: Callable[[], bool] = lambda: False
        self.last_activity = self.last_heard = transcript.now()
        # The state while there is no open session.
        self._dormant = State.ASLEEP
        self._failure: Entry[Notice] | None = None
        self._opened_at = 0.0
        self._stored: tuple[Summary, Status] | None = None

    @property
    def state(self) -> State:
        if not self.turns:
            return self._dormant
        if self.turns.stopping_since is not None:
            return State.STOPPING
        if self.questions:
            return State.WAITING
        return State.WORKING if self.turns.busy or self.outbox else State.IDLE

    # What the user does

    def check(self, message: Message) -> None:
        refuse_if_too_long(message.text)
        if self.turns and (objection := self.turns.prompts.objection(message.text)):
            raise Refusal(objection)

    def accept(self, message_id: str, message: Message, *, hold: bool = False) -> None:
        self.check(message)
        self.held.forget_removed()
        if hold:
            self.held.add(message_id, message)
            self.mark(used=True)
        else:
            self._post(message_id, message)

    def send_held_now(self, message_id: str) -> None:
        self._post(message_id, self.held.pop(message_id))

    def release_held(self) -> None:
        """Decided from the present state alone, so that nothing from before a pause can send."""
        if self.state is State.IDLE and not self.outbox and (due := self.held.due):
            self.send_held_now(due.id)

    @property
    def has_work(self) -> bool:
        return bool(self.outbox or self.held.due)

    def answer(self, entry_id: int, fields: Mapping[str, str], actor: Actor = USER) -> None:
        """A `reason` refuses in those words. With `waiting`, the reason is a message in the outbox."""
        question = self.questions.get(entry_id)
        reason, is_waiting = fields.get("reason", "").strip(), bool(fields.get("waiting"))
        if question and not question.form and (reason or is_waiting):
            chosen = question.refusal_for(fields.get("choice"))
            self.check(Message(reason))
            with self._giving_reason(entry_id, replace(question, chosen=chosen, reason=reason), is_waiting):
                self.questions.answer(entry_id, {"choice": chosen.id}, actor, reason)
        else:
            chosen = self.questions.answer(entry_id, fields, actor)
        self.note_activity()
        mode = in_category(self.status.options, "mode")
        if mode and (value := self.leg.mode_after_choice(chosen.name)) in (known.id for known in mode.values):
            self.outgoing.append(self.option_request(mode.id, value))

    def close_question_as(self, entry_id: int, answered: Question, reply: Json) -> None:
        if question := self.questions.get(entry_id):
            with self._giving_reason(entry_id, replace(answered, by_tripod=question.by_tripod)):
                self.questions.close_as(entry_id, answered, reply)

    @contextmanager
    def _giving_reason(self, entry_id: int, answered: Question, is_waiting: bool = False) -> Iterator[None]:
        """Around the reply. ACP's has no room for a reason, so it is the next message. Tripod's own has."""
        reason = "" if answered.by_tripod else answered.reason
        turns = self.turns if reason or (is_waiting and self.outbox) else None
        # An agent that is refused first can ask its model at once. One cancelled first misses an "always".
        if turns and answered.chosen == answered.refusal:
            turns.interrupt()
        yield
        if turns:
            turns.interrupt()
            self.questions.withdraw_all()
        if reason:
            self._post(f"reason-{entry_id}", Message(reason))

    def accept_again(self, row: EntryRow) -> None:
        message_entry = Entry.from_row(row)
        if not isinstance(message_entry.body, Message) or message_entry.body.delivery is not Delivery.UNSENT:
            raise Refusal("That message has been sent already.")
        self.outbox.accept_again(cast(MessageEntry, message_entry))
        self.emit(events.MessagePosted(replace(message_entry.body, round=None)))
        self._message_added(message_entry.body.text)

    def stop(self) -> None:
        self.held.pause()
        self.outbox.give_back("Stop came before it was sent.")
        if self.turns:
            self.turns.stop()
        self.questions.withdraw_all()
        self.last_activity = self.transcript.now()
        self.emit(events.StopPressed())

    def mark(self, *, used: bool = False, read: bool = False) -> None:
        summary = replace(self.summary, used=self.summary.used or used)
        self.summary = replace(summary, unread=False, outcome=Outcome.FINISHED) if read else summary
        if read:
            self.status.seen_position = self.transcript.last_position

    def notify_once(self, subject: str, notice: Notice) -> None:
        if subject not in self.status.told:
            self.status.told += (subject,)
            self.transcript.notify(notice)

    def mark_unread(self, outcome: Outcome) -> None:
        self.summary = as_unread(self.summary, outcome)

    def option_request(self, id: str, value: str) -> Request:
        option = next((option for option in self.status.options if option.id == id), None)
        if not option or value not in (known.id for known in option.values):
            raise Refusal(f"{self.leg.name} does not offer {value} now.")

        # An agent may announce the change before it answers.
        saw_images = self.status.sees_images

        def answered(answer: Answer) -> None:
            if answer.error is None:
                options = read_options(answer.result) or with_current(self.status.options, id, value)
                self.status.change_options(options, lasting=self.turns is not None)
                if self.turns and self.status.has_images and saw_images and not self.status.sees_images:
                    self.transcript.notify(notices.images_unseen(self.status.model, "the ones above"))

        return Request(
            option.method, {"sessionId": self.updates.session_id} | option.setting(value), answered
        )

    # The life of a process

    def use_leg(self, leg: Leg) -> None:
        """Only while there is no process."""
        self.leg = self.updates.leg = self.questions.leg = self._context.leg = self.activity.tools.leg = leg
        self.usage.leg = leg
        self.summary = replace(self.summary, agent_name=leg.name, mark=leg.mark)

    def starting(self) -> None:
        self._dormant = State.STARTING
        self.status.mid_turn, self.status.starting_since = self.leg.mid_turn, None
        if self._failure:
            self.transcript.close(self._failure)

    def opened(self, session_id: str, answer: Json) -> None:
        """Called at the moment that the reader sees the answer, since the prologue can be the next frame."""
        self.updates.opened(session_id, self.leg.prologue(answer))
        self.status.change_options(read_options(answer), lasting=False)

    def note_synced(self, session_id: str, grace: float = 0) -> None:
        """The transcript has all that the agent's own store has of this session."""
        session = SessionRow(self.leg.id, session_id, self.summary.id, synced=self.transcript.now() + grace)
        self.transcript.note_session(session)

    def ready(
        self,
        handshake: Json,
        login: Login,
        complete_answer: CompleteAnswer = lambda then: then(Ending()),
        stored_cost: Cost | None = None,
    ) -> None:
        self.usage.session_opened(self.updates.session_id, stored_cost)
        if not self.status.session_id:
            self.status.wakeups, self.status.has_images = (), False
        if self.leg.mid_turn is MidTurn.STEERS and not self.leg.steering.is_offered(handshake):
            self.status.mid_turn = MidTurn.WAITS
        elif self.leg.steers_if_offered and self.leg.steering.is_offered(handshake):
            self.status.mid_turn = MidTurn.STEERS
        self.status.can_delete_session = can(handshake, "delete")
        self.status.embeds_text = embeds_text(handshake)
        self.turns = self.updates.turns = Turns(
            self.leg,
            self.updates.session_id,
            login,
            self.status,
            self.transcript,
            self.outbox,
            self.activity,
            self.questions,
            send=self.outgoing.append,
            prompts=Prompts(self.leg, handshake, self.status, self._commands_are_known, self.summary.project),
            on_end=self._turn_ended,
            emit=self.emit,
            is_paused=self.is_paused,
            complete_answer=complete_answer,
        )
        self.note_synced(self.updates.session_id, _WRITING_SECONDS)
        self._failure, self._opened_at = None, self.transcript.now()
        self.note_activity()
        self.turns.deliver()

    def ended(self, why: str = "", notice: Notice | None = None) -> None:
        """The process is gone or going. `why` goes on messages in flight; an error notice is a failure."""
        if self.turns:
            if self.turns.busy:
                self.mark_unread(Outcome.STOPPED if self.state is State.STOPPING else Outcome.INTERRUPTED)
            self.turns.abandon(why)
            if lost := wakeups.agent_ended(self.leg.name, self.status):
                self.transcript.notify(lost)
                self.mark_unread(Outcome.INTERRUPTED)
        self.turns = None
        self.updates.left_session()
        self.questions.withdraw_all()
        self.activity.settle()
        self.activity.tools.forget()
        self.outgoing.clear()
        self.emit(events.AgentEnded())
        self.status.silent_since = None
        self._dormant = State.FAILED if notice and notice.severity == "error" else State.ASLEEP
        if notice and self._dormant is State.FAILED:
            self.held.pause()
            self._show_failure(notice)
            self.mark_unread(Outcome.FAILED)
        elif notice:
            self.transcript.notify(notice)

    def tick(self) -> None:
        quiet = self.transcript.now() - max(self.last_activity, self.usage.retries.next_try)
        limit = {State.WORKING: _SILENCE_SHOWN_SECONDS, State.STOPPING: _SILENCE_AFTER_STOP_SECONDS}
        silent = self.state in limit and quiet > limit[self.state]
        self.status.silent_since = max(self.last_activity, self.usage.retries.next_try) if silent else None
        if not self.turns:
            return
        self.status.silence_hint = self.turns.silence_hint if silent else ""
        self.turns.tick()
        if self.state is State.IDLE and wakeups.drop_past(self.status, self.transcript.now()):
            self.note_activity()
        if self.state is State.IDLE and quiet > _PROSE_OUTSIDE_TURN_SECONDS:
            self.activity.finish_prose()
        if quiet > _UNPROMPTED_SILENCE_SECONDS and not self.activity.tools.any_running_before(
            self.transcript.last_position + 1
        ):
            self.turns.end_unprompted()

    # What the agent sends

    def notified(self, method: str, params: Json) -> None:
        if findings := self.leg.findings_in(method, params):
            self.emit(events.ServersReported(tuple(findings)))
            # An adapter's own notification can say other things too, such as which session is running.
            if method == "session/update":
                return
        self.note_activity()
        self.last_heard = self.last_activity
        if self.usage.read(method, params, in_turn=bool(self.turns and self.turns.busy)):
            return
        if self.leg.history and (update := self.leg.history.translate(method, params)):
            self.updates.handle(update)
        elif method == "session/update":
            self.updates.handle(object_at(params, "update"))
        elif method == "$/cancel_request":
            self.questions.withdraw(params.get("requestId"))

    def asked(self, request_id: RequestId, method: str, params: Json) -> None:
        self.note_activity()
        if method not in QUESTION_METHODS:
            self.outgoing.append(Reply(request_id, {} if method in self.leg.advisory_requests else None))
            return
        if self.turns:
            self.turns.heard(may_begin_turn=False)
        self.questions.ask(request_id, method, params)
        if self.state is State.STOPPING:
            self.questions.withdraw(request_id)

    def ask_own(self, question: Question, tool_id: str) -> int:
        """A question that Tripod puts on the agent's behalf."""
        self.note_activity()
        if self.turns:
            self.turns.heard(may_begin_turn=False)
        entry_id = self.questions.ask_own(question, tool_id)
        if self.state is State.STOPPING:
            self.questions.withdraw_entry(entry_id)
        return entry_id

    def note_activity(self) -> None:
        self.last_activity, self.status.silent_since = self.transcript.now(), None

    # What comes out

    def output_so_far(self, entry_id: int) -> str | None:
        """Of a running command, whose entry holds only the two ends."""
        return self.shell.output_so_far(entry_id) or self.activity.tools.output_so_far(entry_id)

    def emit(self, event: events.Event) -> None:
        self._context.follow(event)
        self.usage.follow(event)
        self._events.append(event)

    def drain_events(self) -> list[events.Event]:
        """Call it until it is empty. A new message leaves only then, so that observers can add to it."""
        if not self._events and self.turns:
            self.turns.deliver()
        for waiting in self.outbox:
            if waiting.body.behind_question != (question := self.questions.refusable):
                self.transcript.change(waiting, replace(waiting.body, behind_question=question), open=True)
        taken, self._events = self._events, []
        return taken

    def drain_changes(self) -> Changes:
        changes = self.transcript.drain_changes()
        self.summary = replace(
            self.summary, title=self.status.title, state=self.state, carry_on_at=self.status.carry_on_at
        )
        if (self.summary, self.status) != self._stored:
            self._stored = (self.summary, copy(self.status))
            changes.conversation = ConversationRow(self.summary, self.status.to_json())
        return changes

    def drain_outgoing(self) -> list[Outgoing]:
        """Send these only after storing the changes, so that a crash never sends a message twice."""
        outgoing = self.outgoing.copy()
        self.outgoing.clear()
        return outgoing

    def _post(self, message_id: str, message: Message) -> None:
        self.outbox.accept(message_id, message)
        if self.status.seen_position is None:
            self.status.seen_position = self.transcript.last_position
        names = (attachment.name for attachment in message.attachments)
        self.status.title = self.status.title or title_from(message.text or ", ".join(names))
        self.emit(events.MessagePosted(message))
        self._message_added(message.text)

    def _commands_are_known(self) -> bool:
        return self.updates.knows_commands or self.transcript.now() - self._opened_at > _COMMANDS_SECONDS

    def _turn_ended(self, outcome: Outcome) -> None:
        self.note_synced(self.status.session_id or self.updates.session_id, _WRITING_SECONDS)
        if outcome is not Outcome.FINISHED:
            self.held.pause()
        self.status.last_turn_failed = outcome is Outcome.FAILED
        self.mark_unread(outcome)

    def _message_added(self, text: str) -> None:
        self.summary = replace(self.summary, used=True, active=int(self.transcript.now() * 1000))
        self.updates.user_said(text)
        if self.state is State.IDLE:
            self.note_activity()

    def _show_failure(self, notice: Notice) -> None:
        if self._failure and self._failure.body == notice:
            self.transcript.change(self._failure, notice, open=True)
            self.transcript.move_to_end(self._failure)
        else:
            self._failure = self.transcript.add("notice", notice, open=True)
