"""A project's files, for finding one by its name or by what is in it. Blocks."""

from dataclasses import dataclass
from pathlib import Path

from tripod.app.workspace.fuzzy import Searchable
from tripod.app.workspace.listing import Listed, list_files, shallow_first


@dataclass(frozen=True)
class FileIndex:
    names: Searchable
    is_whole: bool


class Indexer:
    """Keeps its index while the files are the same, since making one would slow the typing that it serves."""

    def __init__(self, project: Path) -> None:
        self._project = project
        self._listed = Listed([], is_whole=True)
        self._names = Searchable([])

    def look(self) -> FileIndex:
        listed = list_files(self._project, self._listed)
        if listed.files != self._listed.files:
            self._names = Searchable(shallow_first(set(listed.files)))
        self._listed = listed
        return FileIndex(self._names, listed.is_whole)
