"""Tripod's end of pi_extension.mjs: how it is loaded, and how to read what it says."""

import json
import re
from dataclasses import asdict
from pathlib import Path

from tripod.legs.gate import Gate, replacing, writing
from tripod.legs.leg import Abilities, Ending, File, Launch, LaunchPlan
from tripod.legs.mcp import Attached, Finding, Journal, Report, Server, login_needed
from tripod.legs.model_errors import CONTEXT_FULL
from tripod.legs.wire import Json, object_in, text_at

SOURCE = Path(__file__).resolve().with_name("pi_extension.mjs")
_MODEL_ERROR = "tripod:model-error "
_ENDINGS = {"tripod:cut-off": Ending(is_cut_off=True), "tripod:message-dropped": Ending(dropped_message=True)}
# pi exits if an extension fails to load, so it is given one that cannot fail.
_LOADER = """import {{ appendFileSync, rmSync }} from "node:fs";
const [source, settings, journal] = {paths};
const record = (entry) => appendFileSync(journal, JSON.stringify(entry) + "\\n");
export default async function (pi) {{
  try {{
    await (await import(source)).extend(pi, settings, record);
    record({{ loaded: true }});
  }} catch (error) {{
    rmSync(settings, {{ force: true }});
    record({{ problem: String(error) }});
  }}
}}
"""
_LISTED = re.compile(r"^([\w-]+): (needs sign-in|\w+).*((?:\n {4}.*)*)", re.MULTILINE)
_OVERRIDDEN = re.compile(r'^overridden: "([\w-]+)" .* in (.*)', re.MULTILINE)
_STATES = {"connected": Attached.YES, "failed": Attached.NO, "disabled": Attached.OFF}

# The extension does not ask about pi's own tools that only look.
GATE = Gate(
    harmless=frozenset(),
    commands=frozenset(("bash",)),
    edits={"write": writing("path"), "edit": replacing("path", "oldText", "newText")},
    always_loaded=True,
)


def journal(setting: Launch) -> Journal:
    """The adapter drops what an extension says before the session is open."""
    return Journal(setting.scratch / "extension.jsonl")


def files(setting: Launch) -> tuple[File, File]:
    """The extension to give pi, and its settings. Secrets in the environment would reach pi's commands."""
    servers = {server.name: _for_pi(server) for server in setting.servers}
    door = setting.door and asdict(setting.door)
    values: Json = {"door": door, "servers": servers, "contextFull": CONTEXT_FULL.pattern}
    values["sandboxed"] = setting.sandboxed
    settings = File(setting.scratch / "extension.json", json.dumps(values))
    paths = json.dumps([str(SOURCE), str(settings.path), str(journal(setting).path)])
    # pi imports an .mjs file as it is. It would start Babel for any other, which takes a fifth of a second.
    return File(setting.scratch / "tripod.mjs", _LOADER.format(paths=paths)), settings


def server_login(setting: Launch, server: Server) -> LaunchPlan:
    """The command loads no extension. So it gets a folder that lists the server, and shares pi's tokens."""
    command = (*setting.programs.agent_command, "mcp", "login", server.name)
    if not server.url:
        return LaunchPlan(command)
    moved, folder = setting.inherited.get("PI_CODING_AGENT_DIR", ""), setting.scratch / "agent"
    own = Path(setting.inherited.get("HOME", "/"), moved.removeprefix("~/") or ".pi/agent")
    return LaunchPlan(
        command,
        {"PI_CODING_AGENT_DIR": str(folder)},
        (File(folder / "mcp.json", json.dumps({"mcpServers": {server.name: _for_pi(server)}})),),
        links={folder / "mcp-auth.json": own / "mcp-auth.json"},
    )


def read_journal(lines: str) -> Report:
    entries = list(map(object_in, lines.split("\n")))
    return Report(
        tuple(finding for entry in entries for finding in _findings(entry)),
        extension_loaded=any(entry.get("loaded") for entry in entries),
        extension_problem="".join(text_at(entry, "problem") for entry in entries),
    )


def model_error(update: Json) -> str:
    text = text_at(update, "content", "text")
    is_notice = text_at(update, "_meta", "piAcp", "notify", "level") == "error"
    return text.removeprefix(_MODEL_ERROR) if is_notice and text.startswith(_MODEL_ERROR) else ""


def ending_in(update: Json) -> Ending | None:
    is_notice = text_at(update, "_meta", "piAcp", "notify", "level")
    return _ENDINGS.get(text_at(update, "content", "text")) if is_notice else None


def read_abilities(lines: str) -> Abilities:
    latest = next((one for one in map(object_in, lines.split("\n")[::-1]) if "textOnlyModels" in one), None)
    return (
        Abilities(tuple(latest["textOnlyModels"]), tuple(latest["extensionCommands"]))
        if latest
        else Abilities()
    )


def asked_about(call: Json) -> Json:
    """The adapter makes a tool call of an extension's dialog, which is only words."""
    if not text_at(call, "toolCallId").startswith("pi-ui-"):
        return call
    words = {"type": "text", "text": text_at(call, "rawInput", "message")}
    return call | {"rawInput": None, "content": [{"type": "content", "content": words}]}


def _for_pi(server: Server) -> Json:
    # By default pi hides a server's tools behind a scripting tool.
    if server.transport != "stdio":
        headers = {name: _literal(value) for name, value in server.headers.items()}
        return {"type": server.transport, "url": server.url, "headers": headers, "exposure": "direct"}
    environment = {name: _literal(value) for name, value in server.environment.items()}
    return {
        "command": server.command[0],
        "args": server.command[1:],
        "env": environment,
        "exposure": "direct",
    }


def _literal(value: str) -> str:
    """pi would expand `$NAME`, and run a value that starts with `!`."""
    return ("$" if value.startswith("!") else "") + value.replace("$", "$$")


def _findings(entry: Json) -> list[Finding]:
    if name := text_at(entry, "refused"):
        return [Finding(name, Attached.NO, text_at(entry, "why"))]
    listing, findings = text_at(entry, "listing"), {}
    for name, state, error in _LISTED.findall(listing):
        reason = error.replace("\n    ", "\n").strip()
        findings[name] = Finding(name, _STATES.get(state, Attached.UNCONFIRMED), reason)
        if state == "needs sign-in":
            findings[name] = login_needed(name)
    findings.pop("overridden", None)
    for name, file in _OVERRIDDEN.findall(listing):
        findings[name] = Finding(name, Attached.NO, f"pi uses the server of that name in {file} instead.")
    return list(findings.values())
