"""opencode in the sandbox. All its sessions are in one SQLite file, so the folder around that is writable."""

import re
from pathlib import Path

from tripod.legs import providers
from tripod.legs.sandbox import Login, Needs, hosts_in, texts_in, values_of, variables_in
from tripod.legs.trust import Folder
from tripod.legs.wire import Json, object_at, object_in, text_at

_CONFIG_FILES = ("config.json", "opencode.json", "opencode.jsonc")
# These hold programs, or git repositories in which it runs git.
_RUN_LATER = ("bin", "repos", "snapshot", "worktree")
# It writes this into each folder of settings.
_IGNORED = "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore"
_FILE_REFERENCE = re.compile(r"\{file:~/([^}]+)\}")
# It reads these of Claude Code's.
_SHARED = (".claude/CLAUDE.md", ".claude/skills")


def own_paths(folder: Folder) -> tuple[Path, Path]:
    return _base(folder, "DATA", ".local/share"), _base(folder, "CONFIG", ".config")


def needs(folder: Folder, private: Path, temporary: Path) -> Needs:
    (data, config), environment = own_paths(folder), folder.environment
    folders = (config, *map(Path, values_of(environment, ["OPENCODE_CONFIG_DIR"]).values()))
    files = [one / name for one in folders for name in _CONFIG_FILES]
    files += map(Path, values_of(environment, ["OPENCODE_CONFIG"]).values())
    settings = [*map(folder.settings, files), object_in(environment.get("OPENCODE_CONFIG_CONTENT", ""))]
    used = [object_at(one, key) for one in settings for key in ("provider", "mcp")]
    named = (id for one in settings for id in (text_at(one, "model"), *object_at(one, "provider")))
    in_use = providers.in_use(environment, named, folder.settings(data / "auth.json") or {})
    provided = providers.needs_of(in_use, environment, folder.home)
    referenced = variables_in(used)
    key_files = (name for text in texts_in(used) for name in _FILE_REFERENCE.findall(text))
    in_project = (base / ".opencode" for base in (*folder.lineage, folder.home))
    return Needs(
        write=(data,),
        protect=(config, *(data / name for name in _RUN_LATER)),
        read=(*provided.read, *(folder.home / name for name in (*_SHARED, *key_files))),
        logins=(Login(data / "auth.json", commands_in=_remote_settings_in),),
        variables=("OPENCODE_*", *provided.variables, *referenced),
        # Its own provider needs no key, and its list of models is fetched.
        hosts=(
            *("opencode.ai", "*.opencode.ai", "models.dev"),
            *(*provided.hosts, *hosts_in([used, values_of(environment, referenced)])),
        ),
        expected_files={one / ".gitignore": _IGNORED for one in (*folders, *in_project)},
        environment={"XDG_STATE_HOME": str(private)},
        copies={private / "opencode/model.json": _base(folder, "STATE", ".local/state") / "model.json"},
    )


def _base(folder: Folder, kind: str, usual: str) -> Path:
    return Path(folder.environment.get(f"XDG_{kind}_HOME") or folder.home / usual, "opencode")


def _remote_settings_in(login: Json) -> set[str]:
    """It fetches settings, with plugins and servers, from the address of such an entry."""
    return {address for address in login if text_at(login, address, "type") == "wellknown"}
