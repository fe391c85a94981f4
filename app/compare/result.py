"""The result of one conversation in a comparison."""

import time
from dataclasses import dataclass

from tripod.app.branches.checking import ID_PREFIX
from tripod.app.conversation.model.entries import Tool, read_body
from tripod.app.conversation.model.outcomes import Outcome
from tripod.app.store import queries
from tripod.app.store.export_queries import turns_of
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.team.answers import last_answer

_OUTCOMES = {"failed": Outcome.FAILED, "interrupted": Outcome.INTERRUPTED, "cancelled": Outcome.STOPPED}


@dataclass(frozen=True)
class Result:
    answer: str
    trouble: str
    # Of the last turn, whether or not it has been seen.
    outcome: Outcome
    seconds: float
    # Only if it was run after the last turn.
    check: Tool | None


def result_of(db: ReadTransaction, id: str) -> Result:
    turns = turns_of(db, id)
    row = queries.last_with_prefix(db, id, turns[-1].number if turns else 0, ID_PREFIX)
    ending = turns[-1].outcome if turns else ""
    return Result(
        *last_answer(db, id),
        Outcome.FINISHED if ending in ("end_turn", "") else _OUTCOMES.get(ending, Outcome.INCOMPLETE),
        sum((turn.ended or time.time()) - turn.started for turn in turns),
        check if row and isinstance(check := read_body(row), Tool) else None,
    )
