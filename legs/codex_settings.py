"""Reads Codex's own settings."""

from collections.abc import Mapping
from pathlib import Path

from tripod.legs.history import home_in
from tripod.legs.trust import Folder
from tripod.legs.wire import Json, text_at

KEY_VARIABLES = ("CODEX_API_KEY", "OPENAI_API_KEY")


def own_folder(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("CODEX_HOME") or home_in(environment) / ".codex")


def read_toml(folder: Folder, path: Path) -> Json | None:
    """Empty if there is no such file, and None if it cannot be read."""
    if not (text := folder.text(path)):
        return None if text is None else {}
    import tomllib

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        return None


def users_settings(folder: Folder) -> Json:
    return read_toml(folder, own_folder(folder.environment) / "config.toml") or {}


def has_key(environment: Mapping[str, str]) -> bool:
    return any(map(environment.get, KEY_VARIABLES))


def can_skip_login(folder: Folder) -> bool:
    return has_key(folder.environment) or text_at(users_settings(folder), "model_provider") not in (
        "",
        "openai",
    )
