"""What git says of each file in a project. Blocks."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from tripod.app.workspace.git import ask_git, only_touched, without_own_filters

# How many fields come before the path, in each kind of record.
_FIELDS = {"1": 8, "u": 10, "?": 1, "!": 1}


class Mark(StrEnum):
    MODIFIED = "modified"
    ADDED = "added"
    DELETED = "deleted"
    CONFLICTED = "conflicted"
    UNTRACKED = "untracked"
    IGNORED = "ignored"
    HOLDS_CHANGES = "holds changes"


@dataclass
class Marks:
    """Paths are within the project, and the project's own is empty."""

    _own: dict[str, Mark] = field(default_factory=dict)
    # By folder: each name that leads to a deleted file, and whether it is a folder.
    deleted: dict[str, dict[str, bool]] = field(default_factory=dict)

    def of(self, path: str) -> Mark | None:
        if mark := self._own.get(path):
            return mark
        while path:
            path = path.rpartition("/")[0]
            if (mark := self._own.get(path)) in (Mark.UNTRACKED, Mark.IGNORED):
                return mark
        return None

    def add(self, path: str, mark: Mark) -> None:
        self._own[path] = mark
        is_folder = False
        while path and mark is not Mark.IGNORED:
            path, _, name = path.rpartition("/")
            self._own.setdefault(path, Mark.HOLDS_CHANGES)
            if mark is Mark.DELETED:
                self.deleted.setdefault(path, {})[name] = is_folder
            is_folder = True


def read_marks(project: Path) -> Marks:
    """There are none in a plain folder, or in one that a repository above it ignores."""
    marks = Marks()
    if (prefix := ask_git(project, "rev-parse", "--show-prefix")) is None:
        return marks
    prefix, settings = prefix.removesuffix("\n"), without_own_filters(project)
    status = ask_git(
        project,
        *("status", "--porcelain=v2", "-z", "--untracked-files=normal", "--ignored=matching", "--no-renames"),
        # Looking inside a submodule would run git under that repository's settings.
        *("--ignore-submodules=dirty", "--", "."),
        settings=settings,
    )
    records = [record for record in (status or "").split("\0") if record[:1] in _FIELDS]
    unchanged = only_touched(project, records, settings)
    for record in records:
        whole, mark = record.split(" ", _FIELDS[record[0]])[-1], _mark(record)
        path = whole[len(prefix) :].removesuffix("/")
        if path not in unchanged and (path or mark is not Mark.IGNORED):
            marks.add(path, mark)
    return marks


def _mark(record: str) -> Mark:
    if record[0] != "1":
        return {"u": Mark.CONFLICTED, "?": Mark.UNTRACKED, "!": Mark.IGNORED}[record[0]]
    states = record[2:4]
    return Mark.DELETED if "D" in states else Mark.ADDED if "A" in states else Mark.MODIFIED
