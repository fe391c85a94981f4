"""Identifies an item by all that decides what it does. These calls block."""

import glob
import hashlib
import json
import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

from tripod.app.trust.reading import FolderReader
from tripod.legs.trust import Item

# Running an item writes to these, which must not end the trust in it.
_GENERATED = (".git", "node_modules", "__pycache__", ".DS_Store")
_PROJECT_VARIABLE = re.compile(r"\$\{?(\w+_PROJECT_DIR|PWD)(:-[^}]*)?\}?|\$\(git rev-parse --show-toplevel\)")
_SCRIPT_SUFFIXES = (".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rb", ".pl", ".php")
_WORD = re.compile(r"""[^\s"'`;&|()<>=]+""")
_MODULE = re.compile(r"-m\s+([\w.]+)")
_INTERPRETER = re.compile(r"(ba|z|da)?sh|source|\.|python[\d.]*|node|bun|deno|tsx|ts-node|ruby|perl|php|uv")
_QUOTED = re.compile(r""""([^"]+)"|'([^']+)'""")


def digest_of(item: Item, folder: FolderReader) -> str:
    """It leaves out where the folder is, so that a worktree's copy of an item has the same one."""
    sources = [
        (str(path.relative_to(source)), _contents(path))
        for named in item.sources
        for source in _expanded(named)
        for path in folder.files(source, _GENERATED)
    ]
    scripts = set(map(_contents, _scripts(item, folder.project)))
    whole = (item.kind, item.name, item.file, item.definition, sources, sorted(scripts - {""}))
    return combined(whole)


def combined(parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _expanded(path: Path) -> list[Path]:
    with suppress(OSError, ValueError):
        if "*" in str(path):
            return sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207 (it is absolute)
    return [path]


def _scripts(item: Item, project: Path) -> set[Path]:
    """Every script of the folder's that a word could name, from any directory that another word names."""
    text = _PROJECT_VARIABLE.sub(".", "\n".join(item.commands))
    unquoted = re.sub("[\"']", "", text)
    words = {*_WORD.findall(unquoted), *map("".join, _QUOTED.findall(text))}
    words |= set(_shell_words(text))
    has_interpreter = any(_INTERPRETER.fullmatch(word.rpartition("/")[2]) for word in words)
    modules = {name.replace(".", "/") for name in _MODULE.findall(unquoted)}
    words |= {module + ending for module in modules for ending in (".py", "/__main__.py")}
    roots = {project, item.folder}
    bases = roots | {root / word for root in roots for word in words if os.path.isdir(root / word)}  # noqa: PTH112 (never raises)
    paths = {Path(os.path.normpath(base / word)) for base in bases for word in words}
    return {
        path for path in paths if any(map(path.is_relative_to, roots)) and _is_script(path, has_interpreter)
    }


def _shell_words(text: str) -> list[str]:
    with suppress(ValueError):
        return shlex.split(text)
    return []


def _is_script(path: Path, has_interpreter: bool) -> bool:
    with suppress(OSError, ValueError):
        # An installed tool changes with every upgrade, and does not come with the repository.
        if path.is_file() and {"node_modules", ".venv"}.isdisjoint(path.parts):
            return (has_interpreter and path.suffix in (*_SCRIPT_SUFFIXES, "")) or os.access(path, os.X_OK)
    return False


def _contents(path: Path) -> str:
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""
