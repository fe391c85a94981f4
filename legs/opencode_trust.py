"""What a folder supplies to opencode, and how it starts without that. opencode itself never asks.

OPENCODE_DISABLE_PROJECT_CONFIG is not enough: at the first prompt a second loader imports the project's
plugins whatever that says. It takes them one at a time, after those of OPENCODE_CONFIG_DIR, so a module
there that never finishes loading keeps it from the project's.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tripod.legs.leg import File, Launch, LaunchPlan
from tripod.legs.trust import (
    Folder,
    Item,
    Survey,
    file_item,
    merged,
    setting_item,
    sort_markdown,
    strings,
    unreadable_item,
)
from tripod.legs.wire import Json, object_at, text_at, value_at

_CONFIG_FILES = ("opencode.json", "opencode.jsonc")
_PACKAGE_FILES = ("node_modules", "package.json", "package-lock.json")
# Any other key waits for trust. It fills in `{env:NAME}` before parsing, so a key can be disguised.
_HARMLESS = re.compile(
    r"\$schema|(small_)?model|default_agent|agents?|mode|permissions?|tools|instructions|skills|theme|keybinds"
    r"|tui|layout|username|autoupdate|snapshots?|watcher|compaction|(en|dis)abled_providers|logLevel"
    r"|attachments?|tool_output|subagent_depth|experimental|server"
)
_BY_NAME = {
    "mcp": "MCP server",
    "formatter": "formatter",
    "lsp": "language server",
    "provider": "provider",
    "command": "command",
}
_CODE = {"plugin": "plugin", "plugins": "plugin", "tool": "tool", "tools": "tool"}
_MARKDOWN = {name: kind for kind in ("skill", "command", "agent", "mode") for name in (kind, f"{kind}s")}
_OTHER_AGENTS_SKILLS = (".claude/skills", ".agents/skills")
_INLINE_COMMAND = re.compile(r"!`([^`]+)`")
# Front matter that names a language can be JavaScript, which is evaluated.
_SCRIPTED_FRONT_MATTER = re.compile(r"---[ \t]*(js|javascript)\b.*?(\n---|\Z)", re.DOTALL | re.IGNORECASE)
_RELATIVE_FILE = re.compile(r"\{file:(?![/~])")
# With these it sees no need to install its plugin package into the folder.
_LOCK = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}


def survey(folder: Folder) -> Survey:
    own = Path(folder.environment.get("XDG_CONFIG_HOME") or folder.home / ".config", "opencode")
    added = Path(moved) if (moved := folder.environment.get("OPENCODE_CONFIG_DIR")) else None
    items: list[Item] = []
    kept: Json = {}
    for base, path in _config_files(folder):
        if (settings := folder.settings(path)) is None:
            items.append(unreadable_item(base, path))
        else:
            running, harmless = _sort_settings(base, path, settings)
            items += running
            kept = merged(kept, _with_files_under(path.parent, harmless))
    links = _users_files(folder, own, added)
    items += _files(folder, kept, links)

    user = _settings_in(folder, own)
    if added:
        kept = merged(kept, _with_files_under(added, _settings_in(folder, added)))
    # Without the project's settings, it looks for none of these in the project.
    if instructions := _instructions(folder, strings(merged(user, kept).get("instructions"))):
        kept["instructions"] = instructions
    directories = (own, folder.home / ".opencode", *filter(None, [added]))
    has_code = any(folder.entries(directory / name) for directory in directories for name in _CODE)
    has_plugins = has_code or bool(user.get("plugin") or kept.get("plugin"))
    return Survey(
        tuple(items), settings=kept, links=links, needs_packages=has_plugins, caveat=_caveat(items, kept)
    )


def _caveat(items: list[Item], kept: Json) -> str:
    if not any(item.kind == "provider" for item in items):
        return ""
    if "enabled_providers" in kept:
        return "The folder allows only certain providers, so there may be no model until then."
    return "Until then, prompts go to a provider from your own settings."


def with_trust(plan: LaunchPlan, setting: Launch) -> LaunchPlan:
    if setting.trusted:
        return plan
    root, found = setting.scratch / "config", setting.survey
    files = (
        # The two loaders have different keys, and each needs a file without the other's.
        File(root / "opencode.json", json.dumps({"plugins": ["./never-loads.js"]})),
        File(root / "opencode.jsonc", json.dumps(found.settings)),
        File(root / "never-loads.js", "await new Promise(() => {});\n"),
        File(root / "package-lock.json", json.dumps(_LOCK)),
        File(root / "node_modules" / ".keep", ""),
    )
    environment = {"OPENCODE_DISABLE_PROJECT_CONFIG": "1", "OPENCODE_CONFIG_DIR": str(root)}
    return replace(
        plan,
        environment={**plan.environment, **environment, "OPENCODE_DISABLE_EXTERNAL_SKILLS": "1"},
        files=(*plan.files, *files),
        links={**plan.links, **{root / place: source for place, source in found.links.items()}},
    )


def _config_files(folder: Folder) -> list[tuple[Path, Path]]:
    """The weakest first, each with the folder that supplies it."""
    beside = [(base, base) for base in reversed(folder.lineage)]
    inside = [(base, base / ".opencode") for base in folder.lineage if base != folder.home]
    return [(base, directory / name) for base, directory in (*beside, *inside) for name in _CONFIG_FILES]


def _settings_in(folder: Folder, directory: Path) -> Json:
    return merged(*(folder.settings(directory / name) or {} for name in _CONFIG_FILES))


def _sort_settings(base: Path, path: Path, settings: Json) -> tuple[list[Item], Json]:
    file = str(path.relative_to(base))
    items: list[Item] = []
    kept: Json = {}
    for key, value in settings.items():
        if key in _BY_NAME and isinstance(value, dict):
            kept[key] = {name: one for name, one in value.items() if _is_inert(key, one)}
            running = (name for name in value if name not in kept[key])
            items += (setting_item(_BY_NAME[key], name, base, file, value[name]) for name in running)
        elif key in ("plugin", "plugins") and isinstance(value, list):
            items += (_plugin(base, path, entry) for entry in value)
        elif _is_harmless(key, value):
            kept[key] = value
        else:
            items.append(setting_item("setting", key, base, file, value))
    # A model of a provider that is left out would fail every turn.
    for key in ("model", "small_model"):
        if text_at(kept, key).partition("/")[0] in object_at(settings, "provider"):
            del kept[key]
    return items, {key: value for key, value in kept.items() if value != {}}


def _is_inert(key: str, entry: object) -> bool:
    if key == "command":
        return not any(sign in json.dumps(entry) for sign in ("!`", "{file:", "{env:"))
    return value_at(entry, "enabled") is False if key == "mcp" else value_at(entry, "disabled") is True


def _is_harmless(key: str, value: object) -> bool:
    if key in ("instructions", "skills"):
        # It would fetch these, and an address can carry a variable or a file away.
        return not any(sign in json.dumps(value) for sign in ("://", "{file:", "{env:"))
    return bool(_HARMLESS.fullmatch(key)) or not value or (key == "share" and value in ("manual", "disabled"))


def _plugin(base: Path, settings_file: Path, entry: object) -> Item:
    name = str(entry[0] if isinstance(entry, list) and entry else text_at(entry, "package") or entry)
    item = setting_item("plugin", name, base, str(settings_file.relative_to(base)), entry)
    is_local = name.startswith((".", "/", "file://"))
    sources = (settings_file.parent / name.removeprefix("file://"),) if is_local else ()
    return replace(item, definition="" if entry == name else item.definition, sources=sources)


def _with_files_under(directory: Path, settings: Json) -> Json:
    """`{file:PATH}` is relative to the file that says it."""
    start = "{file:" + json.dumps(f"{directory}/")[1:-1]
    moved: Json = json.loads(_RELATIVE_FILE.sub(lambda _: start, json.dumps(settings)))
    return moved


def _users_files(folder: Folder, own: Path, added: Path | None) -> dict[str, Path]:
    """What it would no longer find once OPENCODE_CONFIG_DIR is Tripod's, and other agents' skills are off."""
    links = {f"skills/user{place.partition('/')[0]}": folder.home / place for place in _OTHER_AGENTS_SKILLS}
    links["AGENTS.md"] = (added or own) / "AGENTS.md"
    for entry in folder.entries(added) if added else ():
        if entry.name not in (*_CONFIG_FILES, *_PACKAGE_FILES):
            paths = folder.files(entry) if entry.name in _MARKDOWN else [entry]
            links |= {str(path.relative_to(entry.parent)): path for path in paths}
    return {place: source for place, source in links.items() if folder.exists(source)}


def _files(folder: Folder, kept: Json, links: dict[str, Path]) -> list[Item]:
    items: list[Item] = []
    directories = []
    for base in (one for one in folder.lineage if one != folder.home):
        own = base / ".opencode"
        for name, kind in _CODE.items():
            scripts = (path for path in folder.entries(own / name) if path.suffix in (".js", ".ts"))
            items += (file_item(kind, base, path) for path in scripts)
        manifest = folder.settings(own / "package.json")
        for key in ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies"):
            # It adds its own package to this file, and installs all the others.
            for name, version in object_at(manifest, key).items():
                if name != "@opencode-ai/plugin" or not re.fullmatch(r"[\d.^~*]+", str(version)):
                    items.append(Item("package", name, base, ".opencode/package.json", str(version)))
        directories += [(base, own / name, kind) for name, kind in _MARKDOWN.items()]
        directories += [(base, base / place, "skill") for place in _OTHER_AGENTS_SKILLS]
    for place in strings(object_at(kept, "skills").pop("paths", None)):
        directory = folder.home / place[2:] if place.startswith("~/") else folder.project / place
        base = folder.project if directory.is_relative_to(folder.project) else directory
        directories.append((base, directory, "skill"))
    for number, (base, directory, kind) in enumerate(directories):
        code_in = _code_in if kind in ("skill", "command") else _code_in_front_matter
        running, harmless = sort_markdown(folder, base, directory, kind, code_in)
        items += running
        parent = f"skills/{number}" if kind == "skill" else f"{kind}s"
        for path in harmless:
            links.setdefault(f"{parent}/{path.relative_to(directory)}", path)
    return items


def _instructions(folder: Folder, patterns: list[str]) -> list[str]:
    by_name = (
        [base / name for base in folder.lineage if folder.exists(base / name)]
        for name in ("AGENTS.md", "CLAUDE.md", "CONTEXT.md")
    )
    found = [str(path) for path in next(filter(None, by_name), [])]
    for pattern in patterns:
        if pattern.startswith(("/", "~/", "http://", "https://")):
            found.append(pattern)
        else:
            found += (str(path) for base in folder.lineage for path in folder.matches(base, pattern))
    return found


def _code_in_front_matter(text: str) -> Iterator[str]:
    if script := _SCRIPTED_FRONT_MATTER.match(text):
        yield script[0]


def _code_in(text: str) -> Iterator[str]:
    yield from _code_in_front_matter(text)
    yield from _INLINE_COMMAND.findall(text)
