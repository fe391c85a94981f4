"""opencode, which speaks ACP itself."""

import json
import re
from dataclasses import replace
from pathlib import Path

from tripod.legs import (
    offline,
    opencode_api,
    opencode_gate,
    opencode_history,
    opencode_mcp,
    opencode_sandbox,
    opencode_trust,
    opencode_usage,
)
from tripod.legs.leg import Command, File, Lack, Launch, LaunchPlan, Leg, MidTurn, ScriptedSetup
from tripod.legs.patches import changes_from_patch
from tripod.legs.tools import Change, ToolCall, read_steps, read_tool_call
from tripod.legs.wire import Json, integer_at, object_at, objects_at, text_at, value_at

_TERMINAL_COMMANDS = (
    "agents clear connect continue copy debug diff editor exit export fork help mcp mcps model models move "
    "new quit redo rename resume sessions share skills status summarize themes thinking timeline undo "
    "unshare variants"
)
# It takes a message for a command by its first character that is not white space, in any block.
_HIDDEN_FROM_MODEL: Json = {"type": "text", "text": "\u2060", "annotations": {"audience": ["user"]}}


def _launch(setting: Launch) -> LaunchPlan:
    # `opencode acp` also listens on an HTTP port, which gives out API keys unless it has a password.
    plan = LaunchPlan((*setting.programs.agent_command, "acp"), opencode_mcp.port_lock(setting))
    return opencode_trust.with_trust(opencode_gate.with_plugin(plan, setting), setting)


def _scripted(model_address: str, home: Path) -> ScriptedSetup:
    large = {
        "name": "Large",
        "reasoning": True,
        "attachment": True,
        "modalities": {"input": ["text", "image"], "output": ["text"]},
        "limit": {"context": 200_000, "output": 32_000},
        "cost": {"input": 3, "output": 15},
    }
    provider = {
        "npm": "@ai-sdk/anthropic",
        "name": "Scripted",
        "options": {"baseURL": f"{model_address}/v1", "apiKey": "dummy"},
        "models": {"large": large, "small": {"name": "Small", "limit": {"context": 100_000, "output": 8000}}},
    }
    settings = {
        "model": "scripted/large",
        "small_model": "scripted/large",
        "provider": {"scripted": provider},
        **offline.OPENCODE_SETTINGS,
    }
    return ScriptedSetup(
        offline.OPENCODE_VARIABLES,
        (File(home / ".config" / "opencode" / "opencode.json", json.dumps(settings)),),
    )


def _read_tool(known: ToolCall, update: Json) -> ToolCall:
    call = read_tool_call(known, update)
    arguments = object_at(update, "rawInput")
    result = object_at(update, "rawOutput", "metadata")
    if "exit" in result:
        # A command that failed is still reported as completed, and so is one that was killed.
        exit_code = integer_at(result, "exit")
        return replace(call, exit_code=exit_code, status=call.status if exit_code == 0 else "failed")
    if call.name == "todowrite":
        return replace(call, plan=read_steps(objects_at(arguments, "todos")) or call.plan or ())
    if call.kind == "read" and value_at(result, "display", "lineStart") == 1 and not result.get("truncated"):
        return replace(call, file_text=text_at(result, "display", "text") + "\n")
    if call.kind == "edit":
        return replace(call, changes=_changes(call, arguments, result))
    return replace(call, delegates=call.name == "task")


def _changes(call: ToolCall, arguments: Json, result: Json) -> tuple[Change, ...]:
    """An edit's diff is only the replaced fragment, and a write has none."""
    if len(call.changes) == 1 and (patch := text_at(result, "diff")):
        return changes_from_patch(call.changes[0].path, patch) or call.changes
    if not call.changes and "content" in arguments:
        return (Change(text_at(arguments, "filePath"), None, text_at(arguments, "content")),)
    if result.get("exists"):
        return tuple(replace(change, overwrites=change.old is None) for change in call.changes)
    return call.changes


OPENCODE = Leg(
    id="opencode",
    name="opencode",
    mark="opencode",
    summary="The open source coding agent",
    binary="opencode",
    homepage="https://opencode.ai",
    package="opencode-ai",
    launch=_launch,
    login_arguments=("auth", "login"),
    scripted=_scripted,
    report_source=opencode_mcp.status_page,
    read_report=opencode_mcp.read_status_page,
    server_login=opencode_mcp.server_login,
    survey=opencode_trust.survey,
    gate=opencode_gate.GATE,
    own_approvals={
        "": "Edits and runs unasked, unless its config says otherwise",
        "plan": "Runs commands unasked",
    },
    careful_modes=("plan",),
    own_files=(".opencode", "opencode.json", "opencode.jsonc", ".config/opencode"),
    own_folder_variables=("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"),
    settings_folders=(".opencode",),
    own_paths=opencode_sandbox.own_paths,
    sandbox_needs=opencode_sandbox.needs,
    reports_every_tool=True,
    advisory_requests=("fs/write_text_file",),
    mid_turn=MidTurn.JOINS,
    keeps_failed_messages=True,
    retry_source=opencode_usage.status_page,
    read_retry=opencode_usage.read_retry,
    reports_cost=True,
    stored_cost=opencode_usage.STORED_COST,
    silent_subagent_hint=(
        "Its subagents cannot ask for permission over ACP, and wait for ever if they need it. "
        "If this one seems stuck, press Stop and ask opencode to do the work itself."
    ),
    read_tool=_read_tool,
    option_notes={("mode", "plan"): "Plan mode blocks the edit tools, but still runs commands."},
    unlisted_commands=(Command("compact", "Summarise the conversation to free context"),),
    risky_command=re.compile(r"\s*/"),
    escape_slash=lambda text: [_HIDDEN_FROM_MODEL, {"type": "text", "text": text}],
    terminal_commands=frozenset(_TERMINAL_COMMANDS.split()),
    # It asks before it reads these, but not when they are linked.
    links_mention=lambda path: not Path(path).name.startswith(".env"),
    ending_source=opencode_api.last_message_page,
    read_ending=opencode_api.read_last_message,
    abilities_source=opencode_api.providers_page,
    read_abilities=opencode_api.read_providers,
    resume_arguments=("--session",),
    history=opencode_history.HISTORY,
    fork_page=opencode_api.fork_page,
    list_cap=100,
    blank_title=re.compile(r"New session - \d{4}-\S+"),
    lacks=(
        Lack("View into subagents", "Their calls are not reported, and one that needs permission hangs."),
        Lack("Questions", "Its question tool does not work over ACP."),
    ),
)
