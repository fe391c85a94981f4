"""Tool calls as entries: nested under the subagent that made them, and folded when they only look."""

import json
from collections import Counter
from dataclasses import dataclass, field, replace

from tripod.app.conversation.core.seen_files import SeenFiles
from tripod.app.conversation.core.transcript import Entry, Transcript
from tripod.app.conversation.model.entries import Run, Tool
from tripod.app.conversation.model.forms import Form
from tripod.app.text import two_ends
from tripod.legs.leg import Leg
from tripod.legs.tools import RUNNING, ToolCall
from tripod.legs.wire import Json, text_at

_OUTPUT_HEAD, _OUTPUT_TAIL = 1500, 2500
# Enough to place the late updates of background commands, without keeping every output in memory.
_CALLS_REMEMBERED = 100
# A page loads and drops a run as a whole.
_LONGEST_RUN = 30
_ONLY_LOOKS = ("read", "search")


@dataclass(eq=False)
class _Call:
    whole: ToolCall
    turn: int
    # None for a call that is shown as the plan.
    entry: Entry[Tool] | None = None
    run: "_Run | None" = None
    # The call as it stood when Stop came.
    at_stop: ToolCall | None = None
    form: Form | None = None

    @property
    def shown(self) -> ToolCall:
        """Agents report a call that Stop ended as a failure, in words that are meant for their model."""
        if not self.at_stop or self.whole.status == "completed":
            return self.whole
        return replace(self.whole, status=self.at_stop.status, output=self.at_stop.output, exit_code=None)

    @property
    def is_only_a_question(self) -> bool:
        """A call that asks something on its way to other work does not have the question as an argument."""
        if not self.form or self.run:
            return False
        asked = filter(None, (self.form.message, *(field.description for field in self.form.fields)))
        return any(json.dumps(text, ensure_ascii=False) in self.whole.arguments for text in asked)


@dataclass
class _Run:
    entry: Entry[Run]
    calls: list[_Call] = field(default_factory=list)


class ToolCalls:
    def __init__(self, leg: Leg, transcript: Transcript, project: str) -> None:
        self.leg = leg
        self._transcript = transcript
        self._seen = SeenFiles(project)
        self._calls: dict[str, _Call] = {}
        # The latest run under each parent.
        self._runs: dict[int, _Run] = {}
        self._stopping = False

    def knows(self, id: str) -> bool:
        return id in self._calls

    def known(self, id: str) -> ToolCall:
        return self._calls[id].whole if id in self._calls else ToolCall()

    def entry_of(self, id: str) -> Entry[Tool] | None:
        return self._calls[id].entry if id in self._calls else None

    def output_so_far(self, entry_id: int) -> str | None:
        return next((call.whole.output for call, entry in self._running() if entry.id == entry_id), None)

    @property
    def is_delegating(self) -> bool:
        return any(call.whole.delegates for call, _ in self._running())

    def any_running_before(self, position: int) -> bool:
        return any(entry.position < position for _, entry in self._running())

    def handle(self, update: Json) -> tuple[ToolCall, bool]:
        """Gives the call with the update applied, and whether it is new."""
        id, turn = text_at(update, "toolCallId"), self._transcript.turn
        call = self._calls.get(id)
        # Some agents number their calls afresh in each turn.
        is_new = not call or (update.get("sessionUpdate") == "tool_call" and call.turn != turn)
        if is_new or not call:
            self._calls.pop(id, None)
            call = self._calls[id] = _Call(ToolCall(), turn, at_stop=ToolCall() if self._stopping else None)
        before, call.whole = call.whole, self.leg.read_tool(call.whole, update)
        if call.whole.status == "completed" and before.status != "completed":
            call.whole = self._seen.complete(call.whole)
        if is_new and call.whole.plan is None:
            self._add(id, call)
        if call.entry:
            if call.whole.images != before.images:
                self._transcript.keep_images(call.entry, call.whole.images)
            self._show(
                call, call.entry, call.entry.open and (call.whole.status in RUNNING or call.whole.detached)
            )
        return call.whole, is_new

    def asks(self, id: str, form: Form) -> None:
        if (call := self._calls.get(id)) and call.entry:
            call.form = form
            self._show(call, call.entry, call.entry.open)

    def stop(self) -> None:
        self._stopping = True
        for call, _ in self._running():
            call.at_stop = call.whole

    def settle(self) -> None:
        self._stopping = False
        for call, entry in self._running():
            self._show(call, entry, running=False)
        self._calls = dict(list(self._calls.items())[-_CALLS_REMEMBERED:])
        self._runs.clear()

    def forget(self) -> None:
        self._calls.clear()
        self._seen.forget()

    def _running(self) -> list[tuple[_Call, Entry[Tool]]]:
        return [(call, call.entry) for call in self._calls.values() if call.entry and call.entry.open]

    def _add(self, id: str, call: _Call) -> None:
        subagent = self.entry_of(call.whole.parent) if call.whole.parent else None
        parent = subagent.id if subagent else 0
        if call.whole.kind in _ONLY_LOOKS:
            run = self._runs.get(parent)
            if (
                not run
                or self._transcript.last_under.get(parent) != run.entry.id
                or len(run.calls) >= _LONGEST_RUN
            ):
                run = self._runs[parent] = _Run(self._transcript.add("run", Run(), parent=parent))
            run.calls.append(call)
            call.run, parent = run, run.entry.id
        tool = Tool(ToolCall(), started=self._transcript.now())
        call.entry = self._transcript.add("tool", tool, open=True, source_id=id, parent=parent)

    def _show(self, call: _Call, entry: Entry[Tool], running: bool) -> None:
        entry.removed = entry.removed or call.is_only_a_question
        show_call(self._transcript, entry, call.shown, running=running, whole_output=call.whole.output)
        if run := call.run:
            reads = Counter(member.whole.kind for member in run.calls)["read"]
            failed = Counter(member.shown.status for member in run.calls)["failed"]
            summary = Run(reads, len(run.calls) - reads, failed)
            busy = any(member.entry and member.entry.open for member in run.calls)
            if (summary, busy) != (run.entry.body, run.entry.open):
                self._transcript.change(run.entry, summary, open=busy)


def show_call(
    transcript: Transcript, entry: Entry[Tool], call: ToolCall, *, running: bool, whole_output: str = ""
) -> None:
    """The entry holds a preview; what is large is stored beside it."""
    preview = two_ends(call.output, _OUTPUT_HEAD, _OUTPUT_TAIL)
    whole_output = whole_output or call.output
    trimmed = preview != whole_output
    tool = replace(
        entry.body,
        call=replace(call, output=preview, images=(), file_text=None),
        ended=None if running else entry.body.ended or transcript.now(),
        trimmed=trimmed,
        images=len(call.images),
    )
    transcript.change(entry, tool, open=running, bulk=whole_output if trimmed and not running else "")
