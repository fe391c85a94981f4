"""pi, through pi-acp."""

import json
import re
from dataclasses import replace
from pathlib import Path

from tripod.legs import offline, pi_extension, pi_history, pi_sandbox, pi_trust, pi_usage
from tripod.legs.leg import Adapter, Extension, File, Lack, Launch, LaunchPlan, Leg, MidTurn, ScriptedSetup
from tripod.legs.tools import ToolCall, read_image, read_terminal_meta, read_tool_call
from tripod.legs.wire import Json, objects_at, text_at, value_at

_LINE_GUARD = Path(__file__).resolve().with_name("pi_lines.cjs")
_INTERLUDES = (
    r"Starting queued message\. \(\d+ remaining\)",
    r"Cleared queued prompts\.",
    r"Retry finished, resuming\.",
    r"Pi (input|editor) UI request is not supported in ACP yet; cancelling it\.",
    r"Context nearing limit, running automatic compaction\.\.\.",
    r"Automatic compaction finished; context was summarized to continue the session\.",
)
_TERMINAL_COMMANDS = (
    "bug clone copy fork hotkeys import login logout mcp model new quit reload resume scoped-models settings "
    "share thinking tree trust"
)
_EXCUSES = {
    "pi compact failed: Nothing to compact": "This conversation is too short to compact.",
    "pi compact failed: Already compacted": "This conversation has been compacted already.",
}
_WINDOW_LINES, _WINDOW_BYTES = 1999, 49_000
_ANCHOR_LENGTH = 200
# The extension adds what the sandbox refused after this.
_FROM_TRIPOD = "\n[From Tripod] "
_REAL_EXIT_CODE = re.compile(r"Command exited with code (\d+)\Z")


def _launch(setting: Launch) -> LaunchPlan:
    files = pi_extension.files(setting) if setting.extended else ()
    extension = ("-e", str(files[0].path)) if files else ()
    plan = setting.plan_with_adapter("PI_ACP_PI_COMMAND", *extension, *pi_trust.arguments(setting))
    plan = replace(plan, files=(*plan.files, *files))
    node, *script = plan.command
    return replace(plan, command=(node, "--require", str(_LINE_GUARD), *script)) if script else plan


def _scripted(model_address: str, home: Path) -> ScriptedSetup:
    provider = {
        "baseUrl": model_address,
        "api": "anthropic-messages",
        "apiKey": "dummy",
        "models": [
            {
                "id": "large",
                "reasoning": True,
                "input": ["text", "image"],
                "contextWindow": 200_000,
                "cost": {"input": 3, "output": 15, "cacheRead": 0, "cacheWrite": 0},
            },
            {"id": "small", "contextWindow": 100_000},
        ],
    }
    folder = home / ".pi" / "agent"
    return ScriptedSetup(
        offline.PI_VARIABLES,
        (
            File(folder / "models.json", json.dumps({"providers": {"scripted": provider}})),
            File(folder / "settings.json", '{"defaultProvider": "scripted", "defaultModel": "large"}'),
        ),
    )


def _read_tool(known: ToolCall, update: Json) -> ToolCall:
    call = read_terminal_meta(read_tool_call(known, update), update)
    if call.kind != "execute":
        images = tuple(filter(None, map(read_image, objects_at(update, "rawOutput", "content"))))
        return replace(call, images=images or call.images)
    if _is_window(window := text_at(update, "_meta", "terminal_output", "data")):
        call = replace(call, output=_joined(known.output, window))
    # The adapter reports every failure as 1; the output's last line has the real code.
    ended = value_at(update, "_meta", "terminal_exit") and call.status == "failed"
    real_code = _REAL_EXIT_CODE.search(call.output.rsplit(_FROM_TRIPOD, 1)[0][-40:]) if ended else None
    # A replay has lost the command, and gives the tool's name in its place.
    command = "" if call.title == "bash" else call.title
    return replace(call, command=command, exit_code=int(real_code[1]) if real_code else call.exit_code)


def _is_window(data: str) -> bool:
    """Past pi's limit on output, each update is its whole tail again and not just what is new."""
    return data.count("\n") >= _WINDOW_LINES or len(data.encode()) >= _WINDOW_BYTES


def _joined(output: str, window: str) -> str:
    anchor = output[-_ANCHOR_LENGTH:].rstrip("\n")
    overlap = window.rfind(anchor) + len(anchor) if anchor and anchor in window else 0
    if overlap and output.rstrip("\n").endswith(window[:overlap]):
        return output.rstrip("\n") + window[overlap:]
    return f"{output}\n[pi left out output here]\n{window}" if output else window


PI = Leg(
    id="pi",
    name="pi",
    mark="pi",
    summary="A minimal agent for any provider",
    binary="pi",
    homepage="https://pi.dev",
    package="@earendil-works/pi-coding-agent",
    # With an earlier one, the adapter never ends a turn.
    oldest_version="0.81",
    adapter=Adapter("pi-acp", "pi-acp", "TRIPOD_ADAPTER_PI"),
    launch=_launch,
    login_arguments=(),
    login_hint="Then type /login.",
    login_check=("--offline", "--no-extensions", "--list-models"),
    is_logged_in=lambda output: False if "No models" in output else "provider" in output or None,
    server_login=pi_extension.server_login,
    scripted=_scripted,
    extension=Extension(
        supplies=(
            Lack("Permission requests", "Without Tripod's extension, pi cannot ask first or be guarded."),
            Lack("Error reports", "Without Tripod's extension, a failed request looks like an empty answer."),
            Lack("Exact templates", "Without Tripod's extension, the adapter fills in only $1 and $@."),
            Lack("Cost figure", "Without Tripod's extension, pi reports context use only."),
            Lack("Added servers", "Without Tripod's extension, pi has only its own MCP servers."),
        ),
        holds_gate=True,
        unescapes=True,
    ),
    survey=pi_trust.survey,
    gate=pi_extension.GATE,
    own_approvals={"": "Edits and runs without asking"},
    own_files=(".pi",),
    own_folder_variables=("PI_CODING_AGENT_DIR",),
    settings_folders=(".pi",),
    own_paths=pi_sandbox.own_paths,
    sandbox_needs=pi_sandbox.needs,
    reports_every_tool=True,
    takes_servers=False,
    report_source=lambda setting: pi_extension.journal(setting) if setting.extended else None,
    read_report=pi_extension.read_journal,
    model_error=pi_extension.model_error,
    retry_in=pi_usage.retry_in,
    end_of_retries="Retry finished, resuming.",
    usage_report_in=pi_usage.report_in,
    reports_cost=True,
    ending_in=pi_extension.ending_in,
    abilities_source=lambda setting: pi_extension.journal(setting) if setting.extended else None,
    read_abilities=pi_extension.read_abilities,
    asked_about=pi_extension.asked_about,
    detaches_helpers=True,
    mid_turn=MidTurn.QUEUES,
    prologue=lambda answer: text_at(answer, "_meta", "piAcp", "startupInfo"),
    queue_interlude=re.compile(r"Queued message \(position \d+\)\."),
    interludes=re.compile("|".join(_INTERLUDES)),
    notice_severity=lambda update: text_at(update, "_meta", "piAcp", "notify", "level"),
    read_tool=_read_tool,
    # An extension's command is not listed, and its prompt is never answered.
    risky_command=re.compile(r"/[^\s/]+(\s|$)"),
    escape_slash=lambda text: [{"type": "text", "text": f" {text}"}],
    terminal_commands=frozenset(_TERMINAL_COMMANDS.split()),
    mention_file=lambda path: path,
    excuse=lambda reason: next((said for error, said in _EXCUSES.items() if error in reason), ""),
    resume_arguments=("--session",),
    replays_whole_messages=True,
    history=pi_history.HISTORY,
    lacks=(
        Lack("Steering", "A message sent during a turn waits in pi's queue."),
        Lack("Plans, subagents or questions", "pi has no such tools."),
    ),
)
