"""Claude Code in the sandbox.

It must write beside its settings, and other sessions run what it writes there: .claude.json lists MCP
servers, and shell snapshots are sourced. So it gets a folder of its own, with links to the user's files.
"""

import re
import sys
from pathlib import Path

from tripod.legs import providers
from tripod.legs.sandbox import Login, Needs, hosts_in, values_of, variables_in
from tripod.legs.trust import Folder, strings
from tripod.legs.wire import object_at, value_at

_LOGIN, _STATE = ".credentials.json", ".claude.json"
_LASTING = ("tasks",)
# Not even plans are linked: it would ask before it wrote one through a link.
_STARTING_EMPTY = re.compile(
    r"\..*|.*(lock|cache|cache\.json|\.log)|backups|daemon|debug|downloads|file-history|history\.jsonl|ide"
    r"|jobs|logs|plans|session-env|sessions|shell-snapshots|state|statsig|teams|telemetry|todos"
)
# It shortens a longer name with a hash of its own.
_LONGEST_NAME = 200
_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": providers.BEDROCK,
    "CLAUDE_CODE_USE_VERTEX": providers.VERTEX,
    "CLAUDE_CODE_USE_FOUNDRY": providers.AZURE,
}
_MANAGED = (Path("/etc/claude-code"), Path("/Library/Application Support/ClaudeCode"))
_HOSTS = ("api.anthropic.com", "mcp-proxy.anthropic.com", "platform.claude.com", "claude.ai")
# Telemetry, error reports and updates.
_DECLINED = ("*.datadoghq.com", "*.sentry.io", "statsig.anthropic.com", "downloads.claude.ai")


def own_paths(folder: Folder) -> tuple[Path, Path]:
    moved = folder.environment.get("CLAUDE_CONFIG_DIR")
    return Path(moved or folder.home / ".claude"), Path(moved or folder.home, _STATE)


def needs(folder: Folder, private: Path, temporary: Path) -> Needs:
    own, state_file = own_paths(folder)
    state, settings = folder.settings(state_file), folder.settings(own / "settings.json")
    variables = {**folder.environment, **{key: str(one) for key, one in object_at(settings, "env").items()}}
    clouds = (provider for name, provider in _CLOUDS.items() if variables.get(name))
    provided = providers.needs_of(clouds, variables, folder.home)
    projects = (object_at(state, "projects", str(one)) for one in (folder.project, folder.main_checkout))
    servers = [object_at(one, "mcpServers") for one in (state, *projects)]
    referenced = variables_in([servers, object_at(settings, "hooks"), (settings or {}).get("apiKeyHelper")])
    addresses = [one for name, one in variables.items() if re.fullmatch(r"ANTHROPIC_\w*BASE_URL", name)]
    sessions = _sessions(own, folder.project)
    names = {*(path.name for path in folder.entries(own)), *_LASTING, "projects"}
    environment = {"CLAUDE_CONFIG_DIR": str(private), "CLAUDE_CODE_TMPDIR": str(temporary)}
    keychain: tuple[Path, ...] = ()
    if sys.platform == "darwin":
        # Its entry in the keychain is named for the folder.
        environment["CLAUDE_SECURESTORAGE_CONFIG_DIR"] = folder.environment.get("CLAUDE_CONFIG_DIR", "")
        keychain = (folder.home / "Library" / "Keychains",)
    return Needs(
        write=(sessions, *(own / name for name in _LASTING)),
        hide=(own / "projects",) if sessions.parent != own else (),
        # A worktree shares its checkout's memory.
        read=(*provided.read, *keychain, _sessions(own, folder.main_checkout or folder.project)),
        logins=(Login(own / _LOGIN, private / _LOGIN),),
        variables=("ANTHROPIC_*", "CLAUDE_CODE_*", *provided.variables, *referenced),
        hosts=(*_HOSTS, *provided.hosts, *hosts_in([addresses, servers, values_of(variables, referenced)])),
        declined_hosts=_DECLINED,
        environment=environment,
        links={private / name: own / name for name in names if not _STARTING_EMPTY.fullmatch(name)},
        copies={private / _STATE: state_file},
    )


def may_have_rule(folder: Folder, command: str) -> bool:
    """It asks before it writes a file such as .npmrc, in the same way as for an ask rule."""
    roots = filter(None, (folder.project, folder.lineage[-1], folder.main_checkout))
    files = [root / ".claude" / name for root in roots for name in ("settings.json", "settings.local.json")]
    files += (file for managed in _MANAGED for file in folder.files(managed) if file.suffix == ".json")
    own, _ = own_paths(folder)
    for settings in map(folder.settings, (own / "settings.json", own / "remote-settings.json", *files)):
        if settings is None or settings.get("enabledPlugins") or value_at(settings, "hooks", "PreToolUse"):
            return True
        for rule in strings(value_at(settings, "permissions", "ask")):
            program = re.match(r"Bash\(([\w./-]*)", rule)
            if not program or program[1] in command:
                return True
    return False


def _sessions(own: Path, project: Path) -> Path:
    # It replaces each UTF-16 unit.
    name = re.sub(r"[^A-Za-z0-9]", lambda found: "-" * (1 + (ord(found[0]) > 0xFFFF)), str(project))
    return own / "projects" / name if len(name) <= _LONGEST_NAME else own / "projects"
