"""Reads a TOML file that a user typed, and names each mistake in it."""

import difflib
import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from tripod.app.settings.errors import SettingsError
from tripod.app.settings.toml_hints import likely_fix

Model = TypeVar("Model", bound=BaseModel)


def read_text(path: Path) -> str:
    """A missing file is an empty one."""
    try:
        raw = path.read_bytes()
        return raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise SettingsError(f"{path}: line {line} is not UTF-8. Save the file as UTF-8.") from None
    except OSError as error:
        raise SettingsError(f"{path}: {error}") from None


def read_toml(path: Path, model: type[Model], explain: Callable[[ErrorDetails], str]) -> Model:
    return parse_toml(str(path), read_text(path), model, explain)


def parse_toml(path: str, text: str, model: type[Model], explain: Callable[[ErrorDetails], str]) -> Model:
    try:
        return model.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path}: {error}.{likely_fix(text, str(error))}") from None
    except ValidationError as error:
        mistakes = (
            f"{path}: {explain(one)} See line {_line_of(text, one['loc'])}." for one in error.errors()
        )
        raise SettingsError("\n".join(mistakes)) from None


def _line_of(text: str, keys: Sequence[int | str]) -> int:
    """Where that key is set, or else its table. No TOML library keeps positions."""
    lines = text.split("\n")
    line, deepest, start = 1, 0, 1
    for count in range(1, len(lines) + 1):
        with suppress(tomllib.TOMLDecodeError):
            depth, table = 0, tomllib.loads("\n".join(lines[:count]) + "\n")
            while depth < len(keys) and isinstance(table, dict) and keys[depth] in table:
                depth, table = depth + 1, table[str(keys[depth])]
            if depth > deepest:
                line, deepest = start, depth
            start = count + 1
    return line


def unknown_key(key: str, model: type[BaseModel]) -> str:
    known = [field.alias or name for name, field in model.model_fields.items()]
    if close := difflib.get_close_matches(key.rpartition(".")[2].lower(), known, 1):
        return f"{key} is not a setting. Did you mean {close[0]}?"
    return f"{key} is not a setting. The ones here are: {', '.join(known)}."
