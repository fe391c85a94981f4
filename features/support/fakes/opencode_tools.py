"""How opencode reports a tool call."""

from features.support.fakes.tool import diff_content, permission_options, text_content

TOOLS = {
    "run": ("bash", "execute"),
    "read": ("read", "read"),
    "write": ("write", "edit"),
    "edit": ("edit", "edit"),
}
REJECTED = "The user rejected permission to use this specific tool call."
ERRORS = {
    "missing": "File not found: {path}",
    "unmatched": "Could not find oldString in the file. It must match exactly, including whitespace,"
    " indentation, and line endings.",
    "rejected": REJECTED,
    "withdrawn": REJECTED,
    "unanswered": "Tool execution aborted",
}
ABORTED = "\n\n<shell_metadata>\nUser aborted the command\n</shell_metadata>"
OPTIONS = permission_options(
    ("once", "Allow once", "allow_once"),
    ("always", "Always allow", "allow_always"),
    ("reject", "Reject", "reject_once"),
)


class OpencodeTools:
    def announce_tool(self, tool):
        name, kind = TOOLS[tool.action]
        known = {"locations": [], "rawInput": {}}
        if tool.action == "run":
            known = {"locations": [{"path": tool.cwd}], "rawInput": {"cwd": tool.cwd}}
        self.update("tool_call", toolCallId=tool.id, title=name, kind=kind, status="pending", **known)
        self._amend(tool, "in_progress", **_details(tool))

    def permission_request(self, tool):
        call = {"toolCallId": tool.id, "kind": TOOLS[tool.action][1], "status": "pending"}
        if tool.action == "run":
            call |= {"title": tool.command, "locations": [], "rawInput": {"command": tool.command}}
        else:
            call |= {
                "title": tool.full_path,
                "locations": [{"path": tool.full_path}],
                "rawInput": {"filepath": tool.full_path, "diff": _patch(tool)},
                "content": diff_content(tool.full_path, tool.before, tool.after),
            }
        return {"toolCall": call, "options": OPTIONS}

    def tool_started(self, tool):
        if tool.action in ("run", "edit"):
            self._amend(tool, "in_progress", **_details(tool))

    def end_tool(self, tool):
        if tool.action == "run" and tool.output:
            self._amend(tool, "in_progress", **_details(tool), content=text_content(tool.output))
        return self._close_call(tool)

    def replay_tool(self, tool):
        self.update("tool_call", toolCallId=tool.id, status="pending", **_details(tool))
        self._close_call(tool)

    def _close_call(self, tool):
        if tool.failure in ERRORS:
            error = ERRORS[tool.failure].format(path=tool.full_path)
            self._amend(
                tool, "failed", **_details(tool), content=text_content(error), rawOutput={"error": error}
            )
            return error
        text, metadata = _result(tool)
        content = text_content(text) + (
            diff_content(tool.path, tool.old, tool.new) if tool.action == "edit" else []
        )
        raw = {"output": text, "metadata": metadata | {"truncated": False}}
        self._amend(tool, "completed", title=tool.command or tool.path, content=content, rawOutput=raw)
        return text

    def _amend(self, tool, status, **fields):
        self.update("tool_call_update", toolCallId=tool.id, status=status, **fields)


def _details(tool):
    name, kind = TOOLS[tool.action]
    if tool.action == "run":
        arguments = {"command": tool.command, "cwd": tool.cwd}
    else:
        more = {"write": {"content": tool.new}, "edit": {"oldString": tool.old, "newString": tool.new}}
        arguments = {"filePath": tool.path} | more.get(tool.action, {})
    locations = [{"path": tool.path or tool.cwd}]
    return {"kind": kind, "title": tool.command or name, "locations": locations, "rawInput": arguments}


def _patch(tool):
    path = tool.full_path
    return "\n".join([f"Index: {path}", "=" * 67, f"--- {path}", f"+++ {path}", *tool.patch, ""])


def _result(tool):
    if tool.action == "run":
        text = (tool.output or "(no output)") + (ABORTED if tool.failure else "")
        return text, {"output": text, "exit": None if tool.failure else tool.exit_code}
    if tool.action == "read":
        text = tool.output.rstrip("\n")
        return text, {"preview": text, "display": {"type": "file", "text": text, "lineStart": 1}}
    if tool.action == "write":
        return "Wrote file successfully.", {"filepath": tool.full_path, "exists": tool.before is not None}
    return "Edit applied successfully.", {"diff": _patch(tool)}
