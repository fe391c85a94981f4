"""How a turn ended, as the sidebar says it until the user has looked."""

from dataclasses import replace
from enum import StrEnum

from tripod.app.store.rows import Summary


class Outcome(StrEnum):
    """The least pressing first."""

    FINISHED = ""
    STOPPED = "stopped"
    # The turn ended by itself, but with its answer cut off or missing.
    INCOMPLETE = "incomplete"
    INTERRUPTED = "interrupted"
    FAILED = "failed"


def as_unread(summary: Summary, outcome: Outcome) -> Summary:
    """A later turn does not hide a failure that nobody has seen."""
    return replace(
        summary, unread=True, outcome=max(Outcome(summary.outcome), outcome, key=list(Outcome).index)
    )
