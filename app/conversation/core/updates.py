"""Sorts each `session/update` into the agent's words, the adapter's words, tool calls and status."""

import json
import re
from collections import deque

from tripod.app.conversation.core.activity import Activity
from tripod.app.conversation.core.context_rows import UPDATE_KINDS, ContextRows
from tripod.app.conversation.core.questions import Questions
from tripod.app.conversation.core.transcript import Transcript
from tripod.app.conversation.core.turns import Turns
from tripod.app.conversation.core.usage import UsageTracker
from tripod.app.conversation.model import events
from tripod.app.conversation.model.entries import Interlude, Kind, Message, Notice, Severity
from tripod.app.conversation.model.prompt_text import ALL_OPENINGS
from tripod.app.conversation.model.status import Status, title_from
from tripod.app.conversation.model.transitions import Delivery
from tripod.legs.leg import Leg
from tripod.legs.tools import describe_content, read_image, read_steps
from tripod.legs.wire import Json, object_at, objects_at, text_at

_SEVERITIES: dict[str, Severity] = {"warning": "warning", "error": "error"}
_UNKNOWN_SHOWN = 2000
_NAME_OF_COPY = re.compile(r" \(fork( #\d+)?\)$")
_MESSAGES_REMEMBERED = 20


class Updates:
    def __init__(
        self,
        leg: Leg,
        transcript: Transcript,
        status: Status,
        activity: Activity,
        questions: Questions,
        context: ContextRows,
        usage: UsageTracker,
    ) -> None:
        self.leg = leg
        self._transcript = transcript
        self._status = status
        self._activity = activity
        self._questions = questions
        self._context = context
        self._usage = usage
        self.session_id = ""
        self.turns: Turns | None = None
        self.knows_commands = False
        self._prologue = ""
        self._replay: list[Json] | None = None
        self._said_by_user: deque[str] = deque(maxlen=_MESSAGES_REMEMBERED)
        self._unknown_kinds: set[tuple[int, str]] = set()

    def loading(self) -> list[Json]:
        """Gives the list that gathers what a load replays before it answers, in place of the transcript."""
        self._prologue, self._replay = "", []
        return self._replay

    def opened(self, session_id: str, prologue: str) -> None:
        self.session_id, self._prologue, self._replay = session_id, prologue, None

    def left_session(self) -> None:
        self.opened("", "")
        self.turns, self.knows_commands = None, False

    def user_said(self, text: str) -> None:
        self._said_by_user.append(text)

    def handle(self, update: Json) -> None:
        kind = text_at(update, "sessionUpdate")
        if self._status.apply_update(self.leg, update, in_session=self.turns is not None):
            if kind == "available_commands_update":
                self.knows_commands = True
                if self.turns:
                    self.turns.deliver()
            self._update_title(text_at(update, "title"))
        elif self._replay is not None:
            self._replay.append(update)
        else:
            self.handle_content(update)
        if self.turns and self.leg.ends_step and self.leg.ends_step(update):
            self.turns.step_ended()

    def handle_content(self, update: Json) -> None:
        match kind := text_at(update, "sessionUpdate"):
            case "agent_message_chunk":
                if not self._handle_adapter_text(update):
                    self._say("agent", update)
            case "agent_thought_chunk":
                self._say("thought", update)
            case "user_message_chunk":
                text = describe_content(object_at(update, "content"))
                if not any(text.strip() in said for said in self._said_by_user):
                    self._transcript.add("user", Message(text, Delivery.DELIVERED, "Added by the agent"))
            case "tool_call" | "tool_call_update":
                self._use_tool(text_at(update, "toolCallId"), update, is_announced=kind == "tool_call")
            case "plan":
                self._heard(may_begin_turn=False)
                self._activity.plan(read_steps(objects_at(update, "entries")))
            case "notice":
                severity = _SEVERITIES.get(text_at(update, "severity"), "info")
                hint = text_at(update, "description")
                self._transcript.notify(Notice(text_at(update, "title"), severity, hint=hint))
            case _ if kind in UPDATE_KINDS:
                session_id = self._status.session_id
                if self._context.handle(update):
                    if session_id != self._status.session_id:
                        self._usage.context_cleared()
                    self._heard(may_begin_turn=False)
            case _:
                self._report_unknown(kind, update)

    def _use_tool(self, id: str, update: Json, is_announced: bool) -> None:
        if is_announced or not self._activity.tools.knows(id):
            self._heard(may_begin_turn=is_announced)
        self._activity.use_tool(update)
        self._questions.tool_changed(id)
        if self.turns and (read := self.leg.read_wakeups):
            self._status.wakeups = read(self._status.wakeups, self._activity.tools.known(id), update)
        if self.turns:
            self.turns.emit(events.ToolChanged(id, self._activity.tools.known(id)))

    def _handle_adapter_text(self, update: Json) -> bool:
        leg, text = self.leg, text_at(update, "content", "text")
        if self._prologue and text == self._prologue:
            self._prologue = ""
        elif self.turns and (error := leg.model_error(update)):
            self.turns.model_failed(error)
        elif ending := leg.ending_in(update):
            if self.turns:
                self.turns.expect_ending(ending)
        elif severity := leg.notice_severity(update):
            self._transcript.notify(Notice(text, _SEVERITIES.get(severity, "info")))
        elif self._is_interlude(text):
            self._transcript.add("interlude", Interlude(text))
        else:
            return False
        return True

    def _is_interlude(self, text: str) -> bool:
        if self.leg.queue_interlude and self.leg.queue_interlude.fullmatch(text):
            return bool(self.turns and self.turns.match_queue_interlude())
        return bool(self.leg.interludes and self.leg.interludes.fullmatch(text))

    def _say(self, kind: Kind, update: Json) -> None:
        content = object_at(update, "content")
        text = describe_content(content)
        if text.strip():
            self._heard(may_begin_turn=True)
        if image := read_image(content):
            self._activity.show(image)
        else:
            self._activity.say(kind, text, text_at(update, "messageId"))

    def _heard(self, may_begin_turn: bool) -> None:
        self._usage.retries.model_answered()
        if self.turns:
            self.turns.heard(may_begin_turn)

    def _update_title(self, title: str) -> None:
        # An edit goes on in a copy of the session, which the agent names after the original.
        if _NAME_OF_COPY.search(title):
            return
        # An agent that has no title of its own sends the latest prompt, which would rename on every turn.
        opening = title_from(title).rstrip("….")
        echoes = any(title_from(said).startswith(opening) for said in self._said_by_user)
        if opening and not self._status.named and not echoes and not title.startswith(ALL_OPENINGS):
            self._status.title = title_from(title)

    def _report_unknown(self, kind: str, update: Json) -> None:
        if (self._transcript.turn, kind) not in self._unknown_kinds:
            self._unknown_kinds.add((self._transcript.turn, kind))
            text = f"{self.leg.name} sent an update that Tripod cannot show ({kind or 'no kind'})."
            self._transcript.notify(
                Notice(text, output=json.dumps(update, ensure_ascii=False)[:_UNKNOWN_SHOWN])
            )
