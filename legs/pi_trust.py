"""What a folder supplies to pi. pi has a trust decision of its own, which a flag overrides for one run."""

from collections.abc import Iterator
from pathlib import Path

from tripod.legs.leg import Launch
from tripod.legs.trust import Folder, Item, Survey, file_item, setting_item, strings, unreadable_item
from tripod.legs.wire import Json, object_at

_SETTINGS, _SERVERS = ".pi/settings.json", ".pi/mcp.json"
_LISTS = {"packages": "package", "extensions": "extension", "skills": "skills", "prompts": "prompts"}
_RUNNING_SETTINGS = ("shellPath", "shellCommandPrefix", "npmCommand", "httpProxy")
# These run nothing, but pi loads them only from a trusted folder. Editing them does not end the trust.
_INSTRUCTIONS = {
    "SYSTEM.md": "instructions",
    "APPEND_SYSTEM.md": "instructions",
    "skills": "skills",
    "prompts": "prompts",
}
_DEFAULT_TOOLS = ("read", "bash", "edit", "write")


def survey(folder: Folder) -> Survey:
    moved = folder.environment.get("PI_CODING_AGENT_DIR", "")
    own = folder.home / (moved.removeprefix("~/") or ".pi/agent")
    user, decisions = (folder.settings(own / name) or {} for name in ("settings.json", "trust.json"))
    above = (decisions.get(str(one)) for one in (folder.project, *folder.project.parents))
    decision = next((one for one in above if isinstance(one, bool)), None)
    items = tuple(_items(folder))
    settings = folder.settings(folder.project / _SETTINGS) or {}
    return Survey(
        items,
        user.get("defaultProjectTrust") == "always" if decision is None else decision,
        # With nothing to ask about, a "no" given in pi's terminal stands.
        settings if items or decision is not False else {},
        uses_proxy=bool(user.get("httpProxy") or settings.get("httpProxy")),
    )


def arguments(setting: Launch) -> tuple[str, ...]:
    found = setting.survey
    if setting.trusted:
        return ("--approve",) if found.items or found.settings else ()
    removed = _removed_tools(found.settings)
    return ("--no-approve", *(("--exclude-tools", ",".join(removed)) if removed else ()))


def _removed_tools(settings: Json) -> list[str]:
    if not isinstance(settings.get("defaultTools"), list):
        return []
    names = strings(settings["defaultTools"])
    if names and all(name.startswith(("+", "-")) for name in names):
        return [name[1:] for name in names if name.startswith("-")]
    return [name for name in _DEFAULT_TOOLS if name not in names]


def _items(folder: Folder) -> Iterator[Item]:
    base = folder.project
    own = base / ".pi"
    for path in folder.entries(own / "extensions"):
        if path.suffix not in (".md", ".txt") and path.name not in (".gitkeep", ".DS_Store"):
            yield file_item("extension", base, path)
    settings, servers = folder.settings(base / _SETTINGS), folder.settings(base / _SERVERS)
    for file, read in ((_SETTINGS, settings), (_SERVERS, servers)):
        if read is None:
            yield unreadable_item(base, base / file)
    yield from _settings_items(base, settings or {})
    for name, server in object_at(servers, "mcpServers").items():
        yield setting_item("MCP server", name, base, _SERVERS, server)
    for name, kind in _INSTRUCTIONS.items():
        if folder.entries(own / name) or folder.text(own / name):
            yield Item(kind, "", base, f".pi/{name}")
    for above in folder.lineage:
        if above != folder.home and folder.entries(above / ".agents/skills"):
            yield Item("skills", "", above, ".agents/skills")


def _settings_items(base: Path, settings: Json) -> Iterator[Item]:
    for key, kind in _LISTS.items():
        listed = settings.get(key) or []
        for entry in listed if isinstance(listed, list) else [listed]:
            name = str(entry.get("source") if isinstance(entry, dict) else entry)
            is_code = key in ("packages", "extensions")
            yield Item(kind, name, base, _SETTINGS, sources=(base / ".pi" / name,) if is_code else ())
    for key in _RUNNING_SETTINGS:
        if value := settings.get(key):
            yield setting_item("setting", key, base, _SETTINGS, value)
