"""Turns what the agent says and does into entries."""

from dataclasses import dataclass, replace

from tripod.app.conversation.entries import Kind, Plan, Prose, Step, Tool
from tripod.app.conversation.transcript import Entry, Transcript
from tripod.legs.leg import Leg
from tripod.legs.tools import RUNNING, ToolCall
from tripod.legs.wire import Json, objects_at, text_at

_OUTPUT_HEAD, _OUTPUT_TAIL = 1500, 2500
# Enough to place the late updates of background commands, without keeping every output in memory.
_CALLS_REMEMBERED = 100


@dataclass
class _Call:
    entry: Entry[Tool]
    whole: ToolCall


class Activity:
    def __init__(self, leg: Leg, transcript: Transcript) -> None:
        self._leg = leg
        self._transcript = transcript
        self._prose: Entry[Prose] | None = None
        self._leading_space = ""
        self._calls: dict[str, _Call] = {}
        self._plan: Entry[Plan] | None = None
        self.last_position = 0

    def say(self, kind: Kind, text: str, message_id: str) -> None:
        prose = self._prose
        if not prose or prose.kind != kind or (message_id and prose.source_id not in ("", message_id)):
            # Blank text opens no entry, and does not break the one that is open.
            if not text.strip():
                self._leading_space += text
                return
            text, self._leading_space = self._leading_space + text, ""
            self.finish_prose()
            prose = self._prose = self._transcript.add(kind, Prose(), open=True, source_id=message_id)
            self.last_position = prose.position
        if text:
            self._transcript.extend(prose, text)

    def knows_call(self, id: str) -> bool:
        return id in self._calls

    def known_call(self, id: str) -> ToolCall:
        return self._calls[id].whole if id in self._calls else ToolCall()

    def runs_tool_before(self, position: int) -> bool:
        return any(call.entry.open and call.entry.position < position for call in self._calls.values())

    def use_tool(self, update: Json) -> None:
        id = text_at(update, "toolCallId")
        call = self._calls.get(id)
        # Some agents number their calls afresh in each turn.
        reused = (
            call and update.get("sessionUpdate") == "tool_call" and call.entry.turn != self._transcript.turn
        )
        if not call or reused:
            call = self._begin_call(id)
        call.whole = self._leg.read_tool(call.whole, update)
        self._show(call, running=call.entry.open and call.whole.status in RUNNING)

    def plan(self, update: Json) -> None:
        steps = (
            Step(text_at(step, "content"), text_at(step, "status")) for step in objects_at(update, "entries")
        )
        plan = Plan(tuple(steps))
        if self._plan:
            self._transcript.change(self._plan, plan, open=False)
        elif plan.steps:
            self.finish_prose()
            self._plan = self._transcript.add("plan", plan)

    def finish_prose(self) -> None:
        if self._prose:
            self._transcript.finish(self._prose)
            self._prose = None

    def settle(self) -> None:
        """The turn is over: nothing is still being said, and no tool is still running."""
        self.finish_prose()
        self._leading_space, self._plan = "", None
        for call in self._calls.values():
            if call.entry.open:
                self._show(call, running=False)
        self._calls = dict(list(self._calls.items())[-_CALLS_REMEMBERED:])

    def forget_calls(self) -> None:
        self._calls.clear()

    def _begin_call(self, id: str) -> _Call:
        self.finish_prose()
        tool = Tool(ToolCall(), started=self._transcript.now())
        entry = self._transcript.add("tool", tool, open=True, source_id=id)
        self.last_position = entry.position
        self._calls.pop(id, None)
        call = self._calls[id] = _Call(entry, tool.call)
        return call

    def _show(self, call: _Call, running: bool) -> None:
        output, shown = call.whole.output, call.entry.body
        trimmed = len(output) > _OUTPUT_HEAD + _OUTPUT_TAIL
        preview = replace(call.whole, output=_two_ends(output)) if trimmed else call.whole
        ended = None if running else shown.ended or self._transcript.now()
        tool = Tool(preview, shown.started, ended, trimmed)
        self._transcript.change(
            call.entry, tool, open=running, bulk=output if trimmed and not running else ""
        )


def _two_ends(output: str) -> str:
    head, tail = output[:_OUTPUT_HEAD], output[-_OUTPUT_TAIL:]
    return f"{head.rpartition(chr(10))[0] or head}\n⋯\n{tail.partition(chr(10))[2] or tail}"
