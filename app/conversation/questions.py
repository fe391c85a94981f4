"""The agent's permission requests: each is an entry, and is answered exactly once."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from tripod.app.agent.calls import Outgoing, Reply, RequestId
from tripod.app.conversation.activity import Activity
from tripod.app.conversation.entries import Choice, Question
from tripod.app.conversation.refusal import Refusal
from tripod.app.conversation.transcript import Entry, Transcript
from tripod.legs.leg import Leg
from tripod.legs.tools import ToolCall
from tripod.legs.wire import Json, object_at, objects_at, text_at

_KINDS = ("allow_once", "allow_always", "reject_once", "reject_always")


@dataclass(frozen=True)
class _Asked:
    request_id: RequestId
    about: Json
    entry: Entry[Question]


class Questions:
    def __init__(
        self, leg: Leg, transcript: Transcript, activity: Activity, send: Callable[[Outgoing], None]
    ) -> None:
        self._leg = leg
        self._transcript = transcript
        self._activity = activity
        self._send = send
        self._open: dict[int, _Asked] = {}

    def __bool__(self) -> bool:
        return bool(self._open)

    def ask(self, request_id: RequestId, params: Json) -> None:
        about = object_at(params, "toolCall")
        choices = (
            Choice(text_at(option, "optionId"), text_at(option, "name"), text_at(option, "kind"))
            for option in objects_at(params, "options")
        )
        question = Question(self._call(about), tuple(sorted(choices, key=_rank)))
        self._activity.finish_prose()
        entry = self._transcript.add("question", question, open=True, source_id=text_at(about, "toolCallId"))
        self._open[entry.id] = _Asked(request_id, about, entry)

    def tool_changed(self, tool_id: str) -> None:
        """A request can come before the update that says what the call will do."""
        for asked in self._open.values():
            if asked.entry.source_id == tool_id:
                question = replace(asked.entry.body, call=self._call(asked.about))
                self._transcript.change(asked.entry, question, open=True)

    def answer(self, entry_id: int, choice_id: str) -> None:
        if not (asked := self._open.get(entry_id)):
            raise Refusal("That question is no longer open.")
        question = asked.entry.body
        chosen = next((choice for choice in question.choices if choice.id == choice_id), None)
        if not chosen:
            raise Refusal("That is not one of the agent's options.")
        del self._open[entry_id]
        self._transcript.change(asked.entry, replace(question, chosen=chosen), open=False)
        self._send(Reply(asked.request_id, {"outcome": {"outcome": "selected", "optionId": chosen.id}}))

    def withdraw(self, request_id: object) -> None:
        for asked in list(self._open.values()):
            if asked.request_id == request_id:
                del self._open[asked.entry.id]
                self._transcript.close(asked.entry)
                self._send(Reply(asked.request_id, {"outcome": {"outcome": "cancelled"}}))

    def withdraw_all(self) -> None:
        for asked in list(self._open.values()):
            self.withdraw(asked.request_id)

    def _call(self, about: Json) -> ToolCall:
        return self._leg.read_tool(self._activity.known_call(text_at(about, "toolCallId")), about)


def _rank(choice: Choice) -> int:
    return _KINDS.index(choice.kind) if choice.kind in _KINDS else len(_KINDS)
