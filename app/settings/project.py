"""A project's .tripod.toml. These calls block."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic_core import ErrorDetails

from tripod.app.settings.errors import SettingsError
from tripod.app.settings.toml_file import parse_toml, read_toml, unknown_key

NAME = ".tripod.toml"
INCLUDE_FILE = ".worktreeinclude"
COMMANDS = ("setup", "run", "check", "teardown")
_LARGEST_BYTES = 2**16


def _a_command(value: object) -> str:
    # A list could be one command's words or several commands.
    if not isinstance(value, str) or "\0" in value:
        raise ValueError('It must be one shell command in quotes. Join several like "a && b"')
    return value.strip()


def _patterns(value: object) -> object:
    patterns = [value] if isinstance(value, str) else value
    if not (isinstance(patterns, list) and all(isinstance(pattern, str) for pattern in patterns)):
        raise ValueError('It must be a list of patterns, like [".env", "config/*.key"]')
    return patterns


_Command = Annotated[str, BeforeValidator(_a_command)]


class ProjectSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    # BaseModel has a method named `copy`.
    patterns: Annotated[list[str], BeforeValidator(_patterns)] = Field(default=[], alias="copy")
    setup: _Command = ""
    run: _Command = ""
    check: _Command = ""
    teardown: _Command = ""


def settings_file(project: Path, origin: Path | None) -> Path:
    """A worktree without the file takes its project's, where it may be ignored or not yet committed."""
    return project / NAME if not origin or (project / NAME).exists() else origin / NAME


def read_project_settings(path: Path) -> ProjectSettings:
    """Raises SettingsError."""
    # A repository can make it a link to a device.
    if path.exists() and not (path.is_file() and path.stat().st_size <= _LARGEST_BYTES):
        raise SettingsError(f"{path}: it must be a file of at most {_LARGEST_BYTES // 1024} kB.")
    return read_toml(path, ProjectSettings, _mistake)


def check_project_settings(text: str) -> None:
    """Raises SettingsError."""
    parse_toml(NAME, text, ProjectSettings, _mistake)


def _mistake(error: ErrorDetails) -> str:
    key = str(error["loc"][0])
    if error["type"] != "extra_forbidden":
        return f"{key}: {error['msg'].removeprefix('Value error, ')}."
    if isinstance(error["input"], dict):
        return f"[{key}] is not a setting. The file takes no headings: remove that line."
    return unknown_key(key, ProjectSettings)
