"""The folders that a sandboxed agent has been able to write, and how to run a program without their files.

Such a folder can be on PATH, as a virtualenv is, and the agent can put its own `git` there. The list is the
whole process's, since git is run from many places. Until the sandbox is used, it changes nothing.
"""

import json
import os
import re
import shutil
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tripod.app.private_files import write_private

_RESTORED = "TRIPOD_RESTORED"
_LIBRARIES = re.compile(r"LD_(LIBRARY_PATH|PRELOAD|AUDIT)|DYLD_\w+")
_folders: set[Path] = set()
_adding = threading.Lock()


def load(record: Path) -> None:
    """Blocks."""
    with suppress(OSError, ValueError, TypeError):
        _folders.update(map(Path, json.loads(record.read_bytes())))


def add(folder: Path, record: Path) -> None:
    """Blocks."""
    with _adding:
        if not contains(folder):
            write_private(record, json.dumps(sorted(map(str, {*_folders, folder}))))
            _folders.add(folder)


def contains(path: Path) -> bool:
    return bool(_folders) and not _folders.isdisjoint((path, *path.parents))


def outside_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """No program and no library is looked for in those folders."""
    return {**safe_libraries(environment), "PATH": _without_folders(environment.get("PATH", os.defpath))}


def safe_libraries(environment: Mapping[str, str]) -> dict[str, str]:
    return {
        name: _without_folders(one) if _LIBRARIES.fullmatch(name) else one
        for name, one in environment.items()
    }


def outside_program(name: str, environment: Mapping[str, str]) -> str:
    if not _folders:
        return name
    if found := shutil.which(name, path=_without_folders(environment.get("PATH", os.defpath))):
        return found
    raise FileNotFoundError(f"there is no {name} outside the folders that a sandboxed agent can write")


def restorable(original: Mapping[str, str], changed: Mapping[str, str]) -> dict[str, str]:
    """The variables that differ, and one from which `restored` takes the originals."""
    differing = {name: value for name, value in changed.items() if original.get(name) != value}
    # git puts its own programs on PATH.
    return differing | {_RESTORED: json.dumps({name: original.get(name) for name in (*differing, "PATH")})}


def restored(environment: Mapping[str, str]) -> dict[str, str]:
    """For use inside the sandbox."""
    originals = {**environment, **json.loads(environment.get(_RESTORED, "{}")), _RESTORED: None}
    return {name: value for name, value in originals.items() if value is not None}


def for_entering(environment: Mapping[str, str]) -> dict[str, str]:
    """For the programs that start a sandbox. NODE_OPTIONS can name a script in the project."""
    return outside_environment(environment) | dict.fromkeys({"NODE_OPTIONS"} & environment.keys(), "")


def _without_folders(listed: str) -> str:
    """An empty or relative entry means the current folder."""
    if not _folders:
        return listed
    entries = (one for one in listed.split(os.pathsep) if one.startswith("/"))
    kept = [one for one in entries if not (contains(Path(one)) or contains(Path(os.path.realpath(one))))]
    return os.pathsep.join(kept)
