"""Codex's gate: a hook, which speaks as Claude Code's do and so shares their script."""

import hashlib
import json
import shlex
import sys
from dataclasses import asdict
from pathlib import Path

from tripod.legs.gate import Gate
from tripod.legs.leg import File, Launch
from tripod.legs.patches import changes_from_apply_patch
from tripod.legs.wire import Json, text_at

_HOOK = Path(__file__).resolve().with_name("claude_hook.py")
# A hook that times out lets the call through.
_PATIENCE_SECONDS = 24 * 86400
# So does one that fails, unless it exits with 2 and gives a reason.
_OR_REFUSE = '"$@" || { echo "The hook that asks Tripod failed, so the call was not made." >&2; exit 2; }'
_HARMLESS = (
    "view_image update_plan request_user_input request_user_input_async send_message_to_user_async "
    "tool_search wait sleep clocksleep clockcurr_time webrun get_goal create_goal update_goal "
    "list_mcp_resources list_mcp_resource_templates read_mcp_resource"
)
# A subagent's own calls come to the gate. A hook gets a tool's name with its namespace in front.
_DELEGATING = (
    "spawn_agent send_input send_message followup_task wait_agent resume_agent close_agent interrupt_agent "
    "list_agents"
)
_NAMESPACES = ("", "collaboration", "multi_agent_v1")

GATE = Gate(
    harmless=frozenset(
        (*_HARMLESS.split(), *(space + name for space in _NAMESPACES for name in _DELEGATING.split()))
    ),
    commands=frozenset(("Bash",)),
    edits={"apply_patch": lambda arguments: changes_from_apply_patch(text_at(arguments, "command"))},
)


def key_of(event: str) -> str:
    """Codex's name for the first hook of an event on its command line."""
    return f"/<session-flags>/config.toml:{event}:0:0"


def files(setting: Launch) -> tuple[File, ...]:
    return (File(setting.scratch / "door.json", json.dumps(asdict(setting.door))),) if setting.door else ()


def overrides(setting: Launch) -> Json:
    if not setting.door:
        return {}
    words = (
        "/bin/sh",
        "-c",
        _OR_REFUSE,
        "sh",
        sys.executable,
        "-IS",
        str(_HOOK),
        str(files(setting)[0].path),
    )
    hook = {"type": "command", "command": shlex.join(words), "timeout": _PATIENCE_SECONDS, "async": False}
    before, after = {"hooks": [hook]}, {"matcher": "Bash", "hooks": [hook]}
    settings: Json = {"hooks.PreToolUse": [before], "hooks.state": _trusted("pre_tool_use", before)}
    if setting.sandboxed:
        settings["hooks.PostToolUse"] = [after]
        settings["hooks.state"] |= _trusted("post_tool_use", after)
    return settings


def features(setting: Launch) -> Json:
    """No hook sees what it types into a terminal, so one allowed shell would let it run anything."""
    return {"unified_exec_tty": False} if setting.door and not setting.sandboxed else {}


def _trusted(event: str, group: Json) -> Json:
    """Codex runs a hook only if it is given the hash of its definition."""
    text = json.dumps(
        group | {"event_name": event}, sort_keys=True, separators=(",", ":"), ensure_ascii=False
    )
    digest = hashlib.sha256(text.encode()).hexdigest()
    return {key_of(event): {"enabled": True, "trusted_hash": f"sha256:{digest}"}}
