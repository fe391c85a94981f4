"""Changes one setting in config.toml, and keeps the rest of the file as it was typed."""

import os
import shutil
from operator import attrgetter
from pathlib import Path

import tomlkit
from pydantic import ValidationError

from tripod.app.private_files import owner_only
from tripod.app.settings.errors import SettingsError
from tripod.app.settings.settings import Settings, mistake_in, parse_settings
from tripod.app.settings.toml_file import read_text


def set_in_file(path: Path, key: str, value: object) -> str:
    """Gives the new text. `key` is a name, or TABLE.NAME. Blocks."""
    table, _, name = key.rpartition(".")
    try:
        wanted = Settings.model_validate({table: {name: value}} if table else {name: value})
    except ValidationError as error:
        raise SettingsError(mistake_in(error.errors()[0])) from None
    parse_settings(path, old := read_text(path))
    text = _with_setting(old.replace("\r\n", "\n"), table, name, value)
    text = text.replace("\n", "\r\n") if "\r\n" in old else text
    # In a list whose commas begin its lines, tomlkit can put a new entry inside a comment.
    if _entries(parse_settings(path, text), key) != _entries(wanted, key):
        raise SettingsError(f"The way in which {key} is laid out does not allow this. Edit it in {path}.")
    try:
        _replace(path.resolve(), text)
    except OSError as error:
        raise SettingsError(f"Cannot write {path}: {error.strerror}.") from None
    return text


def _entries(settings: Settings, key: str) -> set[object]:
    value = attrgetter(key)(settings)
    return set(value) if isinstance(value, list) else {value}


def _with_setting(text: str, table: str, name: str, value: object) -> str:
    document = tomlkit.parse(text)
    if not table and name not in document:
        # tomlkit would put it between the first heading and that heading's comment.
        return tomlkit.dumps({name: value}) + text
    holder = document.setdefault(table, tomlkit.table()) if table else document
    if isinstance(value, list) and isinstance(listed := holder.get(name), list):
        # Each entry that stays keeps its comment.
        for gone in [one for one in listed if one not in value]:
            listed.remove(gone)
        listed.extend(one for one in value if one not in listed)
    else:
        holder[name] = value
    return tomlkit.dumps(document)


def _replace(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    if exists := file.exists():
        # Renaming would go round a file that is read-only.
        os.close(os.open(file, os.O_WRONLY))
    draft = file.with_name(f".{file.name}.new")
    with open(draft, "w", encoding="utf-8", newline="", opener=owner_only) as output:
        output.write(text)
    if exists:
        shutil.copymode(file, draft)
    draft.replace(file)
