"""What changed in a project between the start of a turn and its end."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from tripod.app.workspace.checkpoints.pruning import keep
from tripod.app.workspace.checkpoints.restoring import combined
from tripod.app.workspace.checkpoints.snapshots import Snapshot, Snapshots
from tripod.app.workspace.checkpoints.texts import counted
from tripod.app.workspace.checkpoints.versions import CheckpointError, FileChange

_MOST_COUNTED = 500
_EARLY = "It changed while the checkpoint was being taken"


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

    def open(self, snapshots: Snapshots, began: float) -> None:
        try:
            previous, before = snapshots.latest, snapshots.take()
            if previous:
                since = {change.path: change for change in snapshots.compare(previous, before)[0]}
                touched = snapshots.touched_since(began, since)
                self.early = [replace(since[path], doubt=_EARLY) for path in touched]
            else:
                self.missed = snapshots.touched_since(began, before.files)
            self.before = before
        except CheckpointError as error:
            self.problem = str(error)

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

    def close(
        self, snapshots: Snapshots, named: Iterable[str], doubt_about: Callable[[str], str]
    ) -> tuple[list[FileChange], list[str]]:
        """Gives the changes, and the files whose change cannot be undone."""
        changes, uncovered = self._compare(snapshots, named)
        for path, old in self.copies.items():
            if path not in changes or path in self.overriding:
                try:
                    changes[path] = FileChange(path, old, snapshots.versions.current(path, save=True))
                except CheckpointError:
                    uncovered.add(path)
        files = [replace(one, doubt=one.doubt or doubt_about(one.path)) for one in combined(changes.values())]
        files[:_MOST_COUNTED] = (counted(snapshots.versions, change) for change in files[:_MOST_COUNTED])
        with suppress(OSError):
            keep(snapshots.folder, files)
        return files, sorted(uncovered - (changes.keys() & self.copies.keys()))

    def _compare(self, snapshots: Snapshots, named: Iterable[str]) -> tuple[dict[str, FileChange], set[str]]:
        if not self.before:
            return {}, set()
        try:
            after = snapshots.take()
            changes, left_out = snapshots.compare(self.before, after)
        except CheckpointError as error:
            self.problem = str(error)
            return {}, set()
        by_path = {change.path: change for change in combined((*self.early, *changes))}
        unseen = (path for path in named if path not in self.before.files and path not in after.files)
        return by_path, {
            *left_out,
            *self.missed,
            *(path for path in unseen if (snapshots.project / path).exists()),
        }
