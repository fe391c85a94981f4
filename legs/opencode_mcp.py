"""opencode says nothing of MCP servers over ACP, but lists them all on its own HTTP port."""

import json
import re
from base64 import b64encode

from tripod.legs.leg import Launch, LaunchPlan
from tripod.legs.mcp import Attached, Finding, OwnPort, Report, Server, login_needed
from tripod.legs.trust import names_proxy
from tripod.legs.wire import object_in, text_at

_USER = "opencode"
_STATES = {
    "connected": Attached.YES,
    "disabled": Attached.OFF,
    "failed": Attached.NO,
    "needs_client_registration": Attached.NO,
}


def port_lock(setting: Launch) -> dict[str, str]:
    return {"OPENCODE_SERVER_USERNAME": _USER, "OPENCODE_SERVER_PASSWORD": setting.secret} | _direct(setting)


def _direct(setting: Launch) -> dict[str, str]:
    """It serves ACP by calling its own port, and can open no session if that goes to a proxy."""
    if not names_proxy(setting.inherited):
        return {}
    lower, upper = (setting.inherited.get(name, "") for name in ("no_proxy", "NO_PROXY"))
    return {
        name: hosts if hosts == "*" else f"{hosts},127.0.0.1".lstrip(",")
        for name, hosts in (("no_proxy", lower or upper), ("NO_PROXY", upper or lower))
    }


def status_page(setting: Launch) -> OwnPort:
    login = b64encode(f"{_USER}:{setting.secret}".encode()).decode()
    return OwnPort("/mcp", {"Authorization": f"Basic {login}"})


def server_login(setting: Launch, server: Server) -> LaunchPlan:
    command = (*setting.programs.agent_command, "mcp", "auth", server.name)
    if not server.url:
        return LaunchPlan(command)
    entry = {"type": "remote", "url": server.url, "headers": dict(server.headers)}
    # It would fill in `{env:…}` and `{file:…}` before it reads the JSON.
    settings = re.sub(r"\{(?=env:|file:)", r"\\u007b", json.dumps({"mcp": {server.name: entry}}))
    return LaunchPlan(command, {"OPENCODE_CONFIG_CONTENT": settings})


def read_status_page(page: str) -> Report:
    return Report(tuple(_listed(name, server) for name, server in object_in(page).items()))


def _listed(name: str, server: object) -> Finding:
    state = text_at(server, "status")
    if state == "needs_auth":
        return login_needed(name)
    return Finding(name, _STATES.get(state, Attached.UNCONFIRMED), text_at(server, "error"))
