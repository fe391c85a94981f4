"""What a folder supplies to Codex. It loads all of `.codex` from a trusted folder, and otherwise none."""

from collections.abc import Iterator
from pathlib import Path

from tripod.legs.codex_settings import own_folder, read_toml, users_settings
from tripod.legs.trust import Folder, Item, Survey, file_item, merged, setting_item, unreadable_item
from tripod.legs.wire import Json, object_at, text_at

MODE_VARIABLE = "INITIAL_AGENT_MODE"
_SETTINGS, _HOOKS = ".codex/config.toml", ".codex/hooks.json"
# These run nothing and allow nothing. Any other setting waits for trust.
_HARMLESS = (
    "model model_reasoning_effort plan_mode_reasoning_effort model_reasoning_summary model_verbosity "
    "model_context_window model_auto_compact_token_limit review_model personality developer_instructions "
    "project_doc_max_bytes hide_agent_reasoning tui"
)


def survey(folder: Folder) -> Survey:
    user = users_settings(folder)
    root = folder.lineage[-1]
    # Outside a repository it looks no higher than the project.
    bases = folder.lineage if folder.exists(root / ".git") else (folder.project,)
    own = own_folder(folder.environment).resolve()
    items: list[Item] = []
    settings: Json = {}
    for base in reversed(bases):
        if (base / ".codex").resolve() != own:
            items += _items(folder, base)
            settings = merged(settings, read_toml(folder, base / _SETTINGS) or {})
        if folder.main_checkout:
            # A worktree runs the hooks of its main checkout.
            original = folder.main_checkout / base.relative_to(root)
            items += (item for item in _items(folder, original) if item.kind == "hook")
    places = filter(None, (folder.project, bases[-1], folder.main_checkout))
    decisions = (text_at(user, "projects", str(place), "trust_level") for place in places)
    restriction = {"sandbox_mode": "read-only"} if settings.get("sandbox_mode") == "read-only" else {}
    return Survey(
        tuple(items),
        next(filter(None, decisions), "") == "trusted",
        options=_first_mode(folder, user | settings),
        kept_options=_first_mode(folder, user | restriction),
        caveat="Until then, Codex also leaves out the folder's AGENTS.md." if items else "",
    )


def _first_mode(folder: Folder, settings: Json) -> dict[str, str]:
    """Left alone, the adapter ignores these settings, and has a model approve what Codex would ask about."""
    sandbox = settings.get("sandbox_mode")
    if folder.environment.get(MODE_VARIABLE) or (settings.get("default_permissions") and not sandbox):
        return {}
    if sandbox == "read-only":
        return {"mode": "read-only"}
    if sandbox == "danger-full-access" and settings.get("approval_policy") == "never":
        return {"mode": "agent-full-access"}
    is_reviewed = settings.get("approvals_reviewer") in ("auto_review", "guardian_subagent")
    return {"mode": "agent" if is_reviewed else "workspace-write"}


def _items(folder: Folder, base: Path) -> Iterator[Item]:
    settings, hooks = read_toml(folder, base / _SETTINGS), folder.settings(base / _HOOKS)
    for file, read in ((_SETTINGS, settings), (_HOOKS, hooks)):
        if read is None:
            yield unreadable_item(base, base / file)
        for event, groups in object_at(read, "hooks").items():
            yield setting_item("hook", event, base, file, _plain(groups))
    for key, value in (settings or {}).items():
        if key == "mcp_servers" and isinstance(value, dict):
            yield from (
                setting_item("MCP server", name, base, _SETTINGS, _plain(value[name])) for name in value
            )
        elif key not in ("hooks", *_HARMLESS.split()):
            yield setting_item("setting", key, base, _SETTINGS, _plain(value))
    for name, kind, suffix in (("rules", "rules", ".rules"), ("agents", "agent", ".toml")):
        paths = folder.files(base / ".codex" / name)
        yield from (file_item(kind, base, path) for path in paths if path.suffix == suffix)


def _plain(value: object) -> object:
    """TOML has dates, which JSON lacks."""
    if isinstance(value, dict):
        return {key: _plain(one) for key, one in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return value if isinstance(value, str | int | float | None) else str(value)
