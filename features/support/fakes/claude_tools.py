"""How claude-agent-acp reports a tool call."""

import re

from features.support.fakes.tool import diff_content, permission_options, text_content

# The tool's name, its kind, and the title that it has until its input is known.
TOOLS = {
    "run": ("Bash", "execute", "Terminal"),
    "read": ("Read", "read", "Read File"),
    "write": ("Write", "edit", "Preparing file…"),
    "edit": ("Edit", "edit", "Edit"),
}
FAILURES = {
    "missing": "File does not exist. Note: your current working directory is {cwd}.",
    "unmatched": "<tool_use_error>String to replace not found in file.\nString: {old}</tool_use_error>",
    "rejected": "User refused permission to run tool",
    "withdrawn": "Tool permission request failed: Error: Tool use aborted",
    "unanswered": "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it"
    " was a file edit, the new_string was NOT written to the file). STOP what you are doing and wait for the"
    " user to tell you how to proceed.",
    "aborted": "The user or the app stopped this command. It may be half done. Run it again only if the user"
    " asks for it or says to continue.\n[Command was aborted before completion]",
}
NO_NEED_TO_READ = "(file state is current in your context — no need to Read it back)"
ALLOW = ("allow-once", "Yes", "allow_once")
ALLOW_EDITS = ("allow-with-updates", "Yes, allow all edits during this session", "allow_always")
REJECT = ("reject", "No", "reject_once")


class ClaudeTools:
    def announce_tool(self, tool):
        self._open_call(tool)
        self._amend(tool, **_details(tool, tool.path))

    def permission_request(self, tool):
        name, kind, _ = TOOLS[tool.action]
        call = {"toolCallId": tool.id, "name": name, "status": "pending", "kind": kind}
        if tool.action == "run":
            call["content"] = _terminal(tool)
        if touched := re.fullmatch(r"touch (\S+)", tool.command):
            call["locations"] = [{"path": f"{tool.cwd}/{touched[1]}"}]
        options = (ALLOW, REJECT) if tool.action == "run" else (ALLOW, ALLOW_EDITS, REJECT)
        return {"toolCall": call | _details(tool, tool.full_path), "options": permission_options(*options)}

    def end_tool(self, tool):
        if not tool.failure and not tool.exit_code:
            self._amend(tool, {"toolResponse": _response(tool)}, **_applied_diff(tool))
        return self._close_call(tool)

    def replay_tool(self, tool):
        self._open_call(tool, **_details(tool, tool.path))
        self._close_call(tool)

    def _open_call(self, tool, **details):
        name, kind, title = TOOLS[tool.action]
        meta = {"claudeCode": {"toolName": name}}
        shown = {"content": [], "locations": []}
        if tool.action == "run":
            meta["terminal_info"] = {"terminal_id": tool.id}
            shown = {"content": _terminal(tool)}
        fields = {"name": name, "rawInput": {}, "status": "pending", "title": title, "kind": kind}
        self.update("tool_call", toolCallId=tool.id, _meta=meta, **fields | shown | details)

    def _close_call(self, tool):
        text = _result(tool)
        status = "failed" if tool.failure or tool.exit_code else "completed"
        if tool.action == "run":
            output = {"terminal_output": {"terminal_id": tool.id, "data": text}}
            self.update("tool_call_update", toolCallId=tool.id, _meta=output)
            ending = {
                "terminal_id": tool.id,
                "exit_code": None if tool.failure else tool.exit_code,
                "signal": None,
            }
            self._amend(tool, beside={"terminal_exit": ending}, status=status)
        elif tool.failure or tool.action == "read":
            self._amend(tool, status=status, rawOutput=text, content=text_content(f"```\n{text}\n```"))
        else:
            self._amend(tool, status=status, rawOutput=text)
        return text

    def _amend(self, tool, own=None, beside=None, **fields):
        meta = {"claudeCode": {"toolName": TOOLS[tool.action][0], **(own or {})}, **(beside or {})}
        self.update("tool_call_update", toolCallId=tool.id, _meta=meta, **fields)


def _terminal(tool):
    return [{"type": "terminal", "terminalId": tool.id}]


def _details(tool, path):
    if tool.action == "run":
        return {"rawInput": {"command": tool.command, "description": tool.command}, "title": tool.command}
    title = f"{TOOLS[tool.action][0]} {tool.path}"
    if tool.action == "read":
        return {"rawInput": {"file_path": path}, "title": title, "locations": [{"path": path, "line": 1}]}
    if tool.action == "write":
        arguments, old = {"file_path": path, "content": tool.new}, None
    else:
        arguments = {"replace_all": False, "file_path": path, "old_string": tool.old, "new_string": tool.new}
        old = tool.old
    content = diff_content(path, old, tool.new)
    return {"rawInput": arguments, "title": title, "content": content, "locations": [{"path": path}]}


def _hunks(tool):
    hunks = []
    for line in tool.patch if tool.action != "read" and tool.before is not None else ():
        if header := re.match(r"@@ -(\d+),?(\d*) \+(\d+),?(\d*)", line):
            numbers = (int(number or 1) for number in header.groups())
            hunks.append(
                dict(zip(("oldStart", "oldLines", "newStart", "newLines"), numbers, strict=True), lines=[])
            )
        else:
            hunks[-1]["lines"].append(line)
    return hunks


def _applied_diff(tool):
    def side(hunk, absent):
        return "\n".join(line[1:] for line in hunk["lines"] if line[0] != absent)

    hunks = _hunks(tool)
    content = [diff_content(tool.path, side(hunk, "+"), side(hunk, "-"))[0] for hunk in hunks]
    locations = [{"path": tool.path, "line": hunk["newStart"]} for hunk in hunks]
    return {"content": content, "locations": locations} if hunks else {}


def _response(tool):
    if tool.action == "run":
        return {"stdout": tool.output.rstrip("\n"), "stderr": "", "interrupted": False, "isImage": False}
    if tool.action == "read":
        return {"type": "text", "file": {"filePath": tool.path, "content": tool.output, "startLine": 1}}
    change = {"filePath": tool.path, "structuredPatch": _hunks(tool), "originalFile": tool.before}
    if tool.action == "edit":
        return change | {"oldString": tool.old, "newString": tool.new}
    return change | {"type": "create" if tool.before is None else "update", "content": tool.new}


def _result(tool):
    if tool.failure:
        return FAILURES[tool.failure].format(cwd=tool.cwd, old=tool.old)
    if tool.action == "run":
        return ((f"Exit code {tool.exit_code}\n" if tool.exit_code else "") + tool.output).rstrip("\n")
    if tool.action == "read":
        return "\n".join(f"{number}\t{line}" for number, line in enumerate(tool.output.splitlines(), 1))
    if tool.before is None:
        return f"File created successfully at: {tool.path} {NO_NEED_TO_READ}"
    return f"The file {tool.path} has been updated successfully. {NO_NEED_TO_READ}"
