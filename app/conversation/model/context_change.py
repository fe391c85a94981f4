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
