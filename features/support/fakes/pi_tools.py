"""How pi-acp reports a tool call."""

from features.support.fakes.tool import diff_content, text_content

KINDS = {"run": "execute", "read": "read", "write": "edit", "edit": "edit"}
FAILURES = {
    "missing": "ENOENT: no such file or directory, access '{full_path}'",
    "unmatched": "Could not find the exact text in {path}. The old text must match exactly including all"
    " whitespace and newlines.",
    "aborted": "Command aborted",
}


class PiTools:
    def announce_tool(self, tool):
        if tool.action == "run":
            self._open_terminal(tool, tool.command, "pending")
            self._amend(tool, title=tool.command, kind="execute", status="in_progress")
            self._amend(tool, status="in_progress", _meta={})
            return
        place = {"path": tool.full_path}
        fields = {
            "toolCallId": tool.id,
            "title": tool.action,
            "kind": KINDS[tool.action],
            "status": "pending",
        }
        self.update("tool_call", **fields, locations=[place], rawInput=_arguments(tool))
        if tool.action == "edit" and not tool.failure:
            place["line"] = tool.before.partition(tool.old)[0].count("\n") + 1
        self._amend(tool, status="in_progress", locations=[place], rawInput=_arguments(tool))

    def end_tool(self, tool):
        text = _result(tool)
        if tool.action == "run":
            if tool.output:
                self._amend(tool, status="in_progress", _meta=_printed(tool, tool.output))
            self._close_terminal(tool, text.removeprefix(tool.output))
        elif tool.failure or tool.action == "read":
            self._close_with_text(tool)
        else:
            self._amend(tool, status="completed", content=diff_content(tool.path, tool.before, tool.after))
        return text

    def replay_tool(self, tool):
        if tool.action == "run":
            self._open_terminal(tool, "bash", "completed")
            self._close_terminal(tool, _result(tool))
        else:
            self.update(
                "tool_call",
                toolCallId=tool.id,
                title=tool.action,
                kind=KINDS[tool.action],
                status="completed",
            )
            self._close_with_text(tool)

    def _open_terminal(self, tool, title, status):
        content = [{"type": "terminal", "terminalId": tool.id}]
        meta = {"terminal_info": {"terminal_id": tool.id, "cwd": tool.cwd}}
        self.update(
            "tool_call",
            toolCallId=tool.id,
            title=title,
            kind="execute",
            status=status,
            content=content,
            _meta=meta,
        )

    def _close_terminal(self, tool, unsent):
        failed = bool(tool.failure or tool.exit_code)
        ending = {"terminal_exit": {"terminal_id": tool.id, "exit_code": int(failed), "signal": None}}
        meta = (_printed(tool, unsent) if unsent else {}) | ending
        self._amend(tool, status="failed" if failed else "completed", _meta=meta)

    def _close_with_text(self, tool):
        text = _result(tool)
        raw = {"content": [{"type": "text", "text": text}]}
        self._amend(
            tool, status="failed" if tool.failure else "completed", content=text_content(text), rawOutput=raw
        )

    def _amend(self, tool, **fields):
        self.update("tool_call_update", toolCallId=tool.id, **fields)


def _printed(tool, text):
    return {"terminal_output": {"terminal_id": tool.id, "data": text}}


def _arguments(tool):
    more = {"write": {"content": tool.new}, "edit": {"edits": [{"oldText": tool.old, "newText": tool.new}]}}
    return {"path": tool.path} | more.get(tool.action, {})


def _result(tool):
    if tool.failure:
        return FAILURES[tool.failure].format(path=tool.path, full_path=tool.full_path)
    if tool.exit_code:
        return f"{tool.output}\n\nCommand exited with code {tool.exit_code}"
    return f"Successfully wrote to {tool.path}" if KINDS[tool.action] == "edit" else tool.output
