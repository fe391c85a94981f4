"""pi, through pi-acp."""

import json
import re
from dataclasses import replace
from pathlib import Path

from tripod.legs.leg import Adapter, File, Lack, Leg, MidTurn, ScriptedSetup
from tripod.legs.tools import ToolCall, read_terminal_meta, read_tool_call
from tripod.legs.wire import Json, text_at, value_at

_INTERLUDES = (
    r"Starting queued message\. \(\d+ remaining\)",
    r"Cleared queued prompts\.",
    r"Retrying( \(attempt \d+/\d+, waiting \d+s\))?\.\.\.",
    r"Retry finished, resuming\.",
    r"Pi (input|editor) UI request is not supported in ACP yet; cancelling it\.",
    r"Context nearing limit, running automatic compaction\.\.\.",
    r"Automatic compaction finished; context was summarized to continue the session\.",
)
_REAL_EXIT_CODE = re.compile(r"Command exited with code (\d+)\Z")


def _scripted(model_address: str, home: Path) -> ScriptedSetup:
    provider = {
        "baseUrl": model_address,
        "api": "anthropic-messages",
        "apiKey": "dummy",
        "models": [
            {"id": "large", "reasoning": True, "input": ["text", "image"], "contextWindow": 200_000},
            {"id": "small", "contextWindow": 100_000},
        ],
    }
    folder = home / ".pi" / "agent"
    return ScriptedSetup(
        # The adapter runs `npm view` for each new session, whatever PI_OFFLINE says.
        {"PI_OFFLINE": "1", "npm_config_offline": "true"},
        (
            File(folder / "models.json", json.dumps({"providers": {"scripted": provider}})),
            File(folder / "settings.json", '{"defaultProvider": "scripted", "defaultModel": "large"}'),
        ),
    )


def _read_tool(known: ToolCall, update: Json) -> ToolCall:
    call = read_terminal_meta(read_tool_call(known, update), update)
    if call.kind != "execute":
        return call
    # The adapter reports every failure as 1; the output's last line has the real code.
    ended = value_at(update, "_meta", "terminal_exit") and call.status == "failed"
    real_code = _REAL_EXIT_CODE.search(call.output[-40:]) if ended else None
    return replace(call, command=call.title, exit_code=int(real_code[1]) if real_code else call.exit_code)


PI = Leg(
    id="pi",
    name="pi",
    mark="pi",
    summary="A minimal agent for any provider",
    binary="pi",
    homepage="https://pi.dev",
    package="@earendil-works/pi-coding-agent",
    adapter=Adapter("pi-acp", "pi-acp", "TRIPOD_ADAPTER_PI"),
    launch=lambda setting: setting.plan_with_adapter("PI_ACP_PI_COMMAND"),
    login_arguments=(),
    login_hint="Then type /login.",
    scripted=_scripted,
    mid_turn=MidTurn.QUEUES,
    prologue=lambda answer: text_at(answer, "_meta", "piAcp", "startupInfo"),
    queue_interlude=re.compile(r"Queued message \(position \d+\)\."),
    interludes=re.compile("|".join(_INTERLUDES)),
    notice_severity=lambda update: text_at(update, "_meta", "piAcp", "notify", "level"),
    read_tool=_read_tool,
    # An extension's command is not listed, and its prompt is never answered.
    risky_command=re.compile(r"/[^\s/]+(\s|$)"),
    lacks=(
        Lack("Permission requests", "pi runs commands and edits files without asking."),
        Lack("Steering", "A message sent during a turn waits in pi's queue."),
        Lack("Model errors", "Its adapter drops them, so a failed request looks like an empty answer."),
        Lack("Plans, subagents or questions", "pi has no such tools."),
        Lack("Cost", "pi reports context use only."),
    ),
)
