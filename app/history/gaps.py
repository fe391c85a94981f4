"""Says when an export or a search may miss turns that only an agent's own store has."""

from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import Summary
from tripod.app.store.stored_sessions import with_stale_session
from tripod.legs.wire import object_in, text_at


def search_warning(db: ReadTransaction, leg: str, project: str) -> str:
    count = sum(_is_behind(db, one) for one in with_stale_session(db, leg, project))
    if not count:
        return ""
    subject = "1 conversation has" if count == 1 else f"{count} conversations have"
    return f"{subject} turns from outside Tripod that were not searched. Press “Import all” to read them."


def export_warning(db: ReadTransaction, summary: Summary) -> str:
    """Empty unless the agent's own store is known to have more than Tripod's."""
    advice = "Open it in Tripod once, then export it again."
    if summary.imported and not db.last_position(summary.id):
        return (
            f"This conversation is stored by {summary.agent_name}, and Tripod has not read it yet. {advice}"
        )
    if _is_behind(db, summary):
        return f"This conversation has changed outside Tripod, so its latest turns may be missing. {advice}"
    return ""


def _is_behind(db: ReadTransaction, summary: Summary) -> bool:
    """Only its present session counts. During a turn, that is ahead only by what Tripod is being sent."""
    row = db.conversation(summary.id)
    session = row and db.session(summary.leg, text_at(object_in(row.details), "session_id"))
    return bool(session and session.stale) and summary.state in ("asleep", "idle", "failed")
