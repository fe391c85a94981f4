"""A change to a file as text."""

from collections import Counter
from dataclasses import replace

from tripod.app.workspace.checkpoints.versions import CheckpointError, FileChange, Versions
from tripod.legs.tools import Change

_LARGEST_SHOWN_MEGABYTES = 2


def as_text(versions: Versions, change: FileChange) -> Change:
    """Raises CheckpointError with the reason if there is no text to compare."""
    old, new = versions.content(change.old), versions.content(change.new)
    if b"\0" in old or b"\0" in new:
        raise CheckpointError("It is a binary file")
    if max(len(old), len(new)) > _LARGEST_SHOWN_MEGABYTES * 2**20:
        raise CheckpointError(f"It is larger than {_LARGEST_SHOWN_MEGABYTES} MB, and is not shown")
    return Change(
        change.path, old.decode(errors="replace") if change.old else None, new.decode(errors="replace")
    )


def counted(versions: Versions, change: FileChange) -> FileChange:
    """In linear time, so a line that only moved is not counted."""
    try:
        text = as_text(versions, change)
    except CheckpointError:
        return change
    old, new = Counter((text.old or "").splitlines()), Counter(text.new.splitlines())
    return replace(change, added=(new - old).total(), removed=(old - new).total())
