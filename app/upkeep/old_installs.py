"""The installs that a newer pin has replaced. These calls block."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from tripod.app.roster import pins
from tripod.app.roster.folders import installer_folders, path_folders
from tripod.app.roster.nodes import parse_version
from tripod.legs import BUILT_IN

# Another home leaves it in the installs that it uses.
SHARED_MARK = ".shared"
_VERSION = re.compile(r"-(\d+(?:\.\d+)+)(?=_|$)")
_LOCK_HASH = re.compile(r"_([0-9a-f]{12})$")


def is_shared(home: Path, installs: Path) -> bool:
    """No Tripod can tell which pins the other homes, or their older versions, still run."""
    return installs.resolve() != home / "installs" or (installs / SHARED_MARK).exists()


def mark_if_shared(home: Path, installs: Path) -> None:
    """Only another home's own installs need the mark."""
    with suppress(OSError):
        if installs.name == "installs" and installs.parent != home:
            (installs / SHARED_MARK).touch()


def old_installs(installs: Path) -> Iterator[Path]:
    """Only those whose replacement is installed, since the old one may be the only copy of an agent."""
    current = {_family(one): one for one in _current_folders(installs) if _is_install(one)}
    for folder in sorted(installs.glob("*")):
        newer = current.get(_family(folder))
        is_older = newer and newer.name != folder.name and _versions(folder) <= _versions(newer)
        if is_older and not folder.is_symlink() and _is_install(folder):
            yield folder


def own_references(config_file: Path, environment: Mapping[str, str]) -> Iterator[str]:
    """Texts in which the user may have named an install, to run it themselves."""
    yield from environment.values()
    with suppress(OSError):
        yield config_file.read_text(errors="replace")
    for folder in (*path_folders(environment), *installer_folders(environment)):
        yield os.path.realpath(folder)
        with suppress(OSError), os.scandir(folder) as entries:
            yield from (os.path.realpath(entry) for entry in entries if entry.is_symlink())


def _current_folders(installs: Path) -> Iterable[Path]:
    agents = (pins.agent_folder(installs, leg) for leg in BUILT_IN if leg.package in pins.TESTED_VERSIONS)
    return (
        *agents,
        *(pins.adapters_folder(installs, lock) for lock in pins.LOCKS),
        pins.node_folder(installs),
        pins.sandbox_folder(installs),
    )


def _family(folder: Path) -> str:
    return _LOCK_HASH.sub("_HASH", _VERSION.sub("-VERSION", folder.name))


def _versions(folder: Path) -> list[tuple[int, ...]]:
    return list(map(parse_version, _VERSION.findall(folder.name)))


def _is_install(folder: Path) -> bool:
    """Whether it holds what Tripod puts in a folder of that name."""
    try:
        if named := _LOCK_HASH.search(folder.name):
            return (
                hashlib.sha256((folder / "package-lock.json").read_bytes()).hexdigest().startswith(named[1])
            )
        if (folder / "conda-meta").is_dir():
            return (folder / "bin" / "node").is_file()
        programs = list((folder / "bin").iterdir())
        return [one.readlink().parent for one in programs if one.exists()] == [Path("../node_modules/.bin")]
    except OSError:
        return False
