"""How Claude Code is kept from a project's MCP servers, and how it tells of those that it has."""

import json
import re

from tripod.legs import claude_trust, claude_usage
from tripod.legs.leg import File, Launch, LaunchPlan
from tripod.legs.mcp import Attached, Finding, Journal, Report, Server, login_needed
from tripod.legs.trust import merged
from tripod.legs.wire import Json, object_at, objects_at, text_at

# Suggestions cost a hidden model request on every turn, and ACP has no place to show them.
_OPTIONS = {"promptSuggestions": False}
_STATES = {"connected": Attached.YES, "failed": Attached.NO, "disabled": Attached.OFF}
_ADAPTERS_NOTICE = re.compile(r'MCP server "(.+)" (failed to start|needs authentication)')
_LOGGED = re.compile(
    r'^\S+ \[\w+\] MCP server "(?P<name>[^"\n]+)":? '
    r"(?:(?P<connected>Successfully connected)|Server stderr: (?P<stderr>.*)"
    r"|(?P<locked>Authentication required for \w+ server)"
    r"|Connection failed after [^:\n]*: (?P<error>.*))",
    re.MULTILINE,
)

# Under the adapter it runs a project's hooks and servers unasked. A session that is only read needs neither.
BARE_META: Json = {
    "claudeCode": {"options": _OPTIONS | {"strictMcpConfig": True, "settingSources": ["user"]}}
}


def journal(setting: Launch) -> Journal:
    """Its debug log is the only place that has a failure's reason, or anything before the first prompt."""
    return Journal(setting.scratch / "debug.log")


def session_meta(setting: Launch, settings: Json) -> Json:
    options: Json = _OPTIONS | {"extraArgs": {"debug-file": str(journal(setting).path)}}
    if setting.project_servers is None:
        options["strictMcpConfig"] = True
    elif setting.project_servers:
        settings = settings | {"disabledMcpjsonServers": list(setting.project_servers)}
    if settings:
        options["settings"] = settings
    # It fills in variables and runs header helpers by itself. ACP has no place for such settings.
    if as_written := {server.name: server.entry for server in setting.servers if server.entry}:
        options["mcpServers"] = as_written
        # It fills these servers in before it applies the variables in its settings.
        text = json.dumps(as_written)
        options["env"] = {name: one for name, one in setting.added_variables.items() if "${" + name in text}
    options = merged(options, claude_trust.session_options(setting))
    wanted = [{"type": "system", "subtype": "init"}, *claude_usage.SDK_MESSAGES]
    return {"claudeCode": {"options": options, "emitRawSDKMessages": wanted}}


def server_login(setting: Launch, server: Server) -> LaunchPlan:
    """It files a token under the server's name, type, address and headers, wherever that is listed."""
    program, login = setting.programs.agent_command, ("mcp", "login", server.name)
    if not server.url:
        return LaunchPlan((*program, *login))
    entry: Json = {"type": server.transport, "url": server.url, "headers": dict(server.headers)}
    if oauth := object_at(server.entry, "oauth"):
        entry["oauth"] = oauth
    listed = File(setting.scratch / ".mcp.json", json.dumps({"mcpServers": {server.name: entry}}))
    approved = json.dumps({"enabledMcpjsonServers": [server.name]})
    return LaunchPlan((*program, "--settings", approved, *login), files=(listed,))


def read_journal(lines: str) -> Report:
    findings, last_words = [], {}
    for line in _LOGGED.finditer(lines):
        name = line["name"]
        if line["stderr"] is not None:
            last_words[name] = line["stderr"]
        elif line["connected"]:
            findings.append(Finding(name, Attached.YES))
        elif line["locked"]:
            findings.append(login_needed(name))
        else:
            # It names the transport where it means the program.
            error = line["error"].removesuffix(", posix_spawn 'stdio'")
            findings.append(Finding(name, Attached.NO, f"{error}\n{last_words.pop(name, '')}".strip()))
    return Report(tuple(findings))


def findings_in(method: str, params: Json) -> tuple[Finding, ...]:
    if method == "_claude/sdkMessage":
        return tuple(map(_listed, objects_at(params, "message", "mcp_servers")))
    update = object_at(params, "update")
    if update.get("sessionUpdate") == "notice" and (
        said := _ADAPTERS_NOTICE.fullmatch(text_at(update, "title"))
    ):
        return (Finding(said[1], Attached.NO) if said[2] == "failed to start" else login_needed(said[1]),)
    return ()


def _listed(server: Json) -> Finding:
    name, state = text_at(server, "name"), text_at(server, "status")
    if state == "needs-auth":
        return login_needed(name)
    return Finding(name, _STATES.get(state, Attached.UNCONFIRMED))
