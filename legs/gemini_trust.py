"""What a folder supplies to Gemini CLI. A variable overrides its own trust decision for one run."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tripod.legs.gemini_files import (
    own_folder,
    user_settings,
    user_variable_files,
    user_variables,
    variables_in,
)
from tripod.legs.leg import Launch, LaunchPlan
from tripod.legs.trust import Folder, Item, Survey, file_item, setting_item, unreadable_item
from tripod.legs.wire import Json, object_at, value_at

_SETTINGS = ".gemini/settings.json"
# Settings that only change its terminal's looks.
_HARMLESS = ("$schema", "ui", "output")
# It takes these from a folder's .env even without trust, unless they are set.
_ALWAYS_READ = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION")
_CAVEAT = "Until then Gemini CLI starts no MCP server, reads no GEMINI.md here, and has no automatic mode."


def survey(folder: Folder) -> Survey:
    settings, own = user_settings(folder), user_variables(folder)
    file = _variable_file(folder)
    supplied = variables_in(folder, file) if file else {}
    # Without trust it skips .gemini/.env, and reads the nearest plain one.
    plain = _variable_file(folder, ".env")
    blanks = {name: "" for name in _ALWAYS_READ if plain and name in variables_in(folder, plain)}
    return Survey(
        (*_items(folder), *([_variables_item(folder, file)] if file else [])),
        _is_trusted_in_terminal(folder, settings),
        {"loginMethod": _missing_method(settings, {**own, **supplied, **folder.environment})},
        variables=own | supplied,
        kept_variables=blanks | own,
        caveat=_CAVEAT,
    )


def with_trust(plan: LaunchPlan, setting: Launch) -> LaunchPlan:
    """It would leave out the user's own ~/.gemini/.env, and its key, without trust or for a nearer file."""
    decision = {"GEMINI_CLI_TRUST_WORKSPACE": "true" if setting.trusted else "false"}
    found = setting.survey
    kept = {
        name: value
        for name, value in found.kept_variables.items()
        if not setting.trusted or (value and found.variables.get(name) == value)
    }
    return replace(plan, environment={**plan.environment, **decision}, defaults={**plan.defaults, **kept})


def _missing_method(settings: Json, variables: dict[str, str]) -> str:
    """With a key but no method in its settings, it opens a session and then refuses to load it."""
    is_chosen = value_at(settings, "security", "auth", "selectedType") or variables.get(
        "GOOGLE_GEMINI_BASE_URL"
    )
    return "gemini-api-key" if variables.get("GEMINI_API_KEY") and not is_chosen else ""


def _variable_file(folder: Folder, *names: str) -> Path | None:
    """It loads the nearest, however far above the project. None if that is the user's own."""
    above = (folder.project, *folder.project.parents)
    files = (base / name for base in above for name in names or (".gemini/.env", ".env"))
    # A Python environment is often a folder named .env.
    nearest = next(filter(folder.exists, files), None)
    own = (*user_variable_files(folder), folder.home / ".gemini/.env", folder.home / ".env")
    return None if not nearest or nearest in own or folder.entries(nearest) else nearest


def _variables_item(folder: Folder, file: Path) -> Item:
    """Only the names are shown, since the values are often secrets."""
    base = file.parents[1] if file.parent.name == ".gemini" else file.parent
    item = file_item("environment variables", base, file)
    return replace(item, name="", definition=" ".join(variables_in(folder, file)))


def _items(folder: Folder) -> Iterator[Item]:
    base = folder.project
    if base == folder.home or base / ".gemini" == own_folder(folder.environment):
        return
    if (settings := folder.settings(base / _SETTINGS)) is None:
        yield unreadable_item(base, base / _SETTINGS)
    for key, value in (settings or {}).items():
        if (kind := {"mcpServers": "MCP server", "hooks": "hook"}.get(key)) and isinstance(value, dict):
            yield from (setting_item(kind, name, base, _SETTINGS, one) for name, one in value.items())
        elif key not in _HARMLESS:
            yield setting_item("setting", key, base, _SETTINGS, value)
    # An agent's definition can name MCP servers.
    for name, kind in (("agents", "agent"), ("policies", "policy"), ("extensions", "extension")):
        yield from (file_item(kind, base, path) for path in folder.entries(base / ".gemini" / name))


def _is_trusted_in_terminal(folder: Folder, settings: Json) -> bool:
    """The longest rule that covers the project decides."""
    if value_at(settings, "security", "folderTrust", "enabled") is False:
        return True
    moved = folder.environment.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
    file = Path(moved) if moved else own_folder(folder.environment) / "trustedFolders.json"
    rules = object_at(folder.settings(file))
    for path in sorted(rules, key=len, reverse=True):
        if folder.project.is_relative_to(Path(path).parent if rules[path] == "TRUST_PARENT" else path):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False
