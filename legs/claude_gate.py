"""Claude Code's gate: a hook, which runs before its own rules and for its subagents too."""

import json
import shlex
import sys
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from tripod.legs.gate import Gate, Notes, replacing, writing
from tripod.legs.leg import File, Launch
from tripod.legs.wire import Json

_HOOK = Path(__file__).resolve().with_name("claude_hook.py")
# A hook that times out lets the call through. This is near the longest that a JavaScript timer can be.
_PATIENCE_SECONDS = 24 * 86400
_HARMLESS = (
    "Read Glob Grep LSP WebFetch WebSearch ToolSearch ListMcpResourcesTool ReadMcpResourceTool "
    "Agent Task TaskOutput TaskStop TaskCreate TaskGet TaskList TaskUpdate TodoWrite "
    "AskUserQuestion EnterPlanMode ExitPlanMode"
)
HOLDING_MODES = ("plan", "dontAsk")
_REPLACING = replacing("file_path", "old_string", "new_string", "replace_all")


def _notes(environment: Mapping[str, str]) -> tuple[Notes, ...]:
    own = environment.get("CLAUDE_CONFIG_DIR") or f"{environment.get('HOME', '')}/.claude"
    return (
        Notes(own, r"(plans|agent-memory|projects/[^/]+/memory)/.+\.md"),
        # In the sandbox, its folder is among those of its launch.
        Notes("/", r".*/running/\w+/agent/plans/[^/]+\.md"),
        Notes("", r"\.claude/(plans|agent-memory|agent-memory-local)/.+\.md"),
    )


GATE = Gate(
    harmless=frozenset(_HARMLESS.split()),
    commands=frozenset(("Bash", "PowerShell", "Monitor")),
    edits={
        "Write": writing("file_path"),
        "Edit": _REPLACING,
        "MultiEdit": _REPLACING,
        "NotebookEdit": writing("notebook_path", "new_source"),
    },
    notes=_notes,
)


def files(setting: Launch) -> tuple[File, ...]:
    if not setting.door:
        return ()
    door = asdict(setting.door) | ({"holding_modes": HOLDING_MODES} if setting.sandboxed else {})
    return (File(setting.scratch / "door.json", json.dumps(door)),)


def settings(setting: Launch) -> Json:
    # A deny or an ask of the user's comes before any allow.
    allowed = [GATE.mcp_tool_name.format(*pair) for pair in setting.own_tools]
    own_tools: Json = {"permissions": {"allow": allowed}} if allowed else {}
    if not setting.door:
        return own_tools
    command = shlex.join((sys.executable, "-IS", str(_HOOK), str(files(setting)[0].path)))
    # Any other failing status would let the call through.
    hook = {"type": "command", "command": f"{command} || exit 2", "timeout": _PATIENCE_SECONDS}
    hooks: Json = {event: [{"hooks": [hook]}] for event in ("SessionStart", "PreToolUse")}
    if not setting.sandboxed:
        return own_tools | {"hooks": hooks}
    after = [{"matcher": "Bash", "hooks": [{"type": "command", "command": command}]}]
    hooks |= {"PostToolUse": after, "PostToolUseFailure": after}
    # Its own sandbox cannot start inside Tripod's.
    return own_tools | {"hooks": hooks, "sandbox": {"enabled": False}}
