"""Finds the session that holds a message, and the place in it just before that message."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace

from tripod.app.agent.session_records import SessionRecords
from tripod.app.conversation.core.replay_diff import COMPARED_KINDS, find_turn, read_known
from tripod.app.conversation.model.context_change import ContextChange
from tripod.app.conversation.model.entries import Message, read_body
from tripod.app.conversation.model.fork_point import ForkPoint
from tripod.app.conversation.model.replay import split_turns
from tripod.app.conversation.model.status import Status
from tripod.app.store import queries
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import EntryRow
from tripod.app.store.store import Store
from tripod.legs.leg import Leg


async def find_fork_point(
    store: Store,
    conversation: str,
    status: Status,
    leg: Leg,
    environment: Mapping[str, str],
    message: EntryRow,
) -> ForkPoint:
    point = await store.read(lambda db: _session_of(db, conversation, status, message))
    if not ((facts := leg.history) and (forking := facts.forking)):
        return point
    whole = replace(leg, history=replace(facts, locate=forking.locate or facts.locate))
    records = await SessionRecords(whole, environment, point.session_id).read()
    rows = await store.read(
        lambda db: queries.entries_after(db, conversation, point.session_start, *COMPARED_KINDS)
    )

    def place() -> str:
        known = read_known(rows, facts, point.copied_until)
        turn = find_turn(known, split_turns(leg, forking.replay(records)), message.id)
        return forking.place_before(records, turn.message_id) if turn and turn.message_id else ""

    return replace(point, place=await asyncio.to_thread(place))


def _session_of(db: ReadTransaction, conversation: str, status: Status, message: EntryRow) -> ForkPoint:
    asked = read_body(message)
    assert isinstance(asked, Message)
    is_on_same_line = True
    for row in queries.entries_after(db, conversation, message.position, "user", "cleared", "rewind"):
        match read_body(row):
            case Message(abandoned_at=abandoned_at):
                is_on_same_line = abandoned_at == asked.abandoned_at
            case ContextChange() as change if row.kind == "cleared" and is_on_same_line:
                return ForkPoint(change.previous_session, change.previous_start, status.copied_until)
            case ContextChange(left_status=left) if left and row.position == asked.abandoned_at:
                status = Status.from_json(left)
                break
    # After going back and before the next session opens, the message is still in the one to be forked.
    session_id = status.session_id or (status.carried.fork_of if status.carried else "")
    return ForkPoint(session_id, status.session_start, status.copied_until)
