"""The rows of a project's tree, as far as its folders are open. Blocks."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

from tripod.app.workspace.marks import Mark, Marks
from tripod.app.workspace.reading import Unreadable, locate, opened

PAGE = 500
MOST_ROWS = 5000
_MOST_READ = 50_000
_DEEPEST = 100
_HIDDEN = (".git", ".hg", ".jj", ".svn")
_NUMBER = re.compile(r"[0-9]+")


@dataclass(frozen=True)
class Row:
    """A row of the kind `more` or `note` has the path of the folder that it speaks of."""

    kind: Literal["file", "folder", "more", "note"]
    path: str
    level: int
    label: str
    mark: Mark | None = None
    is_open: bool = False
    is_link: bool = False


@dataclass(frozen=True)
class _Entry:
    name: str
    is_folder: bool
    is_link: bool = False
    is_present: bool = True


@dataclass(frozen=True)
class Tree:
    project: Path
    marks: Marks
    # The open folders, and how many pages of each are shown.
    pages: Mapping[str, int]

    def rows(self) -> list[Row]:
        rows = list(islice(self._rows_in("", 1), MOST_ROWS + 1))
        if len(rows) > MOST_ROWS:
            rows[-1] = Row("note", "", 1, f"The tree stops at {MOST_ROWS:,} rows. Close a folder.")
        return rows

    def _rows_in(self, folder: str, level: int) -> Iterator[Row]:
        deleted = self.marks.deleted.get(folder, {})
        try:
            present = self._entries(folder)
        except (Unreadable, OSError) as problem:
            present = []
            if not deleted or isinstance(problem, PermissionError):
                reason = f"{problem.strerror}." if isinstance(problem, OSError) else problem
                yield Row("note", folder, level, f"This folder cannot be read: {reason}")
                return
        is_whole = len(present) < _MOST_READ
        gone = deleted.keys() - {entry.name for entry in present} if is_whole else ()
        entries = [*present, *(_Entry(name, deleted[name], is_present=False) for name in gone)]
        entries = sorted((entry for entry in entries if entry.name not in _HIDDEN), key=_order)
        shown = PAGE * self.pages.get(folder, 1)
        for entry in entries[:shown]:
            yield (row := self._row(folder, entry, level))
            if row.is_open:
                yield from self._rows_in(row.path, level + 1)
        if not entries:
            yield Row("note", folder, level, "This folder is empty.")
        elif len(entries) > shown:
            left = f"{len(entries) - shown:,}" if is_whole else f"at least {len(entries) - shown:,}"
            yield Row("more", folder, level, f"Show more ({left} left)")

    def _row(self, folder: str, entry: _Entry, level: int) -> Row:
        if (name := os.fsencode(entry.name).decode(errors="replace")) != entry.name:
            return Row("note", folder, level, f"{name} (its name is not UTF-8, so it cannot be opened)")
        path = f"{folder}/{name}" if folder else name
        mark = self.marks.of(path) if entry.is_present else Mark.DELETED
        is_open = entry.is_folder and path in self.pages and level < _DEEPEST
        return Row("folder" if entry.is_folder else "file", path, level, name, mark, is_open, entry.is_link)

    def _entries(self, folder: str) -> list[_Entry]:
        found = locate(self.project, folder)
        with opened(self.project, found) as descriptor, os.scandir(descriptor) as listing:
            return [
                _Entry(one.name, self._leads_to_folder(found / one.name), is_link=True)
                if one.is_symlink()
                else _Entry(one.name, one.is_dir())
                for one in islice(listing, _MOST_READ)
            ]

    def _leads_to_folder(self, link: Path) -> bool:
        """One that leads outside counts as a file, and says so when it is opened."""
        try:
            return locate(self.project, str(link)).is_dir()
        except (Unreadable, OSError):
            return False


def _order(entry: _Entry) -> tuple[bool, str, str]:
    """Folders first, and 2 before 10."""
    padded = _NUMBER.sub(lambda digits: digits[0].zfill(20), entry.name.casefold())
    return not entry.is_folder, padded, entry.name
