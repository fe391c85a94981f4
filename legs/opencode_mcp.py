"""opencode says nothing of MCP servers over ACP, but lists them all on its own HTTP port."""

from base64 import b64encode

from tripod.legs.leg import Launch
from tripod.legs.mcp import Attached, Finding, OwnPort, Report
from tripod.legs.trust import names_proxy
from tripod.legs.wire import object_in, text_at

_USER = "opencode"
_STATES = {
    "connected": Attached.YES,
    "disabled": Attached.OFF,
    "failed": Attached.NO,
    "needs_auth": Attached.NO,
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


def read_status_page(page: str) -> Report:
    return Report(tuple(_listed(name, server) for name, server in object_in(page).items()))


def _listed(name: str, server: object) -> Finding:
    state = text_at(server, "status")
    sign_in = f"It needs you to sign in: opencode mcp auth {name}" if state == "needs_auth" else ""
    return Finding(name, _STATES.get(state, Attached.UNCONFIRMED), text_at(server, "error") or sign_in)
