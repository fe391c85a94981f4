"""pi in the sandbox. It makes lock files beside its settings, so it gets a folder of its own with links."""

import re
from pathlib import Path

from tripod.legs import providers
from tripod.legs.sandbox import Login, Needs, hosts_in, texts_in, values_of, variables_in
from tripod.legs.trust import Folder
from tripod.legs.wire import Json, object_at, text_at

_LOGINS = ("auth.json", "mcp-auth.json")
# It saves the chosen model and its list of models in these.
_COPIED = ("settings.json", "models-store.json")
# It shares the skills of other agents if the user lists them.
_SHARED = (".claude/skills", ".codex/skills")


def own_paths(folder: Folder) -> tuple[Path, Path]:
    moved = folder.environment.get("PI_CODING_AGENT_DIR", "")
    return folder.home / (moved.removeprefix("~/") or ".pi/agent"), folder.home / ".pi"


def needs(folder: Folder, private: Path, temporary: Path) -> Needs:
    own, _ = own_paths(folder)
    settings, login, models, servers = (
        folder.settings(own / name) or {}
        for name in ("settings.json", "auth.json", "models.json", "mcp.json")
    )
    named = (text_at(settings, "defaultProvider"), *object_at(models, "providers"))
    provided = providers.needs_of(
        providers.in_use(folder.environment, named, login), folder.environment, folder.home
    )
    referenced = variables_in([models, servers])
    chosen = folder.environment.get("PI_CODING_AGENT_SESSION_DIR") or text_at(settings, "sessionDir")
    name = re.sub(r"[/\\:]", "-", str(folder.project).removeprefix("/"))
    sessions = folder.project / re.sub(
        "^~", lambda _: str(folder.home), chosen or f"{own}/sessions/--{name}--"
    )
    names = {*(path.name for path in folder.entries(own)), "sessions"} - {*_LOGINS, *_COPIED}
    return Needs(
        write=(sessions, folder.home / ".pi" / "pi-acp"),
        hide=(own / "sessions",) if sessions != own / "sessions" else (),
        read=(*provided.read, *(folder.home / name for name in _SHARED)),
        logins=tuple(Login(own / name, private / name, _commands_in) for name in _LOGINS),
        variables=(*provided.variables, *referenced),
        hosts=(*provided.hosts, *hosts_in([models, servers, values_of(folder.environment, referenced)])),
        # Its check for updates, and its list of models.
        declined_hosts=("pi.dev",),
        # The adapter records each session's path, so that must be the real one.
        environment={"PI_CODING_AGENT_DIR": str(private), "PI_CODING_AGENT_SESSION_DIR": str(sessions)},
        links={private / name: own / name for name in names if not name.endswith((".lock", ".log"))},
        copies={private / name: own / name for name in _COPIED},
    )


def _commands_in(login: Json) -> set[str]:
    """pi runs a value that starts with `!`, and gives an entry's variables to that command."""
    variables = (f"{name}={value}" for id in login for name, value in object_at(login, id, "env").items())
    return {*(text for text in texts_in(login) if text.lstrip().startswith("!")), *variables}
