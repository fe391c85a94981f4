"""Which lines of a turn's diff no longer hold, so that a comment on one can say so. Blocks."""

from tripod.app.workspace.checkpoints.texts import as_text
from tripod.app.workspace.checkpoints.versions import CheckpointError, FileChange, Versions


def outdated_lines(versions: Versions, change: FileChange) -> str:
    """The numbers of those that the file no longer has, or "all" if it has been put back or deleted."""
    try:
        version, data = versions.read(change.path)
        if version == change.new:
            return ""
        if version == change.old or not version:
            return "all"
        written = as_text(versions, change).new
    except CheckpointError:
        return ""
    kept = set(_lines(data.decode(errors="replace")))
    return " ".join(str(number) for number, line in enumerate(_lines(written), 1) if line not in kept)


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").split("\n")
