"""The stored record of a place where the model's context stops being what the transcript shows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ContextChange:
    """The body of a `compaction`, `cleared` or `rewind` entry."""

    text: str
    # What the model was given in place of the turns that it lost.
    summary: str = ""
    # False for a compaction that failed, was stopped, or is still running.
    applied: bool = True
    # After a cleared context: the agent's session that ran up to here.
    previous_session: str = ""
    previous_start: int = 0
    # While the turns that a rewind took back can be returned to: the conversation's status as JSON, and
    # the messages that the model had.
    left_status: str = ""
    left_messages: tuple[int, ...] = ()
    # How many turns Tripod took back, and whether they changed files.
    taken_back: int = 0
    changed_files: bool = False
