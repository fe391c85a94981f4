"""Claude Code, through claude-agent-acp."""

import json
import re
from dataclasses import replace
from pathlib import Path

from tripod.legs import (
    claude_gate,
    claude_history,
    claude_mcp,
    claude_sandbox,
    claude_trust,
    claude_usage,
    claude_wakeups,
    offline,
)
from tripod.legs.leg import Adapter, Command, File, Lack, Launch, LaunchPlan, Leg, MidTurn, ScriptedSetup
from tripod.legs.patches import change_from_hunk
from tripod.legs.tools import Change, ToolCall, read_terminal_meta, read_tool_call, unplaced
from tripod.legs.wire import Json, integer_at, object_at, object_in, objects_at, text_at, value_at

_API_ERROR = re.compile(
    "API Error: |Failed to authenticate|Invalid API key|Please run /login · |You.ve hit your "
)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_WHOLLY_FENCED = re.compile(r"(`{3,})\w*\n(.*)\n\1", re.DOTALL)


def _launch(setting: Launch) -> LaunchPlan:
    # Without its to-do tools, which are off for some models, it sends no plan.
    plan = claude_trust.with_trust(setting.plan_with_adapter("CLAUDE_CODE_EXECUTABLE"), setting)
    files = (*plan.files, *claude_gate.files(setting))
    return replace(plan, files=files, defaults={"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"})


def _scripted(model_address: str, home: Path) -> ScriptedSetup:
    return ScriptedSetup(
        {
            "ANTHROPIC_BASE_URL": model_address,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_TMPDIR": str(home),
            **offline.CLAUDE_VARIABLES,
        },
        (File(home / ".claude" / "settings.json", json.dumps(offline.CLAUDE_SETTINGS)),),
    )


def _read_tool(known: ToolCall, update: Json) -> ToolCall:
    call = read_terminal_meta(read_tool_call(known, update), update)
    meta = object_at(update, "_meta", "claudeCode")
    name = text_at(meta, "toolName") or call.name
    if call.output != known.output and (fenced := _WHOLLY_FENCED.fullmatch(call.output)):
        call = replace(call, output=fenced[2])
    if name == "compact":
        return replace(call, name="Compact", title="the conversation")
    changes = _applied_changes(object_at(meta, "toolResponse"))
    if not changes and call.changes != known.changes:
        # Until an edit is applied, its diff is only the replaced string.
        changes = tuple(map(unplaced, call.changes))
    return replace(
        call,
        name=name,
        changes=changes or call.changes,
        parent=text_at(meta, "parentToolUseId") or call.parent,
        delegates=name in ("Agent", "Task"),
        detached=call.detached or value_at(meta, "toolResponse", "isAsync") is True,
    )


def _applied_changes(response: Json) -> tuple[Change, ...]:
    return tuple(
        change_from_hunk(
            text_at(response, "filePath"),
            integer_at(hunk, "oldStart") or 1,
            integer_at(hunk, "newStart") or 1,
            (line for line in hunk.get("lines") or () if isinstance(line, str)),
        )
        for hunk in objects_at(response, "structuredPatch")
    )


def _model_error(update: Json) -> str:
    """Claude Code writes it as a message of its own, whose id is not the provider's."""
    text = text_at(update, "content", "text")
    return text if _API_ERROR.match(text) and _UUID.fullmatch(text_at(update, "messageId")) else ""


def _ends_step(update: Json) -> bool:
    return update.get("sessionUpdate") == "usage_update" and value_at(update, "cost") is not None


CLAUDE = Leg(
    id="claude",
    name="Claude Code",
    mark="claude",
    summary="Anthropic's coding agent",
    binary="claude",
    homepage="https://claude.com/product/claude-code",
    package="@anthropic-ai/claude-code",
    adapter=Adapter("@agentclientprotocol/claude-agent-acp", "claude-agent-acp", "TRIPOD_ADAPTER_CLAUDE"),
    launch=_launch,
    login_arguments=("auth", "login"),
    login_check=("auth", "status", "--json"),
    is_logged_in=lambda output: object_in(output).get("loggedIn"),
    scripted=_scripted,
    client_meta={"terminal_output": True},
    session_meta=claude_mcp.BARE_META,
    conversation_meta=lambda setting: claude_mcp.session_meta(setting, claude_gate.settings(setting)),
    server_login=claude_mcp.server_login,
    survey=claude_trust.survey,
    gate=claude_gate.GATE,
    own_approvals={
        "": "Asks before edits and commands, unless its rules allow them",
        "auto": "Edits unasked, and judges commands itself",
        "acceptEdits": "Edits without asking",
        "plan": "Plans before it edits",
        "dontAsk": "Refuses what its rules do not allow",
        "bypassPermissions": "Never asks",
    },
    careful_modes=("default", "plan", "dontAsk"),
    own_files=(".claude", ".claude.json", ".mcp.json"),
    own_folder_variables=("CLAUDE_CONFIG_DIR",),
    settings_folders=(".claude",),
    own_paths=claude_sandbox.own_paths,
    sandbox_needs=claude_sandbox.needs,
    holding_modes=claude_gate.HOLDING_MODES,
    offers_always_unless_ruled=True,
    may_have_rule=claude_sandbox.may_have_rule,
    reports_every_tool=True,
    report_source=claude_mcp.journal,
    read_report=claude_mcp.read_journal,
    findings_in=claude_mcp.findings_in,
    mid_turn=MidTurn.STEERS,
    running_model=lambda update: text_at(update, "_meta", "_claude/model"),
    retry_in=claude_usage.retry_in,
    limits_in=claude_usage.limits_in,
    reports_cost=True,
    stored_cost=claude_usage.STORED_COST,
    ends_step=_ends_step,
    model_error=_model_error,
    died=re.compile(r"The Claude Agent (process exited unexpectedly|session has ended)"),
    read_wakeups=claude_wakeups.read_wakeups,
    mention_file=lambda path: f'@"{path}"',
    read_tool=_read_tool,
    mode_after_choice=lambda name: "acceptEdits" if "allow all edits during" in name else "",
    unlisted_commands=tuple(
        Command(name, "Go on with an empty context") for name in ("clear", "reset", "new")
    ),
    resume_arguments=("--resume",),
    history=claude_history.HISTORY,
    fork_after=lambda message_id: {"jetbrains": {"air": {"fork": {"version": 1, "messageId": message_id}}}},
    lacks=(Lack("Live command output", "It arrives in one piece when the command ends."),),
)
