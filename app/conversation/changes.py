"""The stored records of what changed in a project's files."""

from dataclasses import dataclass

from tripod.app.workspace.checkpoints.versions import FileChange


@dataclass(frozen=True)
class Changed:
    """What a turn, or an undo, did to the project's files."""

    files: tuple[FileChange, ...] = ()
    # Files that changed and cannot be put back, and why more may have.
    uncovered: tuple[str, ...] = ()
    problem: str = ""
    # Set when this was the user's doing, and says what they did.
    deed: str = ""


@dataclass(frozen=True)
class OpenCheckpoint:
    """Enough to work out what a turn changed, should Tripod be killed before it ends."""

    before: tuple[str, str] | None
    copies: tuple[tuple[str, str], ...]
