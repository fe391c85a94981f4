"""Codex, through codex-acp."""

import json
import re
import shlex
import sys
from dataclasses import asdict
from pathlib import Path

from tripod.legs import (
    codex_gate,
    codex_history,
    codex_sandbox,
    codex_settings,
    codex_trust,
    codex_updates,
    codex_usage,
    offline,
)
from tripod.legs.leg import Adapter, File, Lack, Launch, LaunchPlan, Leg, MidTurn, ScriptedSetup
from tripod.legs.mcp import Journal, Server

_RELAY = Path(__file__).resolve().with_name("codex_relay.py")
_TERMINAL_COMMANDS = (
    "agent apps clear copy diff exit experimental fast feedback fork hooks init keymap memories mention "
    "model new permissions personality plugins ps quit resume side statusline stop theme title"
)


def _journal(setting: Launch) -> Journal:
    return Journal(setting.scratch / "servers.jsonl")


def _launch(setting: Launch) -> LaunchPlan:
    relayed = {
        "command": setting.programs.agent_command,
        "trusted": setting.trusted,
        "sandboxed": setting.sandboxed,
        "overrides": codex_gate.overrides(setting),
        "features": codex_gate.features(setting),
        "door": setting.door and asdict(setting.door),
        "gate_key": codex_gate.key_of("pre_tool_use"),
        "own_servers": sorted({server for server, _ in setting.own_tools}),
        "error_prefix": codex_updates.ERROR_PREFIX,
        "redraw": codex_updates.REDRAW,
        "journal": str(_journal(setting).path),
    }
    settings = File(setting.scratch / "relay.json", json.dumps(relayed))
    relay = shlex.join((sys.executable, "-IS", str(_RELAY), str(settings.path)))
    starter = File(setting.scratch / "codex", f'#!/bin/sh\nexec {relay} "$@"\n', executable=True)
    # Suggestions cost a hidden model request on every turn, and ACP has no place to show them.
    defaults = {"CODEX_ACP_PROMPT_SUGGESTIONS": "false"}
    if mode := setting.first_options.get("mode"):
        # Also for a session that is resumed.
        defaults[codex_trust.MODE_VARIABLE] = mode
    if codex_settings.has_key(setting.inherited):
        defaults["DEFAULT_AUTH_REQUEST"] = json.dumps({"methodId": "api-key"})
    files = (settings, starter, *codex_gate.files(setting))
    return LaunchPlan(setting.adapter_command, {"CODEX_PATH": str(starter.path)}, files, defaults)


def _server_login(setting: Launch, server: Server) -> LaunchPlan:
    """It files a token under the server's name and address."""
    name, url = (json.dumps(text, ensure_ascii=False) for text in (server.name, server.url))
    listed = ("-c", f"mcp_servers={{{name}={{url={url}}}}}") if server.url else ()
    return LaunchPlan((*setting.programs.agent_command, "mcp", "login", *listed, server.name))


def _scripted(model_address: str, home: Path) -> ScriptedSetup:
    provider = f'[model_providers.scripted]\nname = "Scripted"\nbase_url = "{model_address}/v1"\n'
    settings = f'model_provider = "scripted"\n{offline.CODEX_SETTINGS}\n{provider}{offline.CODEX_PROVIDER}'
    return ScriptedSetup({}, (File(home / ".codex" / "config.toml", settings),))


def _is_logged_in(output: str) -> bool | None:
    return True if "Logged in using" in output else False if "Not logged in" in output else None


CODEX = Leg(
    id="codex",
    name="Codex",
    mark="codex",
    summary="OpenAI's coding agent",
    binary="codex",
    homepage="https://developers.openai.com/codex",
    package="@openai/codex",
    adapter=Adapter("@agentclientprotocol/codex-acp", "codex-acp", "TRIPOD_ADAPTER_CODEX", "codex-adapter"),
    launch=_launch,
    login_arguments=("login",),
    login_hint="If this machine has no browser, add --device-auth.",
    login_check=("login", "status"),
    is_logged_in=_is_logged_in,
    can_skip_login=codex_settings.can_skip_login,
    scripted=_scripted,
    # Only this extension's diffs have line numbers.
    client_meta={
        "terminal_output": True,
        "jetbrains": {"air": {"version": 1, "capabilities": ["diffPatch"]}},
    },
    report_source=_journal,
    read_report=codex_updates.read_journal,
    findings_in=codex_updates.findings_in,
    server_login=_server_login,
    survey=codex_trust.survey,
    gate=codex_gate.GATE,
    own_approvals={
        "": "Asks before it goes beyond its permission profile",
        "read-only": "Asks before it writes or uses the network",
        "workspace-write": "Edits and runs unasked in its own sandbox, and asks to leave it",
        "agent": "Edits and runs unasked in its own sandbox, and a model lets it leave",
        "agent-full-access": "Never asks",
    },
    careful_modes=("read-only",),
    holding_modes=("read-only",),
    own_files=(".codex",),
    own_folder_variables=("CODEX_HOME",),
    settings_folders=(".codex",),
    own_paths=codex_sandbox.own_paths,
    sandbox_needs=codex_sandbox.needs,
    mid_turn=MidTurn.STEERS,
    ends_step=codex_updates.ends_step,
    keeps_failed_messages=True,
    model_error=codex_updates.model_error,
    read_tool=codex_updates.read_tool,
    risky_command=re.compile(rf"\s*/({'|'.join(_TERMINAL_COMMANDS.split())})(\s|$)"),
    terminal_commands=frozenset(_TERMINAL_COMMANDS.split()),
    # Its shared server would go on holding the session, which only one process may have open.
    resume_arguments=("resume", "--no-daemon"),
    locks_session=True,
    read_method="_session/read",
    history=codex_history.HISTORY,
    fork_after=lambda message_id: {"jetbrains": {"air": {"fork": {"version": 1, "messageId": message_id}}}},
    retry_in=codex_usage.retry_in,
    limits_in=codex_usage.limits_in,
    reset_in=codex_usage.reset_in,
    reports_cost=False,
    lacks=(
        Lack("Cost figure", "It reports tokens, and no price."),
        Lack("View into subagents", "Their calls are not reported, though Tripod's approvals cover them."),
        Lack("Row for a failed patch", "It reports none, and reports a file that it replaces as new."),
        Lack("Interactive commands", "Under Ask first and Guarded, it cannot type into a running command."),
        Lack(
            "Going back into a turn",
            "Editing a message that steered a turn starts a fresh session with a brief.",
        ),
    ),
)
