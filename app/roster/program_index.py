"""Looks for many programs at the cost of one `stat` for each folder. It blocks."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from tripod.app.roster.files import is_executable

# A file system's clock can be this coarse, so a folder that has just changed may change again unseen.
_SETTLING_SECONDS = 2


class ProgramIndex:
    def __init__(self, names: Iterable[str]) -> None:
        self._names = tuple(names)
        # By folder: its identity and time of change, and which of the names it held then.
        self._seen: dict[Path, tuple[tuple[int, int], list[str]]] = {}

    def find(self, folders: Iterable[Path]) -> dict[str, Path]:
        """The first executable of each name."""
        found: dict[str, Path] = {}
        for folder in folders:
            for name in self._names_in(folder):
                if name not in found and is_executable(folder / name):
                    found[name] = folder / name
        return found

    def _names_in(self, folder: Path) -> list[str]:
        try:
            status = folder.stat()
        except (OSError, ValueError):
            return []
        version = (status.st_ino, status.st_mtime_ns)
        if (seen := self._seen.get(folder)) and seen[0] == version:
            return seen[1]
        is_settled = abs(time.time() - status.st_mtime) > _SETTLING_SECONDS
        names = [name for name in self._names if os.path.lexists(folder / name)]
        if is_settled:
            self._seen[folder] = version, names
        return names
