"""The stored records of what changed in a project's files."""

from dataclasses import dataclass

from tripod.app.workspace.checkpoints.versions import FileChange


@dataclass(frozen=True)
class Changed:
    """What a turn, or an undo, did to the project's files. An open entry has what is still being written."""

    files: tuple[FileChange, ...] = ()
    # Files that changed and cannot be put back, and why more may have.
    uncovered: tuple[str, ...] = ()
    problem: str = ""
    # Set when this was the user's doing, and says what they did.
    deed: str = ""
    # What changed during the turn, and is not its work.
    others: tuple[FileChange, ...] = ()
    # False for a turn that was stored before each file had an origin.
    has_origins: bool = False
    # For a Keep: the conversation whose worktree the files come from.
    kept_from: str = ""


@dataclass(frozen=True)
class OpenCheckpoint:
    """Enough to work out what a turn changed, should Tripod be killed before it ends."""

    before: tuple[str, str] | None
    copies: tuple[tuple[str, str], ...]
    turn: int = 0
    # The entry that says so, if the turn has ended and its last snapshot failed.
    entry: int = 0
