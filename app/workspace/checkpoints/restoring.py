"""Plans an undo, and writes files so that an interrupted run can be finished or taken back."""

import hashlib
import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from tripod.app.workspace.checkpoints.spelling import colliding, misspelled
from tripod.app.workspace.checkpoints.versions import (
    ABSENT,
    LINK,
    PROGRAM,
    CheckpointError,
    FileChange,
    Origin,
    Versions,
    is_direct,
)

_CHANGED_SINCE = "It has been changed since"


@dataclass(frozen=True)
class RestoreStep:
    path: str
    now: str
    wanted: str
    # Why the user has to ask for this one, and why it cannot be done at all.
    warning: str = ""
    obstacle: str = ""
    origin: Origin = Origin.OWN
    # The outermost folder to remove with the file, if that leaves it empty.
    folder: str = ""
    sources: tuple[str, ...] = ()

    @property
    def is_ticked(self) -> bool:
        return self.origin is Origin.OWN and not (self.warning or self.obstacle)


class Disk:
    """Reads the versions of some files, of which two may be spellings of one name."""

    def __init__(self, versions: Versions, paths: Iterable[str]) -> None:
        self._versions = versions
        self._colliding = colliding(set(paths))

    def version(self, path: str, *, save: bool = False) -> str:
        if path in self._colliding and misspelled(self._versions.project, [path]):
            return ABSENT
        return self._versions.current(path, save=save)


def combined(changes: Iterable[FileChange]) -> list[FileChange]:
    """Several turns' changes, in order, as one."""
    by_path: dict[str, FileChange] = {}
    for change in changes:
        sources = (by_path[path].sources for path in change.sources if path in by_path)
        change = replace(change, sources=tuple(sorted(set(change.sources).union(*sources))))
        by_path[change.path] = _joined(earlier, change) if (earlier := by_path.get(change.path)) else change
    standing = (change for _, change in sorted(by_path.items()) if change.old != change.new)
    return [_with_standing_sources(change, by_path) for change in standing]


def _with_standing_sources(change: FileChange, by_path: Mapping[str, FileChange]) -> FileChange:
    """A source that was made on the way has nothing to come back, so only its doubt counts."""
    sources = [by_path[path] for path in change.sources if path in by_path and path != change.path]
    for source in sources:
        if source.old in (ABSENT, source.new) and (source.doubt or source.origin is not Origin.OWN):
            origin = max(change.origin, source.origin, key=list(Origin).index)
            change = replace(change, origin=origin, doubt=change.doubt or source.doubt)
    return replace(change, sources=tuple(one.path for one in sources if one.old not in (ABSENT, one.new)))


def _joined(earlier: FileChange, later: FileChange) -> FileChange:
    if earlier.new != later.old:
        later = replace(later, origin=Origin.UNSURE, doubt="It was also changed between turns")
    return replace(
        later,
        old=earlier.old,
        origin=max(earlier.origin, later.origin, key=list(Origin).index),
        doubt=earlier.doubt or later.doubt,
        sources=tuple(sorted({*earlier.sources, *later.sources})),
        folder=earlier.folder or later.folder,
    )


def plan_undo(versions: Versions, changes: Sequence[FileChange]) -> list[RestoreStep]:
    disk, steps = Disk(versions, (change.path for change in changes)), {}
    for change in changes:
        step = RestoreStep(
            change.path, "", change.old, origin=change.origin, folder=change.folder, sources=change.sources
        )
        try:
            if (now := disk.version(change.path)) != change.old:
                versions.content(change.old)
                steps[change.path] = replace(step, now=now, warning=change.doubt)
                if now != change.new:
                    # Ticking a whole group must not take this change along.
                    origin = Origin.OTHER if change.origin is Origin.OTHER else Origin.OWN
                    steps[change.path] = replace(step, now=now, warning=_CHANGED_SINCE, origin=origin)
        except CheckpointError as error:
            steps[change.path] = replace(step, obstacle=str(error))
    _hold_back_moved(steps, {change.path for change in changes})
    return list(steps.values())


def _hold_back_moved(steps: dict[str, RestoreStep], in_scope: set[str]) -> None:
    """A file that was moved may be the only copy of its source, unless that comes back."""
    while stuck := {
        step.path: source
        for step in steps.values()
        for source in step.sources
        if step.is_ticked and not (steps[source].is_ticked if source in steps else source in in_scope)
    }:
        for path, source in stuck.items():
            steps[path] = replace(steps[path], warning=f"It came from {source}, which is not being put back")


def prepare(versions: Versions, steps: Sequence[RestoreStep]) -> list[FileChange]:
    """Saves what the files are now, and gives the changes to write. Nothing in the project is touched."""
    disk, changes = Disk(versions, (step.path for step in steps)), []
    deleted = {step.path for step in steps if not step.wanted}
    # Undoing a move is a move the other way.
    moved_to = defaultdict(list)
    for step in steps:
        for source in step.sources:
            moved_to[source].append(step.path)
    for step in steps:
        if disk.version(step.path, save=True) != step.now:
            raise CheckpointError(f"{step.path} has just been changed")
        folders = [str(folder) for folder in PurePosixPath(step.path).parents[:-1]] if step.wanted else []
        missing = [folder for folder in folders if not (versions.project / folder).is_dir()]
        if missing and missing[-1] not in deleted and os.path.lexists(versions.project / missing[-1]):
            raise CheckpointError(f"{step.path} needs a folder where the file {missing[-1]} is")
        folder = (missing[-1] if missing else "") if step.wanted else step.folder
        changes.append(
            FileChange(step.path, step.now, step.wanted, sources=tuple(moved_to[step.path]), folder=folder)
        )
    return sorted(changes, key=lambda change: change.path)


def write_all(versions: Versions, changes: Sequence[FileChange]) -> tuple[list[FileChange], str]:
    """Makes all of the changes or none, however many an earlier run had made.

    Gives those that stand, and the reason if they were taken back. After a failure only those stand that
    could not be taken back.
    """
    disk = Disk(versions, (change.path for change in changes))
    try:
        for change in _deletions_first(changes):
            _make(versions, disk, change)
        return list(changes), ""
    except CheckpointError as error:
        failure = str(error)
    standing = []
    for back in _deletions_first(replace(one, old=one.new, new=one.old) for one in changes):
        with suppress(CheckpointError):
            _make(versions, disk, back)
    for change in changes:
        with suppress(CheckpointError):
            standing += [change] if disk.version(change.path) == change.new else []
    return standing, failure


def _deletions_first(changes: Iterable[FileChange]) -> list[FileChange]:
    """A file may have taken a folder's place, or a folder a file's."""
    return sorted(changes, key=lambda change: (bool(change.new), -change.path.count("/")))


def _make(versions: Versions, disk: Disk, change: FileChange) -> None:
    file = versions.project / change.path
    try:
        if (now := disk.version(change.path)) not in (change.old, change.new):
            raise CheckpointError("It was changed meanwhile")
        if is_direct(versions.project, change.path) and os.path.lexists(_draft_of(file)):
            _draft_of(file).unlink()
        if now != change.new:
            _write(versions, change) if change.new else file.unlink()
        if not change.new and change.folder and is_direct(versions.project, change.path):
            _remove_empty_folders(file, versions.project / change.folder)
    except (OSError, CheckpointError) as error:
        raise CheckpointError(f"{change.path}: {getattr(error, 'strerror', error)}") from None


def _remove_empty_folders(file: Path, outermost: Path) -> None:
    for folder in file.parents:
        if folder.is_relative_to(outermost):
            with suppress(OSError):
                folder.rmdir()


def _draft_of(file: Path) -> Path:
    """The name is fixed, so that the next run finds one that a crash left."""
    return file.with_name(f".tripod-{hashlib.sha256(os.fsencode(file.name)).hexdigest()[:12]}")


def _write(versions: Versions, change: FileChange) -> None:
    file, data = versions.project / change.path, versions.content(change.new)
    if not is_direct(versions.project, change.path):
        raise CheckpointError("A folder on the way is now a link")
    file.parent.mkdir(parents=True, exist_ok=True)
    if not change.old and file.is_dir():
        for folder, _, _ in os.walk(file, topdown=False):
            os.rmdir(folder)  # noqa: PTH106
    if not change.old and os.path.lexists(file):
        raise CheckpointError("A file with that name in another spelling is in the way")
    draft = _draft_of(file)
    try:
        if change.new.startswith(LINK):
            draft.symlink_to(os.fsdecode(data))
        else:
            draft.touch(0o600 if versions.was_private(change.path) else 0o666)
            # git knows only whether a file may be run; who may read it stays as it is.
            mode = stat.S_IMODE((file if file.is_file() else draft).stat().st_mode) & ~0o111
            draft.chmod(0o600)
            draft.write_bytes(data)
            draft.chmod(mode | (mode & 0o444) >> 2 if change.new.startswith(PROGRAM) else mode)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
