"""The user's own `!commands` as entries, and as reports for the agent."""

from collections.abc import Callable
from dataclasses import replace

from tripod.app.conversation.core.tool_calls import show_call
from tripod.app.conversation.core.transcript import Entry, Transcript
from tripod.app.conversation.model import events
from tripod.app.conversation.model.entries import Tool
from tripod.app.conversation.model.prompt_text import REPORT_OPENING
from tripod.app.conversation.model.status import ShellOutput, Status
from tripod.app.text import two_ends
from tripod.legs.tools import ToolCall

_REPORTED_HEAD, _REPORTED_TAIL = 5000, 15_000
_LONGEST_OUTPUT = 4_000_000


class ShellRuns:
    def __init__(self, transcript: Transcript, status: Status, emit: Callable[[events.Event], None]) -> None:
        self._transcript = transcript
        self._emit = emit
        self._status = status
        self._running: dict[int, tuple[Entry[Tool], ToolCall]] = {}

    def begin(self, message_id: str, command: str, title: str = "") -> int:
        """One with a title is Tripod's own, and the agent is told only of its latest failure."""
        call = ToolCall(kind="execute", status="in_progress", command=command, title=title)
        if title:
            self.forget_output(command)
        tool = Tool(call, self._transcript.now(), by_user=True)
        entry = self._transcript.add("tool", tool, open=True, source_id=message_id)
        self._running[entry.id] = (entry, call)
        self._status.shell_running = True
        return entry.id

    def started(self, id: int) -> None:
        entry, call = self._running[id]
        self._emit(events.CommandBegan(entry.source_id, call.command))

    def printed(self, id: int, text: str) -> None:
        entry, call = self._running[id]
        output = call.output + text
        if len(output) > _LONGEST_OUTPUT:
            output = two_ends(output, _LONGEST_OUTPUT // 4, _LONGEST_OUTPUT // 4)
        self._running[id] = (entry, call := replace(call, output=output))
        show_call(self._transcript, entry, call, running=True)

    def end(self, id: int, exit_code: int | None) -> ToolCall:
        """With no exit code, it was stopped."""
        entry, call = self._running.pop(id)
        if exit_code is not None:
            call = replace(call, exit_code=exit_code, status="failed" if exit_code else "completed")
        show_call(self._transcript, entry, call, running=False)
        self._emit(events.CommandEnded(entry.source_id, call))
        outcome = "I stopped it" if exit_code is None else f"it exited with status {exit_code}"
        if exit_code or not call.title:
            self._status.shell_output += (ShellOutput(call.command, _report(call, outcome)),)
        self._status.shell_running = bool(self._running)
        return call

    def forget_output(self, command: str) -> None:
        self._status.shell_output = tuple(one for one in self._status.shell_output if one.command != command)

    def running_reports(self) -> list[str]:
        return [_report(call, "it is still running") for _, call in self._running.values() if not call.title]

    def output_so_far(self, id: int) -> str | None:
        return self._running[id][1].output if id in self._running else None


def _report(call: ToolCall, outcome: str) -> str:
    output = two_ends(call.output, _REPORTED_HEAD, _REPORTED_TAIL).rstrip()
    return f"{REPORT_OPENING} in the project, and {outcome}:\n<shell>\n$ {call.command}\n{output}\n</shell>"
