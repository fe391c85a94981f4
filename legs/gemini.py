"""Gemini CLI, which speaks ACP itself."""

import json
import re
from dataclasses import replace
from pathlib import Path

from tripod.legs import gemini_extension, gemini_history, gemini_sandbox, gemini_trust, offline
from tripod.legs.fields.usage import Retry
from tripod.legs.history import text_block
from tripod.legs.leg import Extension, File, Lack, Launch, LaunchPlan, Leg, ScriptedSetup
from tripod.legs.tools import RUNNING, Step, ToolCall, read_terminal_meta, read_tool_call
from tripod.legs.wire import Json, object_at, objects_at, text_at

_TERMINAL_COMMANDS = (
    "agents auth bug chat clear commands compress copy directory docs editor exit hooks ide mcp model "
    "permissions plan policies privacy quit resume rewind settings shells skills stats theme tools vim"
)
_RETRY = re.compile(r"\[Retry (\d+)/(\d+)\] (.*)\. Retrying in (\d+)s\.\.\.", re.DOTALL)


def _launch(setting: Launch) -> LaunchPlan:
    # Otherwise a second Node only waits for the first.
    environment = {"GEMINI_CLI_NO_RELAUNCH": "true"}
    if method := text_at(setting.survey.settings, "loginMethod"):
        environment["GEMINI_CLI_AUTH_OVERRIDE"] = method
    plan = LaunchPlan((*setting.programs.agent_command, "--acp"), environment)
    return gemini_extension.with_extension(gemini_trust.with_trust(plan, setting), setting)


def _scripted(model_address: str, home: Path) -> ScriptedSetup:
    return ScriptedSetup(
        {"GOOGLE_GEMINI_BASE_URL": model_address, "GEMINI_API_KEY": "dummy"},
        (File(home / ".gemini" / "settings.json", json.dumps(offline.GEMINI_SETTINGS)),),
    )


def _read_tool(known: ToolCall, update: Json) -> ToolCall:
    call = read_terminal_meta(read_tool_call(known, update), update)
    added = object_at(update, "_meta", "tripod")
    call = replace(
        call, name=text_at(added, "name") or call.name, parent=text_at(added, "parent") or call.parent
    )
    if call.name == "write_todos":
        todos = objects_at(update, "rawInput", "todos")
        steps = tuple(Step(text_at(todo, "description"), text_at(todo, "status")) for todo in todos)
        return replace(call, plan=steps or call.plan or ())
    if call.name == "exit_plan_mode":
        call = replace(call, kind="switch_mode", title="Ready to carry out this plan?")
    # Until a call has run, its content only repeats its arguments.
    if update.get("status") in RUNNING:
        call = replace(call, output=known.output)
    if call.kind != "execute":
        return replace(call, delegates=call.name == "invoke_agent")
    # It reports a command that failed as completed.
    has_failed = added.get("failed") or (
        call.status == "completed" and (call.exit_code or known.status == "failed")
    )
    return replace(call, command=call.command or call.title, status="failed" if has_failed else call.status)


def _retry_in(method: str, params: Json) -> Retry | None:
    update = object_at(params, "update")
    said = _RETRY.fullmatch(text_at(update, "content", "text"))
    if not said or update.get("sessionUpdate") != "agent_thought_chunk":
        return None
    # It counts the first try too.
    return Retry(int(said[1]), int(said[2]) - 1, int(said[4]), error=said[3])


GEMINI = Leg(
    id="gemini",
    name="Gemini CLI",
    mark="gemini",
    summary="Google's coding agent",
    binary="gemini",
    homepage="https://geminicli.com",
    package="@google/gemini-cli",
    launch=_launch,
    login_arguments=(),
    login_hint="Choose how to sign in, or type /auth.",
    scripted=_scripted,
    extension=Extension(
        supplies=(
            Lack("Approvals by Tripod", "Without Tripod's extension, only its own questions stop a tool."),
            Lack("Live output or exit codes", "Without Tripod's extension, a failed command looks fine."),
            Lack("Plans or subagents' calls", "Without Tripod's extension, it does not report them."),
            Lack("Memory of a stopped turn", "Without Tripod's extension, Stop can make it forget the turn."),
            Lack("Server status", "Without Tripod's extension, it does not say whether one attached."),
        ),
        holds_gate=True,
    ),
    report_source=lambda setting: gemini_extension.journal(setting) if setting.extended else None,
    read_report=gemini_extension.read_journal,
    survey=gemini_trust.survey,
    gate=gemini_extension.GATE,
    own_approvals={
        "": "Asks before edits and commands, unless its rules allow them",
        "autoEdit": "Edits without asking",
        "plan": "Plans before it edits",
        "yolo": "Almost never asks",
    },
    careful_modes=("default", "plan"),
    own_files=(".gemini",),
    settings_folders=(".gemini",),
    own_paths=gemini_sandbox.own_paths,
    sandbox_needs=gemini_sandbox.needs,
    ending_in=gemini_extension.ending_in,
    read_tool=_read_tool,
    retry_in=_retry_in,
    reports_cost=False,
    risky_command=re.compile(rf"\s*(/|\?\S*\s+\S|\$\s*{gemini_history.COMMANDS})"),
    escape_slash=lambda text: [text_block(gemini_history.ESCAPE + text)],
    terminal_commands=frozenset(_TERMINAL_COMMANDS.split()),
    # It does not undo percent-encoding.
    link_to=lambda path: f"file://{path}",
    resume_arguments=("--resume",),
    replay_noise=re.compile("<session_context>"),
    history=gemini_history.HISTORY,
    lacks=(
        Lack("Steering", "A message sent during a turn would cancel it, so it waits in Tripod."),
        Lack(
            "Tool hooks of your own", "Over ACP it runs no BeforeTool or AfterTool hook for the main agent."
        ),
        Lack("Subagents in Default mode", "Over ACP it refuses to start one there. YOLO mode allows it."),
        Lack("Questions or custom commands", "It offers neither over ACP."),
        Lack("Cost figure", "Gemini CLI reports context use only."),
    ),
)
