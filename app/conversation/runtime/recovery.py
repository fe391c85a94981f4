"""Settles what was still open when Tripod was killed."""

from dataclasses import replace
from typing import cast

from tripod.app.conversation.core import retries, wakeups
from tripod.app.conversation.core.transcript import Entry, Transcript
from tripod.app.conversation.model.entries import Changed, Interlude, Message, Notice, Prose
from tripod.app.conversation.model.outcomes import Outcome, as_unread
from tripod.app.conversation.model.status import Status
from tripod.app.conversation.model.transitions import Delivery
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import Changes, ConversationRow
from tripod.legs.history import History

SHUT_DOWN = "Tripod shut down first."
INTERRUPTED = Notice("This turn was interrupted when Tripod shut down.", "warning", offers_continue=True)


def recover(db: ReadTransaction, row: ConversationRow, now: float, history: History | None = None) -> Changes:
    id = row.summary.id
    turn = db.last_turn(id)
    transcript = Transcript(lambda: now, db.last_position(id), turn.number if turn else 0)
    parts = db.parts_since(id, 0)
    has_messages, limit_stop = False, None
    for entry in map(Entry.from_row, db.open_entries(id)):
        match entry.body:
            case Interlude():
                limit_stop = retries.interrupted(transcript, cast(Entry[Interlude], entry))
            case Prose():
                prose = cast(Entry[Prose], entry)
                transcript.extend(prose, "".join(part.text for part in parts if part.entry == entry.id))
                forgotten = bool(history and "interrupted" in history.forgets_after)
                transcript.finish(prose, forgotten=forgotten, is_late=True)
            case Message() as message:
                has_messages = True
                # A queued message may have been started in the moment before the end.
                outcome = Delivery.UNSENT if message.delivery is Delivery.WAITING else Delivery.UNCERTAIN
                transcript.change(entry, message.with_delivery(outcome, SHUT_DOWN), open=False)
            case Changed():
                # It stays open until its files have been written or put back.
                pass
            case _:
                transcript.close(entry)
    summary, status = replace(row.summary, state="asleep"), Status.from_json(row.details)
    if row.summary.state == "failed" and row.summary.unread:
        summary = as_unread(summary, Outcome.FAILED)
    if has_messages or (turn and turn.ended is None):
        summary = as_unread(summary, Outcome.INTERRUPTED)
    if row.summary.state != "failed" and (lost := wakeups.agent_ended(summary.agent_name, status)):
        transcript.notify(lost)
        summary = as_unread(summary, Outcome.INTERRUPTED)
    if turn and turn.ended is None:
        transcript.end_turn(turn, "interrupted")
        transcript.notify(INTERRUPTED)
    status = replace(
        status,
        silent_since=None,
        loading=False,
        shell_running=False,
        background=(),
        held_paused=bool(status.held),
        limit_stop=limit_stop or status.limit_stop,
    )
    summary = replace(summary, carry_on_at=status.carry_on_at)
    changes = transcript.drain_changes()
    changes.conversation = ConversationRow(summary, status.to_json())
    return changes
