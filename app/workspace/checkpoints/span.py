"""What changed in a project between the start of a turn and its end."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from tripod.app.workspace.checkpoints.pruning import keep
from tripod.app.workspace.checkpoints.restoring import combined
from tripod.app.workspace.checkpoints.snapshots import Snapshot, Snapshots
from tripod.app.workspace.checkpoints.texts import counted
from tripod.app.workspace.checkpoints.versions import CheckpointError, FileChange, LimitError

_MOST_COUNTED = 500
CHANGED_EARLY = "It changed while the checkpoint was being taken"


@dataclass
class Span:
    before: Snapshot | None = None
    problem: str = ""
    # Sending does not wait for the snapshot, so the agent can have got to these files first.
    early: list[FileChange] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    # The versions that were saved one by one, and which of those count for more than the snapshot's.
    copies: dict[str, str] = field(default_factory=dict)
    overriding: set[str] = field(default_factory=set)
    # The folders that held no file at the start; None if that is not known.
    bare_folders: set[str] | None = None
    # The last snapshot before the turn, and when the turn began, if its own could not be taken.
    fallback: tuple[Snapshot, float] | None = None
    # True when closing failed in a way that may pass, as a full disk does.
    can_retry: bool = False

    def open(self, snapshots: Snapshots, began: float) -> None:
        previous = snapshots.latest
        try:
            before = snapshots.take()
            if previous:
                since = {change.path: change for change in snapshots.compare(previous, before)[0]}
                touched = snapshots.touched_since(began, since)
                self.early = [replace(since[path], doubt=CHANGED_EARLY) for path in touched]
            else:
                self.missed = snapshots.touched_since(began, before.files)
            self.before = before
        except CheckpointError as error:
            self.problem = str(error)
            self.fallback = (previous, began) if previous and not isinstance(error, LimitError) else None
            return
        with suppress(CheckpointError, OSError):
            self.bare_folders = snapshots.bare_folders()

    def save_copies(self, snapshots: Snapshots, paths: Iterable[str], *, of_all: bool) -> bool:
        """Of the files that the snapshot may lack. Says whether any is a file that exists."""
        before = self.before
        doubtful = {*self.missed, *(change.path for change in self.early)}
        wanted = [
            path for path in paths if of_all or not before or path not in before.files or path in doubtful
        ]
        for path in wanted:
            if path not in self.copies:
                self.copies = self.copies | {path: snapshots.versions.current(path, save=True)}
                self.overriding |= set() if before else {path}
        return any(self.copies[path] for path in wanted)

    def close(self, snapshots: Snapshots, named: Iterable[str]) -> tuple[list[FileChange], list[str]]:
        """Gives the changes, and the files whose change cannot be undone."""
        self.can_retry = False
        changes, uncovered = self._compare(snapshots, named)
        for path, old in self.copies.items():
            if path not in changes or path in self.overriding:
                try:
                    changes[path] = FileChange(path, old, snapshots.versions.current(path, save=True))
                except CheckpointError:
                    uncovered.add(path)
        files = self._with_folders(combined(changes.values()))
        files[:_MOST_COUNTED] = (counted(snapshots.versions, change) for change in files[:_MOST_COUNTED])
        try:
            keep(snapshots.folder, files)
        except OSError:
            self.can_retry = True
        return files, sorted(uncovered - (changes.keys() & self.copies.keys()))

    def _compare(self, snapshots: Snapshots, named: Iterable[str]) -> tuple[dict[str, FileChange], set[str]]:
        if not (before := self.before or (self.fallback[0] if self.fallback else None)):
            return {}, set()
        try:
            after = snapshots.take()
            changes, left_out = snapshots.compare(before, after)
        except CheckpointError as error:
            self.problem, self.can_retry = str(error), not isinstance(error, LimitError)
            return {}, set()
        self.problem = ""
        if self.fallback:
            changes = _since_fallback(snapshots, changes, self.fallback[1])
        by_path = {change.path: change for change in combined((*self.early, *changes))}
        unseen = (path for path in named if path not in before.files and path not in after.files)
        return by_path, {
            *left_out,
            *self.missed,
            *(path for path in unseen if (snapshots.project / path).exists()),
        }

    def _with_folders(self, changes: list[FileChange]) -> list[FileChange]:
        if not self.before or self.bare_folders is None or all(change.old for change in changes):
            return changes
        occupied = {path.rpartition("/")[0] for path in self.before.files}
        occupied |= {str(folder) for path in occupied for folder in PurePosixPath(path).parents}
        bare = self.bare_folders

        def made_for(path: str) -> str:
            folders = map(str, PurePosixPath(path).parents[-2::-1])
            outermost = next((folder for folder in folders if folder not in occupied), "")
            return "" if outermost in bare else outermost

        return [change if change.old else replace(change, folder=made_for(change.path)) for change in changes]


def _since_fallback(snapshots: Snapshots, changes: list[FileChange], began: float) -> list[FileChange]:
    doubt = "The turn's checkpoint failed, so this goes back to the one before"
    return [replace(one, doubt=doubt) for one in changes if snapshots.changed_by(one.path) >= began]
