"""Permission requests and forms: each is an entry, and is answered exactly once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from tripod.app.agent.actors import USER, Actor
from tripod.app.agent.jsonrpc import Outgoing, Reply, RequestId
from tripod.app.conversation.core import seen_files
from tripod.app.conversation.core.activity import Activity
from tripod.app.conversation.core.transcript import Entry, Transcript
from tripod.app.conversation.model import events, forms
from tripod.app.conversation.model.entries import FORM_CHOICES, Choice, Question
from tripod.app.conversation.model.errors import Refusal
from tripod.legs.leg import Leg
from tripod.legs.tools import ToolCall
from tripod.legs.wire import Json, object_at, objects_at, text_at

_PERMISSION, _ELICITATION = QUESTION_METHODS = ("session/request_permission", "elicitation/create")
_KINDS = ("allow_once", "allow_always", "reject_once", "reject_always")


@dataclass(frozen=True)
class _Asked:
    # None for a question of Tripod's own.
    request_id: RequestId | None
    call: Callable[[], ToolCall]
    entry: Entry[Question]
    # What the files that it would change hold now; None until one has been read, or if it cannot be.
    files: dict[str, str | None] = field(default_factory=dict)

    def for_event(self) -> events.QuestionEntry:
        return events.QuestionEntry(self.entry.id, self.entry.source_id, self.entry.body, self.entry.removed)


class Questions:
    def __init__(
        self,
        leg: Leg,
        transcript: Transcript,
        activity: Activity,
        send: Callable[[Outgoing], None],
        emit: Callable[[events.Event], None],
    ) -> None:
        self.leg = leg
        self._transcript = transcript
        self._activity = activity
        self._send = send
        self._emit = emit
        self._open: dict[int, _Asked] = {}

    def __bool__(self) -> bool:
        return bool(self._open)

    def ask(self, request_id: RequestId, method: str, params: Json) -> None:
        if method == _PERMISSION:
            about = self.leg.asked_about(object_at(params, "toolCall"))
            self._complete_call(about)
            choices = (
                Choice(text_at(option, "optionId"), text_at(option, "name"), text_at(option, "kind"))
                for option in objects_at(params, "options")
            )
            question = Question(self._call(about), tuple(sorted(choices, key=_rank)))
        elif params.get("mode", "form") == "form":
            about = {"toolCallId": text_at(params, "toolCallId")}
            question = Question(self._call(about), FORM_CHOICES, form=(form := forms.read_form(params)))
            self._activity.tools.asks(about["toolCallId"], form)
        else:
            self._send(Reply(request_id, {"action": "decline"}))
            return
        entry = self._add(question, text_at(about, "toolCallId"))
        self._open_up(_Asked(request_id, lambda: self._call(about), entry))

    def ask_own(self, question: Question, tool_id: str) -> int:
        entry = self._add(replace(question, by_tripod=True), tool_id)
        self._open_up(_Asked(None, lambda: question.call, entry))
        return entry.id

    def get(self, entry_id: int) -> Question | None:
        """None once it is closed."""
        return asked.entry.body if (asked := self._open.get(entry_id)) else None

    @property
    def refusable(self) -> int:
        """The entry of the first that holds up the agent itself and can be refused with a reason, or 0."""
        bodies = ((id, asked.entry.body) for id, asked in self._open.items())
        return next((id for id, body in bodies if body.refusal and not body.asker), 0)

    def set_call(self, entry_id: int, call: ToolCall) -> None:
        if asked := self._open.get(entry_id):
            self._open[entry_id] = asked = replace(asked, call=lambda: call)
            self._redraw(asked)

    def answer_unseen(self, entry_id: int, choice: Choice) -> None:
        if asked := self._open.get(entry_id):
            asked.entry.removed = True
            self.answer(entry_id, {"choice": choice.id})

    def close_as(self, entry_id: int, answered: Question, reply: Json) -> None:
        """With the answer that was given to a copy of it."""
        if asked := self._open.get(entry_id):
            question = replace(
                asked.entry.body, chosen=answered.chosen, form=answered.form, reason=answered.reason
            )
            self._close(asked, replace(question, answered_by=answered.answered_by), reply)

    def tool_changed(self, tool_id: str) -> None:
        """A request can come before the update that says what the call will do."""
        for asked in self._open.values():
            if asked.entry.source_id == tool_id:
                self._redraw(asked)

    def drain_files_to_read(self) -> list[str]:
        """A diff that is only a fragment, or that hides what it overwrites, is completed from the file."""
        wanted = []
        for asked in self._open.values():
            for change in filter(seen_files.is_partial, asked.entry.body.call.changes):
                if change.path not in asked.files:
                    asked.files[change.path] = None
                    wanted.append(change.path)
        return wanted

    def file_read(self, path: str, text: str) -> None:
        for asked in self._open.values():
            if path in asked.files:
                asked.files[path] = text
                self._redraw(asked)

    def answer(
        self, entry_id: int, typed: Mapping[str, str], actor: Actor = USER, reason: str = ""
    ) -> Choice:
        if not (asked := self._open.get(entry_id)):
            raise Refusal("That question is no longer open.")
        question = asked.entry.body
        chosen = next((choice for choice in question.choices if choice.id == typed.get("choice")), None)
        if not chosen:
            raise Refusal("That is not one of the agent's options.")
        form, reply = question.form, Json(action=chosen.id)
        if not form:
            reply = {"outcome": {"outcome": "selected", "optionId": chosen.id}}
        elif chosen.id == "accept":
            form, reply["content"] = forms.fill(form, typed)
        self._close(
            asked, replace(question, chosen=chosen, form=form, answered_by=actor, reason=reason), reply
        )
        return chosen

    def withdraw(self, request_id: object) -> None:
        for asked in list(self._open.values()):
            if request_id is not None and asked.request_id == request_id:
                self.withdraw_entry(asked.entry.id)

    def withdraw_entry(self, id: int) -> None:
        if asked := self._open.get(id):
            question = asked.entry.body
            reply: Json = {"action": "cancel"} if question.form else {"outcome": {"outcome": "cancelled"}}
            self._close(asked, question, reply)

    def withdraw_all(self) -> None:
        for id in list(self._open):
            self.withdraw_entry(id)

    def _add(self, question: Question, tool_id: str) -> Entry[Question]:
        parent = question.call.parent
        if subagent := self._activity.tools.entry_of(parent) if parent else None:
            question = replace(question, asker=subagent.body.call.title)
        else:
            self._activity.finish_prose()
        return self._transcript.add(
            "question", question, open=True, source_id=tool_id, parent=subagent.id if subagent else 0
        )

    def _open_up(self, asked: _Asked) -> None:
        self._open[asked.entry.id] = asked
        self._emit(events.QuestionOpened(asked.for_event()))

    def _close(self, asked: _Asked, question: Question, reply: Json) -> None:
        del self._open[asked.entry.id]
        self._transcript.change(asked.entry, question, open=False)
        if asked.request_id is not None:
            self._send(Reply(asked.request_id, reply))
        self._emit(events.QuestionClosed(asked.for_event(), reply))

    def _complete_call(self, about: Json) -> None:
        tools, id = self._activity.tools, text_at(about, "toolCallId")
        if self.leg.describes_call_when_asking and tools.knows(id) and not tools.known(id).arguments:
            # Its content is the agent's reason for asking, and not the call's output.
            tools.handle({key: about.get(key) for key in ("toolCallId", "title", "rawInput", "locations")})

    def _call(self, about: Json) -> ToolCall:
        return self.leg.read_tool(self._activity.tools.known(text_at(about, "toolCallId")), about)

    def _redraw(self, asked: _Asked) -> None:
        call = asked.call()
        changes = tuple(
            change if (text := asked.files.get(change.path)) is None else seen_files.against(change, text)
            for change in call.changes
        )
        # A form is left alone, since the user may be typing in it.
        if not asked.entry.body.form:
            self._transcript.change(
                asked.entry, replace(asked.entry.body, call=replace(call, changes=changes)), open=True
            )


def _rank(choice: Choice) -> int:
    return _KINDS.index(choice.kind) if choice.kind in _KINDS else len(_KINDS)
