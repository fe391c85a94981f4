"""Records what the agents' own stores hold."""

from collections.abc import Iterable
from sqlite3 import Connection

from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import Changes, ConversationRow, SessionRow, Summary
from tripod.app.store.writing import apply_changes


def record_listed(database: Connection, listed: Iterable[tuple[SessionRow, ConversationRow]]) -> None:
    """A session that is new gets its conversation. Of a known one, only the time is taken."""
    for session, conversation in listed:
        known = database.execute(
            "UPDATE sessions SET updated = :updated WHERE leg = :leg AND id = :id", vars(session)
        )
        if not known.rowcount:
            apply_changes(
                database, session.conversation, Changes(conversation, sessions={session.id: session})
            )


def stale_sessions(db: ReadTransaction, leg: str) -> list[SessionRow]:
    rows = db.database.execute(
        """SELECT sessions.* FROM sessions JOIN conversations ON conversations.id = conversation
        WHERE sessions.leg = ? AND NOT deleted AND (NOT synced OR updated > synced) ORDER BY active DESC""",
        (leg,),
    )
    return [SessionRow(*row) for row in rows]


def with_stale_session(db: ReadTransaction, leg: str, project: str) -> list[Summary]:
    """The conversations that may be behind. An empty `leg` or `project` stands for any."""
    return db.summaries(
        """id IN (SELECT conversation FROM sessions WHERE NOT synced OR updated > synced)
        AND NOT deleted AND ? IN ('', leg) AND ? IN ('', project)""",
        leg,
        project,
    )


def mark_synced(database: Connection, sessions: Iterable[SessionRow]) -> None:
    database.executemany(
        "UPDATE sessions SET synced = max(synced, :updated) WHERE leg = :leg AND id = :id",
        map(vars, sessions),
    )


def session_count(db: ReadTransaction, leg: str) -> int:
    count: int = db.database.execute("SELECT count(*) FROM sessions WHERE leg = ?", (leg,)).fetchone()[0]
    return count


def sessions_only_of(db: ReadTransaction, conversation: str) -> set[str]:
    """Without those that another conversation names, as a fork does until it starts."""
    rows = db.database.execute(
        """SELECT id FROM sessions WHERE conversation = ? AND NOT EXISTS (
            SELECT 1 FROM conversations WHERE id != conversation AND leg = sessions.leg
            AND instr(details, '"' || sessions.id || '"'))""",
        (conversation,),
    )
    return {id for (id,) in rows}


def forget_sessions(database: Connection, leg: str, ids: Iterable[str]) -> None:
    database.executemany("DELETE FROM sessions WHERE leg = ? AND id = ?", ((leg, id) for id in ids))
