"""Puts files back as they were, after saving what they are now."""

import os
import secrets
import stat
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from tripod.app.workspace.checkpoints.versions import (
    LINK,
    PROGRAM,
    CheckpointError,
    FileChange,
    Versions,
    is_direct,
)

_CHANGED_SINCE = "It has been changed since"


@dataclass(frozen=True)
class Step:
    path: str
    now: str
    wanted: str
    # Why the user has to ask for this one, and why it cannot be done at all.
    warning: str = ""
    obstacle: str = ""


def combined(changes: Iterable[FileChange]) -> list[FileChange]:
    """Several turns' changes, in order, as one."""
    by_path: dict[str, FileChange] = {}
    for change in changes:
        if earlier := by_path.get(change.path):
            between = "It was also changed between turns" if earlier.new != change.old else ""
            change = replace(change, old=earlier.old, doubt=earlier.doubt or between or change.doubt)
        by_path[change.path] = change
    return sorted(
        (change for change in by_path.values() if change.old != change.new), key=lambda one: one.path
    )


def plan_undo(versions: Versions, changes: Iterable[FileChange]) -> list[Step]:
    steps = []
    for change in changes:
        try:
            if (now := versions.current(change.path)) != change.old:
                versions.content(change.old)
                steps.append(
                    Step(change.path, now, change.old, change.doubt if now == change.new else _CHANGED_SINCE)
                )
        except CheckpointError as error:
            steps.append(Step(change.path, "", change.old, obstacle=str(error)))
    return steps


def carry_out(versions: Versions, steps: Sequence[Step]) -> tuple[list[FileChange], list[str]]:
    """Gives what was done, and what failed. Nothing is touched unless all of it could be saved."""
    for step in steps:
        if versions.current(step.path, save=True) != step.now:
            raise CheckpointError(f"{step.path} has just been changed")
    done, failures = [], []
    # Deleting comes first, since a file may have taken a folder's place, or a folder a file's.
    for step in sorted(steps, key=lambda step: bool(step.wanted)):
        try:
            _write(versions, step) if step.wanted else (versions.project / step.path).unlink()
            done.append(FileChange(step.path, step.now, step.wanted))
        except (OSError, CheckpointError) as error:
            failures.append(f"{step.path}: {getattr(error, 'strerror', error)}")
    return sorted(done, key=lambda change: change.path), failures


def _write(versions: Versions, step: Step) -> None:
    file, data = versions.project / step.path, versions.content(step.wanted)
    if not is_direct(versions.project, step.path):
        raise CheckpointError("A folder on the way is now a link")
    file.parent.mkdir(parents=True, exist_ok=True)
    if not step.now and file.is_dir():
        for folder, _, _ in os.walk(file, topdown=False):
            os.rmdir(folder)  # noqa: PTH106
    draft = file.with_name(f".tripod-{secrets.token_hex(6)}")
    try:
        if step.wanted.startswith(LINK):
            draft.symlink_to(os.fsdecode(data))
        else:
            draft.touch(0o600 if versions.was_private(step.path) else 0o666)
            # git knows only whether a file may be run; who may read it stays as it is.
            mode = stat.S_IMODE((file if file.is_file() else draft).stat().st_mode) & ~0o111
            draft.chmod(0o600)
            draft.write_bytes(data)
            draft.chmod(mode | (mode & 0o444) >> 2 if step.wanted.startswith(PROGRAM) else mode)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
