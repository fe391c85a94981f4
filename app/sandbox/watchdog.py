"""Covers what mounts cannot, on Linux. These calls block.

A missing file or a link cannot be mounted over without leaving litter, so a change there is noticed and
taken back. And a mount goes when its file is replaced from outside.
"""

import os
import re
import secrets
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from tripod.app.private_files import not_through_link
from tripod.app.sandbox.mounts import Mounts
from tripod.app.sandbox.policy import Policy, real

_LARGEST_KEPT = 2**20
# Missing; a link's target; a small file's contents; or True for anything else.
_State = None | str | bytes | bool


class Watchdog:
    def __init__(self, policy: Policy, mounts: Mounts, set_aside: Path) -> None:
        self._set_aside = set_aside
        self._required = [*mounts.protected, *mounts.hidden]
        self._granted = list(policy.writable)
        self._missing_hidden = list(map(str, mounts.missing_hidden))
        self._unmounted: dict[Path, _State] = {
            path: _state(path)
            for path in policy.protected
            if path not in mounts.protected and path.parent.is_dir()
        }
        # Where there is no repository yet, an empty folder stands in.
        heads = (path / "HEAD" for path in policy.protected if path.name == ".git" and path.is_dir())
        self._missing_heads = [head for head in heads if not os.path.lexists(head)]
        self._table, self._seen = Path(), b""

    def follow(self, pid: int) -> None:
        self._table = Path(f"/proc/{pid}/mountinfo")
        mounted = _mount_points(self._table.read_bytes())
        self._required = [path for path in self._required if path in mounted]
        self._granted = [path for path in self._granted if path in mounted]

    def exposed(self) -> Path | None:
        """A path that is no longer hidden or protected."""
        if appeared := next(filter(os.path.lexists, self._missing_hidden), None):
            return Path(appeared)
        with suppress(OSError):
            if (table := self._table.read_bytes()) and table != self._seen:
                mounted = _mount_points(table)
                if lost := next((path for path in self._required if path not in mounted), None):
                    return lost
                self._seen = table
        return None

    def is_outdated(self) -> bool:
        """Whether something that it may write has been made or replaced, as when a branch is renamed."""
        if any(map(os.path.lexists, self._missing_heads)):
            return True
        with suppress(OSError):
            return not _mount_points(self._table.read_bytes()).issuperset(self._granted)
        return False

    def watched_around(self, path: Path) -> Path | None:
        return next((one for one in (path, *path.parents) if one in self._unmounted), None)

    def changed(self) -> list[Path]:
        for folder in {path.parent for path in self._unmounted}:
            # An agent could lock Tripod out of the folder.
            with suppress(OSError):
                if not os.access(folder, os.X_OK):
                    _unlock(folder)
        return [path for path, state in self._unmounted.items() if _state(path) != state]

    def equals(self, path: Path, other: Path) -> bool:
        return isinstance(state := _state(path), bytes) and state == _state(other)

    def accept(self, path: Path) -> bool:
        """Watches it as it is now. False if that cannot be done, as for a folder."""
        self._unmounted[path] = state = _state(path)
        return state is None or isinstance(state, bytes)

    def take_back(self, path: Path) -> Path | None:
        """Gives the place where what was there is now kept."""
        # Through a link, this would move a file that is outside the task.
        if real(path.parent) != path.parent:
            raise OSError(f"{path.parent} has been replaced with a link")
        _unlock(path.parent)
        kept = None
        if os.path.lexists(path):
            kept = new_place(self._set_aside, path)
            shutil.move(path, kept)
        if isinstance(before := self._unmounted[path], str):
            path.symlink_to(before)
        elif isinstance(before, bytes):
            with path.open("xb") as file:
                file.write(before)
        self._unmounted[path] = None if before is True else before
        return kept


def new_place(set_aside: Path, path: Path) -> Path:
    (folder := set_aside / secrets.token_hex(4)).mkdir(mode=0o700, parents=True)
    return folder / path.name


def _unlock(folder: Path) -> None:
    if not folder.is_symlink() and (mode := folder.stat().st_mode) & stat.S_IRWXU != stat.S_IRWXU:
        folder.chmod(mode | stat.S_IRWXU)


def _state(path: Path) -> _State:
    if not os.path.lexists(path):
        return None
    with suppress(OSError):
        if path.is_symlink():
            return str(path.readlink())
        with open(path, "rb", opener=not_through_link) as file:
            if path.is_file() and len(content := file.read(_LARGEST_KEPT)) < _LARGEST_KEPT:
                return content
    return True


def _mount_points(table: bytes) -> set[Path]:
    escaped = (line.split(b" ")[4] for line in table.splitlines())
    names = (re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), name) for name in escaped)
    return {Path(os.fsdecode(name)) for name in names}
