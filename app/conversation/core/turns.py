"""Gives messages to the agent when its leg allows, and keeps count of the turns that they start.

ACP has no turn object: a turn is what passes between a prompt and its answer. This module rebuilds the
turns from that, as a list. The first is running, and the rest wait in the agent's own queue.

`deliver` empties the outbox as far as it may. With no turn, a message starts one. During a turn the leg
decides: the message waits, steers, joins the running turn as a second prompt, or queues as a turn of its
own. A turn ends when its last prompt is answered. One that the agent began by itself has no prompt, and
ends on the leg's sign or after a long silence.

No message may be sent twice, so each is marked by evidence alone. Any output proves that the running turn's
message arrived. A refusal, or a Stop that empties the queue, proves that one did not. Where a process ends
with neither, the message is uncertain. Both sets of states, with their moves, are in `transitions`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tripod.app.agent.jsonrpc import (
    AUTHENTICATION_REQUIRED,
    METHOD_NOT_FOUND,
    NOT_FOUND,
    Answer,
    Notification,
    Outgoing,
    Request,
)
from tripod.app.agent.login import Login
from tripod.app.conversation.core.activity import Activity
from tripod.app.conversation.core.failures import TurnFailure
from tripod.app.conversation.core.outbox import MessageEntry, Outbox
from tripod.app.conversation.core.prompts import Prompts
from tripod.app.conversation.core.questions import Questions
from tripod.app.conversation.core.transcript import Transcript
from tripod.app.conversation.model import events, notices
from tripod.app.conversation.model.entries import Notice
from tripod.app.conversation.model.outcomes import Outcome
from tripod.app.conversation.model.status import LimitStop, Status
from tripod.app.conversation.model.transitions import TURN_MOVES, Delivery, TurnState, transition
from tripod.app.store.rows import TurnRow
from tripod.legs.leg import Ending, Leg, MidTurn
from tripod.legs.model_errors import read_model_error
from tripod.legs.wire import Json, text_at

_STEERING_SECONDS = 30
_TRAILING_SECONDS = 0.5
_STOPPED_FIRST = "Stop came before the agent took it."
_OUTCOMES = {"cancelled": Outcome.STOPPED, "failed": Outcome.FAILED}
# Finds out what a prompt's answer leaves out, and passes that on, now or later.
CompleteAnswer = Callable[[Callable[[Ending], None]], None]


@dataclass(eq=False)
class _Turn:
    # Its prompts that have no answer yet; none at all in a turn that the agent began by itself.
    message_entries: list[MessageEntry] = field(default_factory=list)
    # Steering that the agent has accepted and not taken up yet, with what a Stop has made of each.
    steered: dict[MessageEntry, Delivery] = field(default_factory=dict)
    opener: MessageEntry | None = None
    row: TurnRow | None = None
    spoke: bool = False
    # How it ended, where the answer to its prompt does not say.
    model_error: str = ""
    ending: Ending = field(default_factory=Ending)
    state: TurnState = TurnState.QUEUED

    def move_to(self, state: TurnState) -> None:
        self.state = transition(TURN_MOVES, self.state, state)


@dataclass(eq=False)
class _Steering:
    message_entry: MessageEntry
    since: float
    overtaken: bool = False


@dataclass(eq=False)
class Turns:
    """Lasts as long as one open session."""

    leg: Leg
    session_id: str
    login: Login
    status: Status
    transcript: Transcript
    outbox: Outbox
    activity: Activity
    questions: Questions
    send: Callable[[Outgoing], None]
    prompts: Prompts
    on_end: Callable[[Outcome], None]
    emit: Callable[[events.Event], None]
    is_paused: Callable[[], bool]
    complete_answer: CompleteAnswer

    stopping_since: float | None = None
    # Set when only a new process can take another prompt.
    spent: bool = False
    # The first is running; the rest are in the agent's own queue.
    _turns: list[_Turn] = field(default_factory=list)
    _steering: _Steering | None = None
    _steering_declined: bool = False
    # True while a turn is being stopped only to make way for a message.
    _is_making_way: bool = False
    # A cancel that found no turn to end can still fail a prompt that follows at once.
    _cancel_spent_at: float = -math.inf
    _last_stopped: float = -math.inf

    @property
    def busy(self) -> bool:
        return bool(self._turns or self._steering)

    @property
    def unprompted(self) -> bool:
        return bool(self._turns) and not self._turns[0].message_entries

    @property
    def silence_hint(self) -> str:
        if self.activity.tools.is_delegating:
            return self.leg.silent_subagent_hint
        return self.leg.silent_start_hint if self._turns and not self._turns[0].spoke else ""

    def deliver(self) -> None:
        while (message_entry := next(iter(self.outbox), None)) and not self._holds_everything():
            mid_turn = self.status.mid_turn
            if self.prompts.must_wait(message_entry.body):
                return
            if objection := self.prompts.objection(message_entry.body.text):
                self.outbox.mark(self.outbox.pop(), Delivery.UNSENT, objection)
            elif not self._turns:
                self._turns.append(turn := _Turn())
                self._prompt(turn, Delivery.SENT)
                self._begin(turn)
            elif mid_turn is MidTurn.WAITS or self._steering_declined or self._is_command(message_entry):
                return
            elif self.questions.refusable:
                # The agent could not take it up yet, and here it can still become the reason for a refusal.
                return
            elif mid_turn is MidTurn.STEERS:
                self._steer()
            elif mid_turn is MidTurn.JOINS:
                self._prompt(self._turns[0], Delivery.SENT, "Joins the next step")
            else:
                self._turns.append(turn := _Turn())
                self._prompt(turn, Delivery.SENT, "Queued")

    def match_queue_interlude(self) -> bool:
        """Whether one was expected: each queued message is announced once."""
        for turn in self._turns[1:]:
            if (message_entry := turn.message_entries[0]).body.delivery is Delivery.SENT:
                self.outbox.mark(message_entry, Delivery.QUEUED, "Queued")
                return True
        return False

    def heard(self, may_begin_turn: bool) -> None:
        """The agent has said or done something, which proves that the turn's message arrived."""
        # Late output of a stopped turn must not start a new turn, which would never end.
        trails = self.transcript.now() - self._last_stopped < _TRAILING_SECONDS
        if not self._turns and may_begin_turn and self.leg.ends_step and not trails:
            self._turns.append(_Turn())
            self._begin(self._turns[0])
        if self._turns and (error := self._turns[0].model_error):
            self._turns[0].model_error = ""
            text = "A request to the model failed, and the turn went on."
            self.transcript.notify(Notice(text, "warning", output=read_model_error(error).message))
        if self._turns and not (turn := self._turns[0]).spoke:
            turn.spoke = self.status.remembers = True
            for message_entry in turn.message_entries[:1]:
                self.outbox.mark(message_entry, Delivery.DELIVERED)

    def model_failed(self, error: str) -> None:
        if not self._turns:
            self._turns.append(_Turn())
            self._begin(self._turns[0])
        self.heard(may_begin_turn=False)
        self._turns[0].model_error = error
        if self.unprompted:
            self._fail(self._turns[0], Answer())

    def expect_ending(self, ending: Ending) -> None:
        if self._turns:
            self._turns[0].ending = ending

    def step_ended(self) -> None:
        if not self._turns or self.stopping_since is not None:
            return
        if self._turns[0].steered:
            self._settle_steered(self._turns[0], stopped=False)
        else:
            self.end_unprompted()

    def end_unprompted(self) -> None:
        if self.unprompted:
            self._end("end_turn", None)

    def interrupt(self) -> None:
        """Ends the running turn, so that the model's next request has what is in the outbox."""
        self.stop()
        self._is_making_way = self.stopping_since is not None

    def stop(self) -> None:
        self._is_making_way = False
        if self._steering:
            self._steering.overtaken = True
        if self._turns and self.stopping_since is None:
            self.stopping_since = self.transcript.now()
            self._turns[0].move_to(TurnState.STOPPING)
            self._turns[0].steered = {
                message_entry: self._delivery_at_stop(message_entry)
                for message_entry in self._turns[0].steered
            }
            self.activity.tools.stop()
            self.send(Notification("session/cancel", {"sessionId": self.session_id}))
            if self.unprompted:
                self._end("cancelled", notices.STOPPED)

    def tick(self) -> None:
        if self._steering and self.transcript.now() - self._steering.since > _STEERING_SECONDS:
            self.outbox.mark(
                self._steering.message_entry, Delivery.UNCERTAIN, "The agent never acknowledged it."
            )
            self._steering = None
        self.deliver()

    def abandon(self, why: str) -> None:
        """No answer will come any more."""
        message_entries = [message_entry for turn in self._turns for message_entry in turn.message_entries]
        for message_entry in message_entries + ([self._steering.message_entry] if self._steering else []):
            if message_entry.body.delivery is Delivery.QUEUED:
                self.outbox.mark(message_entry, Delivery.UNSENT, why)
            elif message_entry.body.delivery is Delivery.SENT:
                self.outbox.mark(message_entry, Delivery.UNCERTAIN, why)
        for turn in self._turns[:1]:
            for message_entry in turn.steered:
                self.outbox.mark(message_entry, Delivery.UNCERTAIN, why)
            self.activity.end_prose("interrupted")
            if turn.row:
                self.transcript.end_turn(turn.row, "interrupted")
            self.emit(events.TurnEnded("interrupted", self.transcript.reserve()))
        for turn in self._turns:
            turn.move_to(TurnState.ENDED)
        self._turns, self._steering, self.spent = [], None, True

    def _holds_everything(self) -> bool:
        # One steering message at a time, so that one that is turned away keeps its place.
        waits = self._steering is not None or self.transcript.now() < self._cancel_spent_at
        return waits or self.spent or self.stopping_since is not None or self.is_paused()

    def _is_command(self, message_entry: MessageEntry) -> bool:
        return self.status.is_command(message_entry.body.text)

    def _params(self, message_entry: MessageEntry) -> Json:
        if not self._is_command(message_entry):
            self.outbox.attach_context(message_entry)
        if images := [file.name for file in message_entry.body.attachments if file.is_image]:
            self.status.has_images = True
            if not self.status.sees_images:
                self.transcript.notify(notices.images_unseen(self.status.model, ", ".join(images)))
        if unsent := self.prompts.out_of_reach(message_entry.body):
            text = f"{self.leg.name} works on another machine, and was not given {', '.join(unsent)}."
            self.transcript.notify(Notice(text, "warning"))
        return {"sessionId": self.session_id, "prompt": self.prompts.blocks(message_entry.body)}

    def _prompt(self, turn: _Turn, delivery: Delivery, note: str = "") -> None:
        turn.message_entries.append(message_entry := self.outbox.pop())
        self.outbox.mark(message_entry, delivery, note)
        self.status.session_id = self.status.session_id or self.session_id

        def answered(answer: Answer) -> None:
            self.complete_answer(lambda ending: self._answered(turn, message_entry, answer, ending))

        self.send(Request("session/prompt", self._params(message_entry), answered))

    def _begin(self, turn: _Turn) -> None:
        turn.move_to(TurnState.RUNNING)
        # One Stop covers the agent's whole queue.
        if self.stopping_since is not None:
            turn.move_to(TurnState.STOPPING)
        self.activity.finish_prose()
        turn.row = self.transcript.begin_turn()
        for message_entry in turn.message_entries:
            turn.opener, message_entry.turn = message_entry, turn.row.number
            self.outbox.mark(message_entry, Delivery.SENT)
            # A message that waited goes back next to the answer that it is about to get.
            if self.activity.last_position > message_entry.position:
                self.transcript.move_to_end(message_entry)
        self.emit(events.TurnBegan(turn.row.number))

    def _steer(self) -> None:
        steering = self._steering = _Steering(self.outbox.pop(), self.transcript.now())
        self.outbox.mark(steering.message_entry, Delivery.SENT)
        params = self.leg.steering.params(self._params(steering.message_entry))
        self.send(Request(self.leg.steering.method, params, lambda answer: self._steered(steering, answer)))

    def _steered(self, steering: _Steering, answer: Answer) -> None:
        if steering is not self._steering:
            return
        self._steering = None
        if answer.code == METHOD_NOT_FOUND or self.leg.steering.needs_prompt(answer.result):
            if steering.overtaken:
                self.outbox.mark(steering.message_entry, Delivery.UNSENT, _STOPPED_FIRST)
            else:
                self.outbox.put_back(steering.message_entry)
                self._steering_declined = bool(self._turns)
                self.end_unprompted()
        elif answer.error is not None:
            self.outbox.mark(steering.message_entry, Delivery.UNSENT, answer.reason)
        elif self.leg.steering.has_failed(answer.result):
            self.outbox.mark(
                steering.message_entry, Delivery.UNCERTAIN, "The agent says that steering failed."
            )
        elif self._turns:
            self._turns[0].steered[steering.message_entry] = self._delivery_at_stop(steering.message_entry)
            self.outbox.mark(steering.message_entry, Delivery.QUEUED, "Steers the next step")
        else:
            self.outbox.mark(steering.message_entry, Delivery.DELIVERED)
        self.deliver()

    def _delivery_at_stop(self, message_entry: MessageEntry) -> Delivery:
        """Steering waits for a running tool, and Stop drops it unless it has been taken up."""
        if not self.leg.steering.waits_for_tools:
            return Delivery.UNCERTAIN
        waited = self._turns[0].steered.get(message_entry) is Delivery.UNSENT
        if waited or self.activity.tools.any_running_before(message_entry.position):
            return Delivery.UNSENT
        return (
            Delivery.DELIVERED if self.activity.last_position > message_entry.position else Delivery.UNCERTAIN
        )

    @property
    def _doubt(self) -> str:
        if self.leg.steering.waits_for_tools:
            return "Stop came at the same moment."
        return "The agent accepted it, but Stop may have come before the model had it."

    def _settle_steered(self, turn: _Turn, stopped: bool) -> None:
        for message_entry, fate in turn.steered.items():
            if stopped and fate is not Delivery.DELIVERED:
                note = _STOPPED_FIRST if fate is Delivery.UNSENT else self._doubt
                self.outbox.mark(message_entry, fate, note)
            else:
                self.outbox.mark(message_entry, Delivery.DELIVERED, "Steered the turn")
        turn.steered.clear()

    def _answered(self, turn: _Turn, message_entry: MessageEntry, answer: Answer, ending: Ending) -> None:
        if turn.state is TurnState.ENDED:
            return
        turn.message_entries.remove(message_entry)
        # A command may not reach the model, and the last message is then an earlier turn's.
        if ending != Ending() and not self._is_command(message_entry):
            turn.ending = ending
        if excuse := self.leg.excuse(answer.reason) if answer.error is not None else "":
            answer = Answer()
        failed, stop_reason = answer.error is not None, text_at(answer.result, "stopReason")
        began = turn.state is not TurnState.QUEUED
        if turn.ending.dropped_message:
            self.outbox.mark(message_entry, Delivery.UNSENT, "It does not fit in the model's context.")
        elif failed and not turn.spoke and not TurnFailure(self.leg, self.status, answer).keeps_message:
            self.outbox.mark(
                message_entry, Delivery.UNSENT, "The agent refused it." if began else answer.reason
            )
        elif stop_reason == "cancelled" and not began:
            self.outbox.mark(message_entry, Delivery.UNSENT, _STOPPED_FIRST)
        else:
            self.outbox.mark(message_entry, Delivery.DELIVERED)
        if not began:
            turn.move_to(TurnState.ENDED)
            self._turns.remove(turn)
        elif turn.message_entries:
            return
        elif turn.state is TurnState.STOPPING or stop_reason == "cancelled":
            self._settle_steered(turn, stopped=stop_reason != "end_turn")
            if stop_reason != "cancelled":
                self._cancel_spent_at = self.transcript.now() + _TRAILING_SECONDS
            self._end("cancelled", notices.STOPPED)
        elif failed or turn.model_error:
            self._fail(turn, answer)
        elif excuse:
            self._end("end_turn", Notice(excuse))
        else:
            self._finish(turn, message_entry, "max_tokens" if turn.ending.is_cut_off else stop_reason)

    def _finish(self, turn: _Turn, last: MessageEntry, stop_reason: str) -> None:
        is_command = self._is_command(last) or (not self.leg.escape_slash and last.body.text.startswith("/"))
        if not is_command:
            self.status.overflowed_at = 0
        if turn.spoke and last is not turn.opener and self.activity.last_position < last.position:
            self._end(stop_reason, notices.unanswered(self.leg.name))
        else:
            self._end(
                stop_reason,
                notices.turn_ended(self.leg.name, stop_reason, turn.spoke, last.body.text, is_command),
            )

    def _fail(self, turn: _Turn, answer: Answer) -> None:
        self.activity.discard_echo_of(answer.reason)
        failure, opener = (
            TurnFailure(self.leg, self.status, answer, turn.model_error, turn.ending),
            turn.opener,
        )
        if (
            failure.is_context_full
            and opener
            and not (turn.ending.dropped_message or self._is_command(opener))
        ):
            self.status.overflowed_at = self.status.overflowed_at or opener.id
        is_unanswered = opener and self.activity.last_position <= opener.position
        notice = failure.notice(self.login, retries=opener.id if opener and is_unanswered else 0)
        notice = failure.with_reset(notice, self.transcript.now())
        # A message that is in the agent's queue, or the outbox, goes on at once.
        if notice.resets_at and not (self._turns[1:] or self.outbox):
            self._offer_to_carry_on(notice, opener)
        # A new process reads a login made since, and resumes a session that this one lost.
        if notice.needs_login or answer.code in (AUTHENTICATION_REQUIRED, NOT_FOUND) or failure.has_died:
            self.spent = True
            if not self.status.remembers and not (opener and opener.body.delivery is Delivery.DELIVERED):
                self.status.session_id = ""
        self._end("failed", notice)

    def _offer_to_carry_on(self, notice: Notice, opener: MessageEntry | None) -> None:
        is_lost = opener and (opener.body.delivery is Delivery.UNSENT or self._is_command(opener))
        # A turn that the agent began by itself must not undo what the user has chosen.
        earlier = self.status.limit_stop or LimitStop(
            self.transcript.last_position, 0, resend=opener.id if opener and is_lost else 0
        )
        self.status.limit_stop = replace(earlier, resets_at=notice.resets_at)

    def _end(self, outcome: str, notice: Notice | None) -> None:
        turn = self._turns.pop(0)
        turn.move_to(TurnState.ENDED)
        self._settle_steered(turn, stopped=outcome == "cancelled")
        self.questions.withdraw_all()
        self.activity.end_prose(outcome)
        self.activity.settle()
        if turn.row:
            self.transcript.end_turn(turn.row, outcome)
        self._steering_declined = False
        self._last_stopped = self.transcript.now() if outcome == "cancelled" else -math.inf
        made_way = self._is_making_way
        if notice and not ((self._turns or made_way) and notice is notices.STOPPED):
            self.transcript.notify(notice)
        self.emit(events.TurnEnded(outcome, self.transcript.reserve()))
        if self._turns:
            self._begin(self._turns[0])
        else:
            self.stopping_since, self._is_making_way = None, False
        self.deliver()
        self.on_end(Outcome.FINISHED if made_way else _OUTCOMES.get(outcome) or _outcome_of(notice))


def _outcome_of(notice: Notice | None) -> Outcome:
    return Outcome.INCOMPLETE if notice and notice.severity != "info" else Outcome.FINISHED
