"""What the page needs to know of an entry that only its turn or its neighbours can say."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from tripod.app.conversation.model.entries import Message, Prose, read_body, write_body
from tripod.app.history.corrections import message_before
from tripod.app.store import turns
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import EntryRow
from tripod.app.web.folds import UNTIMED


class Answered(NamedTuple):
    """The message that an answer follows."""

    id: int
    is_taken_back: bool


def messages_answered(
    db: ReadTransaction, conversation: str, rows: Sequence[EntryRow]
) -> dict[int, Answered]:
    """By the id of each finished answer. Its message may not be on the page."""
    answers = (row for row in rows if row.kind == "agent" and not row.open)
    answered: dict[int, Answered] = {}
    found = None
    for answer in sorted(answers, key=lambda row: row.position, reverse=True):
        if not found or found[0].position > answer.position:
            found = None
            with suppress(ValueError):
                found = message_before(db, conversation, answer.position)
        if found:
            answered[answer.id] = Answered(found[0].id, bool(found[1].abandoned_at))
    return answered


def with_times(db: ReadTransaction, conversation: str, rows: Sequence[EntryRow]) -> list[EntryRow]:
    """An earlier Tripod timed only turns. That dates the message that began one, and its last answer."""
    return [_with_time(db, conversation, row) if row.kind in ("user", "agent") else row for row in rows]


def _with_time(db: ReadTransaction, conversation: str, row: EntryRow) -> EntryRow:
    # An entry that cannot be read is drawn as a fault.
    with suppress(ValueError):
        body = read_body(row)
        if isinstance(body, Message | Prose) and not (body.time or row.open or row.parent):
            return replace(row, body=write_body(replace(body, time=_time_of(db, conversation, row))))
    return row


def _time_of(db: ReadTransaction, conversation: str, row: EntryRow) -> float:
    turn = turns.turn(db, conversation, row.turn)
    if not turn or turn.outcome == "replayed":
        return 0
    if row.kind == "user":
        return turn.started if turns.is_at_edge(db, conversation, row, start=True) else 0
    is_last = turn.outcome not in UNTIMED and turns.is_at_edge(db, conversation, row, start=False)
    return (turn.ended or 0) if is_last else 0
