"""Checkpointed changes as diffs. Blocks."""

from collections.abc import Iterable
from dataclasses import dataclass

from tripod.app.web.render.diffs import FileDiff, file_diffs
from tripod.app.workspace.checkpoints.texts import as_text
from tripod.app.workspace.checkpoints.versions import CheckpointError, FileChange, Versions

_ROWS_AT_FIRST = 1500
_FILES_AT_FIRST = 50


@dataclass(frozen=True)
class Reviewed:
    change: FileChange
    # With neither, it is loaded when it is unfolded.
    diff: FileDiff | None = None
    why_not: str = ""


def reviewed(versions: Versions, changes: Iterable[FileChange]) -> list[Reviewed]:
    files: list[Reviewed] = []
    rows = 0
    for change in changes:
        is_due = rows < _ROWS_AT_FIRST and len(files) < _FILES_AT_FIRST
        files.append(file := _with_diff(versions, change) if is_due else Reviewed(change))
        rows += len(file.diff.rows) if file.diff else 0
    return files


def _with_diff(versions: Versions, change: FileChange) -> Reviewed:
    try:
        (diff,) = file_diffs([as_text(versions, change)])
    except CheckpointError as error:
        return Reviewed(change, why_not=str(error))
    if diff.rows:
        return Reviewed(change, diff)
    return Reviewed(
        change,
        why_not="Only its line endings or its mode changed" if change.verb == "changed" else "It is empty",
    )
