"""Reads a TOML file that a user typed, and names each mistake in it."""

import difflib
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from tripod.app.settings.errors import SettingsError
from tripod.app.settings.toml_hints import likely_fix

Model = TypeVar("Model", bound=BaseModel)


def read_toml(path: Path, model: type[Model], explain: Callable[[ErrorDetails], str]) -> Model:
    """A missing file gives the defaults."""
    try:
        raw = path.read_bytes()
        encoding = "utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        return parse_toml(str(path), raw.decode(encoding), model, explain)
    except FileNotFoundError:
        return model()
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise SettingsError(f"{path}: line {line} is not UTF-8. Save the file as UTF-8.") from None
    except OSError as error:
        raise SettingsError(f"{path}: {error}") from None


def parse_toml(path: str, text: str, model: type[Model], explain: Callable[[ErrorDetails], str]) -> Model:
    try:
        return model.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path}: {error}.{likely_fix(text, str(error))}") from None
    except ValidationError as error:
        raise SettingsError("\n".join(f"{path}: {explain(found)}" for found in error.errors())) from None


def unknown_key(key: str, model: type[BaseModel]) -> str:
    known = [field.alias or name for name, field in model.model_fields.items()]
    if close := difflib.get_close_matches(key.rpartition(".")[2].lower(), known, 1):
        return f"{key} is not a setting. Did you mean {close[0]}?"
    return f"{key} is not a setting. The ones here are: {', '.join(known)}."
