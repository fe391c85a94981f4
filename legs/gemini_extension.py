"""Tripod's end of gemini_extension.mjs: how it is loaded, and how to read what it says."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from urllib.parse import quote

from tripod.legs.gate import Gate, Notes, replacing, writing
from tripod.legs.gemini_files import own_folder
from tripod.legs.leg import Ending, File, Launch, LaunchPlan
from tripod.legs.mcp import Attached, Finding, Journal, Report
from tripod.legs.wire import Json, object_in, text_at, value_at

_LOADER = Path(__file__).resolve().with_name("gemini_loader.mjs")
_HARMLESS = (
    "read_file read_many_files glob grep_search list_directory web_fetch google_web_search get_internal_docs "
    "list_mcp_resources read_mcp_resource list_background_processes read_background_output activate_skill "
    "invoke_agent complete_task write_todos update_topic enter_plan_mode exit_plan_mode"
)


def _notes(environment: Mapping[str, str]) -> tuple[Notes, ...]:
    pattern = r"tmp/[^/]+/(([^/]+/)?plans|memory)/[^/]+\.md"
    return (Notes(str(own_folder(environment)), pattern),)


GATE = Gate(
    harmless=frozenset(_HARMLESS.split()),
    commands=frozenset(("run_shell_command",)),
    edits={
        "write_file": writing("file_path"),
        "replace": replacing("file_path", "old_string", "new_string", "allow_multiple"),
    },
    folder_argument="dir_path",
    mcp_tool_name="mcp_{}_{}",
    notes=_notes,
)


def journal(setting: Launch) -> Journal:
    return Journal(setting.scratch / "extension.jsonl")


def with_extension(plan: LaunchPlan, setting: Launch) -> LaunchPlan:
    """By NODE_OPTIONS, which also reaches a Node that an installer's script starts."""
    if not setting.extended:
        return plan
    own_options = setting.inherited.get("NODE_OPTIONS", "")
    values = {
        "door": setting.door and asdict(setting.door),
        "sandboxed": setting.sandboxed,
        "trusted": setting.trusted,
        "servers": [server.name for server in setting.servers],
        "ownTools": [GATE.mcp_tool_name.format(*pair) for pair in setting.own_tools],
        "journal": str(journal(setting).path),
        "nodeOptions": own_options,
    }
    settings = File(setting.scratch / "extension.json", json.dumps(values))
    options = f"{own_options} --import={_LOADER.as_uri()}?settings={quote(str(settings.path))}".lstrip()
    return replace(plan, environment={**plan.environment, "NODE_OPTIONS": options}, files=(settings,))


def read_journal(lines: str) -> Report:
    entries = list(map(object_in, lines.split("\n")))
    return Report(
        tuple(
            Finding(name, Attached.NO if "failure" in entry else Attached.YES, text_at(entry, "failure"))
            for entry in entries
            if (name := text_at(entry, "server"))
        ),
        extension_loaded=any(entry.get("loaded") for entry in entries),
        extension_problem="".join(text_at(entry, "problem") for entry in entries),
    )


def ending_in(update: Json) -> Ending | None:
    return Ending(is_cut_off=True) if value_at(update, "_meta", "tripod", "cutOff") else None
