"""What a project's folder supplies to an agent, and what the agent may keep while that is not trusted."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from tripod.legs.wire import Json

_PROXY = re.compile(r"(https?|all)_proxy", re.IGNORECASE)


class Folder(Protocol):
    """Read-only access to a project and its surroundings, which the app provides."""

    project: Path
    environment: Mapping[str, str]
    home: Path
    # The project, and the folders above it as far as its repository's root, or else all of them.
    lineage: tuple[Path, ...]
    # The main checkout, if the project is in a linked git worktree.
    main_checkout: Path | None

    def exists(self, path: Path) -> bool: ...

    def text(self, path: Path) -> str | None:
        """Empty if there is no such file, and None if it cannot be read."""

    def settings(self, path: Path) -> Json | None:
        """JSON, which may have comments. Empty if there is no such file, and None if it cannot be read."""

    def entries(self, directory: Path) -> list[Path]: ...

    def files(self, path: Path) -> list[Path]:
        """The file itself, or all that are under the directory."""

    def matches(self, directory: Path, pattern: str) -> list[Path]: ...

    def subfolders_with(self, name: str) -> list[Path]:
        """The folders inside the project that hold an entry of this name."""


@dataclass(frozen=True)
class Item:
    """One thing that waits for trust. A change to any field but `folder` makes it another item."""

    kind: str
    name: str
    folder: Path
    # Relative to `folder`.
    file: str
    # As the file has it.
    definition: str = ""
    # Shell commands. The scripts that they run are part of the item.
    commands: tuple[str, ...] = ()
    # Files and directories whose contents are part of the item.
    sources: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Survey:
    """What one agent would take from a folder."""

    items: tuple[Item, ...] = ()
    trusted_in_terminal: bool = False
    # What stays in force without the items: settings, and harmless files by their place in a settings folder.
    settings: Json = field(default_factory=dict)
    links: Mapping[str, Path] = field(default_factory=dict)
    # True when it reads .mcp.json by itself, and so takes each entry as written.
    reads_mcp_json: bool = False
    # Of the servers in .mcp.json: those approved in its terminal (None for all), and those turned down.
    approved_servers: frozenset[str] | None = frozenset()
    declined_servers: frozenset[str] = frozenset()
    # The variables that its settings add, once the folder is trusted and until then.
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    kept_variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    # The options that a new session must be set to, likewise.
    options: Mapping[str, str] = field(default_factory=dict)
    kept_options: Mapping[str, str] = field(default_factory=dict)
    # The folder's rules that let tools run unasked, which the agent has to be handed.
    allow_rules: tuple[str, ...] = ()
    # What else the user should know while the items are left out.
    caveat: str = ""
    # True when its own settings name a proxy.
    uses_proxy: bool = False
    # True when the user has plugins or tools that may need packages from a registry.
    needs_packages: bool = False


def names_proxy(variables: Mapping[str, object]) -> bool:
    return any(value and _PROXY.fullmatch(name) for name, value in variables.items())


def setting_item(kind: str, name: str, folder: Path, file: str, value: object) -> Item:
    definition = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
    return Item(kind, name, folder, file, definition, tuple(_commands(value)))


def file_item(kind: str, folder: Path, path: Path, name: str = "") -> Item:
    return Item(kind, name or path.name, folder, str(path.relative_to(folder)), sources=(path,))


def unreadable_item(folder: Path, path: Path) -> Item:
    """The agent may be able to read what Tripod cannot."""
    return file_item("unreadable file", folder, path)


def merged(first: Json, second: Json) -> Json:
    """Objects are merged, lists are joined, and otherwise the second wins."""
    result = dict(first)
    for key, value in second.items():
        before = result.get(key)
        if isinstance(before, dict) and isinstance(value, dict):
            value = merged(before, value)
        elif isinstance(before, list) and isinstance(value, list):
            value = [*before, *(one for one in value if one not in before)]
        result[key] = value
    return result


def strings(value: object) -> list[str]:
    return [one for one in value if isinstance(one, str)] if isinstance(value, list) else []


def sort_markdown(
    folder: Folder, base: Path, directory: Path, kind: str, code_in: Callable[[str], Iterable[str]]
) -> tuple[list[Item], list[Path]]:
    """Splits a directory of skills, commands or agents into those that run something and the harmless."""
    items, harmless = [], []
    # A skill's other files go with it.
    for unit in folder.entries(directory) if kind == "skill" else folder.files(directory):
        found = []
        for path in folder.files(unit):
            if path.name.lower() == "skill.md" if kind == "skill" else path.suffix.lower() == ".md":
                name, file = path.parent.name if kind == "skill" else path.stem, str(path.relative_to(base))
                if (text := folder.text(path)) is None:
                    found.append(unreadable_item(base, path))
                elif code := tuple(code_in(text)):
                    found.append(Item(kind, name, base, file, "\n".join(code), code))
        items += found
        if not found:
            harmless.append(unit)
    return items, harmless


def _commands(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        yield from (command for one in value for command in _commands(one))
    elif isinstance(value, dict):
        program = value.get("command")
        words = [*(strings(program) or [str(program)]), *strings(value.get("args"))]
        if program:
            yield " ".join(words)
        yield from _commands([one for key, one in value.items() if key not in ("command", "args")])
