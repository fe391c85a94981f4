"""Identifies an item by all that decides what it does. These calls block."""

import hashlib
import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tripod.app.trust.reading import FolderReader
from tripod.legs.trust import Item

# Running an item writes to these, which must not end the trust in it.
_GENERATED = (".git", "node_modules", "__pycache__", ".DS_Store")
_PROJECT_VARIABLE = re.compile(r"\$\{?(\w+_PROJECT_DIR|PWD)(:-[^}]*)?\}?|\$\(git rev-parse --show-toplevel\)")
_INTERPRETER = re.compile(r"(ba|z|da)?sh|source|\.|python[\d.]*|node|bun|deno|tsx|ts-node|ruby|perl|php|uv")
_BEFORE_PROGRAM = re.compile(r"\w+=.*|-.*|env|exec|run|npx", re.DOTALL)


def digest_of(item: Item, folder: FolderReader) -> str:
    """It leaves out where the folder is, so that a worktree's copy of an item has the same one."""
    sources = [
        (str(path.relative_to(source)), _contents(path))
        for source in item.sources
        for path in folder.files(source, _GENERATED)
    ]
    scripts = {
        _contents(base / word)
        for command in item.commands
        for word in _programs(_PROJECT_VARIABLE.sub(".", command))
        for base in (folder.project, item.folder)
        if not word.startswith(("/", "~", "$"))
    }
    whole = (item.kind, item.name, item.file, item.definition, sources, sorted(scripts - {""}))
    return combined(whole)


def combined(parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _programs(command: str) -> Iterator[str]:
    """The words that may name a script: each command's program, and what an interpreter is given first."""
    words = shlex.shlex(command.replace("\n", " ; "), posix=True, punctuation_chars=True)
    words.whitespace_split = True
    expects_program = True
    with suppress(ValueError):
        for word in words:
            if word in (";", "&&", "||", "|", "&", "("):
                expects_program = True
            elif expects_program and not _BEFORE_PROGRAM.fullmatch(word):
                expects_program = bool(_INTERPRETER.fullmatch(word.rpartition("/")[2]))
                if not expects_program:
                    yield word


def _contents(path: Path) -> str:
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""
