"""Reads what codex-acp sends, with what codex_relay.py adds to it."""

import json
import re
from dataclasses import replace
from urllib.parse import unquote

from tripod.legs.mcp import Attached, Finding, Report, login_needed
from tripod.legs.patches import changes_from_patch
from tripod.legs.tools import (
    Change,
    ToolCall,
    describe_content,
    read_image,
    read_terminal_meta,
    read_tool_call,
    unplaced,
)
from tripod.legs.wire import Json, object_at, object_in, objects_at, text_at, value_at

# The relay puts the first before a model's error. The second clears a terminal, and all the output follows.
ERROR_PREFIX, REDRAW = "API Error: ", "\x1bc\x1b[3J"
_SERVER_FAILURE = re.compile(r"mcp_startup\.(.+)\.[\w-]+")
_SERVER_STATES = {"ready": Attached.YES, "failed": Attached.NO}
_NEEDS_LOGIN, _LOGIN_EXPIRED = "codex mcp login", "reauthenticationRequired"
# Who passed a server's error on, and the names of Rust's types in it.
_SERVER_NOISE = re.compile(
    r"\[codex-acp[^]]*\] |MCP (server|client for) `[^`]*` failed to start: "
    r"|MCP startup failed: | Transport \[\S+\] error"
)


def read_tool(known: ToolCall, update: Json) -> ToolCall:
    call = read_terminal_meta(read_tool_call(known, update), update)
    if (streamed := text_at(update, "_meta", "terminal_output", "data")).startswith(REDRAW):
        call = replace(call, output=streamed.removeprefix(REDRAW))
    if diffs := [item for item in objects_at(update, "content") if item.get("type") == "diff"]:
        call = replace(call, changes=tuple(change for diff in diffs for change in _changes(diff)))
    if value_at(update, "_meta", "is_mcp_tool_call") or known.name.startswith("mcp__"):
        call = _as_mcp_call(call, update)
    return replace(
        call,
        name=call.name if known.name or call.name.startswith("mcp__") else _name(call),
        output=text_at(update, "rawOutput") or call.output,
        delegates=call.delegates or value_at(update, "_meta", "jetbrains", "air", "subagent") is True,
    )


def _name(call: ToolCall) -> str:
    return {"execute": "Shell", "edit": "Edit", "read": "Read", "search": "Search"}.get(call.kind, call.name)


def _changes(diff: Json) -> tuple[Change, ...]:
    path, kind = text_at(diff, "path"), text_at(diff, "_meta", "kind")
    hunks = changes_from_patch(path, text_at(diff, "_meta", "jetbrains", "air", "diffPatch", "text"))
    if kind == "add" and hunks:
        return (Change(path, None, hunks[0].new),)
    fragment = Change(path, text_at(diff, "oldText") or None, text_at(diff, "newText"))
    return hunks or (unplaced(fragment) if kind == "update" else fragment,)


def _as_mcp_call(call: ToolCall, update: Json) -> ToolCall:
    """The adapter reports it as a command, with the server and the tool among its arguments."""
    if asked := object_at(update, "rawInput"):
        name = f"mcp__{text_at(asked, 'server')}__{text_at(asked, 'tool')}"
        arguments = json.dumps(object_at(asked, "arguments"), indent=2, ensure_ascii=False)
        call = replace(call, name=name, title=name, arguments=arguments)
    blocks = objects_at(update, "rawOutput", "result", "content")
    said = "\n".join(describe_content(block) for block in blocks if not read_image(block))
    return replace(
        call,
        kind="other",
        output=said or text_at(update, "rawOutput", "error", "message") or call.output,
        images=tuple(filter(None, map(read_image, blocks))) or call.images,
    )


def model_error(update: Json) -> str:
    """All that the model itself says has an id."""
    text = text_at(update, "content", "text")
    return text.strip() if text.startswith(ERROR_PREFIX) and "messageId" not in update else ""


def ends_step(update: Json) -> bool:
    status = object_at(update, "_meta", "codex", "threadStatus")
    return status.get("type") == "idle" or "tookMessage" in status


def findings_in(method: str, params: Json) -> tuple[Finding, ...]:
    """The adapter reports a server that did not start as a call that failed."""
    update = object_at(params, "update")
    if not (failed := _SERVER_FAILURE.fullmatch(text_at(update, "toolCallId"))):
        return ()
    return (
        Finding(
            unquote(failed[1]), Attached.NO, _SERVER_NOISE.sub("", read_tool_call(ToolCall(), update).output)
        ),
    )


def read_journal(lines: str) -> Report:
    return Report(
        tuple(
            login_needed(text_at(server, "name"))
            if _NEEDS_LOGIN in text_at(server, "error") or server.get("failureReason") == _LOGIN_EXPIRED
            else Finding(text_at(server, "name"), state, _SERVER_NOISE.sub("", text_at(server, "error")))
            for server in map(object_in, lines.split("\n"))
            if (state := _SERVER_STATES.get(text_at(server, "status")))
        )
    )
