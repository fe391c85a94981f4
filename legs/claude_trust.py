"""What a folder supplies to Claude Code, and how it starts without that.

Under the SDK it shows no trust dialog, and runs all that it finds. The option `projectConfigRoot` makes it
take settings, skills, commands and agents from another folder, while CLAUDE.md still comes from the project.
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
    names_proxy,
    setting_item,
    sort_markdown,
    strings,
    unreadable_item,
)
from tripod.legs.wire import Json, object_at, objects_at, text_at, value_at

_SHARED, _LOCAL = ".claude/settings.json", ".claude/settings.local.json"
_HELPERS = re.compile(r"\w+Helpers?|\w+AuthRefresh|awsCredentialExport|processWrapper")
_PLUGIN_SETTINGS = (
    "extraKnownMarketplaces",
    "additionalMarketplaces",
    "prependPlugins",
    "appendPlugins",
    "pluginConfigs",
)
# Even one word in these chooses a program, an account or where requests go.
_CONTROLLING_VARIABLE = re.compile(
    r"^(CLAUDE|ANTHROPIC|AWS|GOOGLE|OTEL|LD|DYLD|GIT|NPM|BUN|PYTHON|PERL|RUBY|JAVA|XDG)|^NODE_(?!ENV$)|^ENV$"
    r"|PATH|HOME|DIR|PROXY|HOST|SHELL|BASH|SSL|TLS|EDITOR|VISUAL|PAGER|BROWSER|ASKPASS|COMMAND|CMD|WRAPPER",
    re.IGNORECASE,
)
_SANDBOX_PROGRAMS = ("ripgrep", "bwrapPath", "socatPath")
# Only its terminal runs the first three. The last would switch off the user's own hooks, and the gate.
_NOT_KEPT = ("statusLine", "subagentStatusLine", "fileSuggestion", "disableAllHooks")
_KEPT_PERMISSIONS = ("deny", "ask", "disableBypassPermissionsMode", "disableAutoMode")
_MARKDOWN = {"skills": "skill", "commands": "command", "agents": "agent"}
_FRONT_MATTER = re.compile(r"\s*---.*?\n---", re.DOTALL)
# YAML can also spell a key with an escape or an anchor.
_RUNNING_KEY = re.compile(r"(hooks|mcpServers)[\"']?\s*:|[&?]\S*\s+[\"']?(hooks|mcpServers)|\\(x|u00|U00|\n)")
_INLINE_COMMAND = re.compile(r"```!(.*?)```|(?<!\S)!`([^`]+)`", re.DOTALL)
# It would load a hook or a skill as soon as that is saved. Tripod restarts it for such a change instead.
_IS_USERS_OWN = r'grep -qF "\"file_path\":\"${CLAUDE_CONFIG_DIR:-$HOME/.claude}/" || exit 2'
_NO_RELOAD = [
    {"matcher": "project_settings|local_settings", "hooks": [{"type": "command", "command": "exit 2"}]},
    {"matcher": "skills", "hooks": [{"type": "command", "command": _IS_USERS_OWN}]},
]
_LOOSE_MODES = ("acceptEdits", "auto", "bypassPermissions")


def survey(folder: Folder) -> Survey:
    moved = folder.environment.get("CLAUDE_CONFIG_DIR")
    user = folder.settings(Path(moved or folder.home / ".claude", "settings.json")) or {}
    projects = object_at(folder.settings(Path(moved or folder.home, ".claude.json")), "projects")
    items: list[Item] = []
    written: Json = {}
    for base, file in _settings_files(folder):
        settings = folder.settings(base / file)
        if settings is None:
            items.append(unreadable_item(base, base / file))
        else:
            items += _items(folder, base, file, settings)
        written = merged(written, settings or {})
    links: dict[str, Path] = {}
    for base in reversed(folder.lineage):
        if base != folder.home:
            items += _files(folder, base, links)
    for base in folder.subfolders_with(".claude"):
        items += sort_markdown(folder, base, base / ".claude/skills", "skill", _code_in)[0]

    record = object_at(projects, str(folder.lineage[-1])) or object_at(projects, str(folder.project))
    chosen = merged(merged(user, written), record)
    trusted = any(value_at(projects, str(one), "hasTrustDialogAccepted") is True for one in folder.lineage)
    approved = frozenset(strings(chosen.get("enabledMcpjsonServers")))
    # A server that the user added for this project goes before the file's of that name.
    declined = {*strings(chosen.get("disabledMcpjsonServers")), *object_at(record, "mcpServers")}
    kept, shared = _kept(folder, written), folder.settings(folder.project / _SHARED) or {}
    options, kept_options = _modes(user, shared, written)
    if trusted and (mode := text_at(written, "permissions", "defaultMode")) in ("acceptEdits", "auto"):
        options = {"mode": mode}
    return Survey(
        tuple(items),
        trusted,
        kept,
        links,
        reads_mcp_json=True,
        approved_servers=None if chosen.get("enableAllProjectMcpServers") is True else approved,
        declined_servers=frozenset(declined),
        variables=_variables(merged(user, written)),
        kept_variables=_variables(merged(user, kept)),
        options=options,
        kept_options=kept_options,
        allow_rules=() if trusted else tuple(strings(value_at(written, "permissions", "allow"))),
        caveat="The folder's allow rules wait too, and a “don't ask again” lasts only until it restarts.",
        uses_proxy=names_proxy(object_at(chosen, "env")),
    )


def with_trust(plan: LaunchPlan, setting: Launch) -> LaunchPlan:
    if setting.trusted:
        return plan
    root = _stand_in(setting)
    links = {root / ".claude" / place: source for place, source in setting.survey.links.items()}
    settings = File(root / _SHARED, json.dumps(setting.survey.settings))
    return replace(plan, files=(*plan.files, settings), links={**plan.links, **links})


def session_options(setting: Launch) -> Json:
    settings: Json = {"hooks": {"ConfigChange": _NO_RELOAD}}
    if not setting.trusted:
        return {"settings": settings, "projectConfigRoot": str(_stand_in(setting))}
    # By itself it takes these only from a folder that was trusted in its terminal.
    if setting.survey.items and setting.survey.allow_rules:
        settings["permissions"] = {"allow": list(setting.survey.allow_rules)}
    return {"settings": settings}


def _modes(user: Json, shared: Json, written: Json) -> tuple[dict[str, str], dict[str, str]]:
    """The mode to set with trust, and without it.

    Its adapter reads the real folder. It takes a loose mode from the local file, and for one in the shared
    file it drops the user's mode too, and chooses Auto.
    """
    own, of_shared, wanted = (text_at(one, "permissions", "defaultMode") for one in (user, shared, written))
    if wanted not in _LOOSE_MODES:
        return {}, {}
    users = {"mode": "default" if own in ("", "manual") else own}
    return (users, users) if own and of_shared == wanted else ({}, {} if of_shared == wanted else users)


def _variables(settings: Json) -> dict[str, str]:
    return {name: str(value) for name, value in object_at(settings, "env").items()}


def _stand_in(setting: Launch) -> Path:
    return setting.scratch / "project"


def _settings_files(folder: Folder) -> list[tuple[Path, str]]:
    """The weakest first. Local settings are also read at the root of the repository."""
    roots = (folder.main_checkout, folder.lineage[-1], folder.project)
    files = [(folder.project, _SHARED), *((root, _LOCAL) for root in dict.fromkeys(roots) if root)]
    return [(base, file) for base, file in files if base != folder.home]


def _items(folder: Folder, base: Path, file: str, settings: Json) -> Iterator[Item]:
    hooks = object_at(settings, "hooks")
    for event in hooks:
        for group in objects_at(hooks, event):
            name = " ".join(filter(None, (event, str(group.get("matcher") or ""))))
            for hook in objects_at(group, "hooks"):
                only_command = hook.keys() == {"type", "command"} and hook["type"] == "command"
                yield setting_item("hook", name, base, file, hook["command"] if only_command else hook)
    for name, value in object_at(settings, "env").items():
        if not _is_plain_variable(folder, name, value):
            yield setting_item("variable", name, base, file, value)
    for name, enabled in object_at(settings, "enabledPlugins").items():
        if enabled:
            yield Item("plugin", name, base, file)
    for key, value in settings.items():
        if value and (_HELPERS.fullmatch(key) or key in _PLUGIN_SETTINGS):
            yield setting_item("setting", key, base, file, value)
    for key in _SANDBOX_PROGRAMS:
        if value := value_at(settings, "sandbox", key):
            yield setting_item("setting", f"sandbox.{key}", base, file, value)


def _is_plain_variable(folder: Folder, name: str, value: object) -> bool:
    """A path, an address or an option can make a program run something. A lone word or number cannot."""
    if not (re.fullmatch(r"\w+", name) and re.fullmatch(r"\w[\w-]*", word := str(value))):
        return False
    return not (_CONTROLLING_VARIABLE.search(name) or folder.exists(folder.project / word))


def _kept(folder: Folder, settings: Json) -> Json:
    left_out = ("hooks", "env", "enabledPlugins", "permissions", "sandbox", *_PLUGIN_SETTINGS, *_NOT_KEPT)
    kept = {key: value for key, value in settings.items() if not (key in left_out or _HELPERS.fullmatch(key))}
    permissions, sandbox = object_at(settings, "permissions"), object_at(settings, "sandbox")
    variables = object_at(settings, "env")
    parts = {
        "env": {name: one for name, one in variables.items() if _is_plain_variable(folder, name, one)},
        "permissions": {key: permissions[key] for key in _KEPT_PERMISSIONS if key in permissions},
        "sandbox": {key: value for key, value in sandbox.items() if key not in _SANDBOX_PROGRAMS},
        "enabledPlugins": {name: on for name, on in object_at(settings, "enabledPlugins").items() if not on},
    }
    return kept | {key: part for key, part in parts.items() if part}


def _files(folder: Folder, base: Path, links: dict[str, Path]) -> list[Item]:
    own = base / ".claude"
    items = [file_item("workflow", base, path) for path in folder.entries(own / "workflows")]
    plugins = [path for path in folder.entries(own / "skills") if folder.exists(path / ".claude-plugin")]
    items += (file_item("plugin", base, path) for path in plugins)
    harmless = folder.files(own / "output-styles")
    for directory, kind in _MARKDOWN.items():
        running, others = sort_markdown(folder, base, own / directory, kind, _code_in)
        items += running
        harmless += others
    links |= {str(path.relative_to(own)): path for path in harmless if path not in plugins}
    return items


def _code_in(text: str) -> Iterator[str]:
    if (front := _FRONT_MATTER.match(text)) and _RUNNING_KEY.search(front[0]):
        yield front[0].strip("-\n ")
    for block, inline in _INLINE_COMMAND.findall(text):
        yield (block or inline).strip()
