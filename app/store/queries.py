"""The queries that one feature needs. Entries come in the transcript's order."""

from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import EntryRow, Summary


def entries_after(db: ReadTransaction, conversation: str, position: int, *kinds: str) -> list[EntryRow]:
    """Of these kinds, or of all if none is named."""
    of_kind = f"kind IN ({', '.join('?' * len(kinds))}) AND" if kinds else ""
    where = f"{of_kind} NOT removed AND position > ? ORDER BY position, id"
    return db.entries(conversation, where, *kinds, position)


def latest_of_kind(db: ReadTransaction, conversation: str, kind: str, limit: int) -> list[EntryRow]:
    """The latest first."""
    return db.entries(conversation, "kind = ? AND NOT removed ORDER BY position DESC LIMIT ?", kind, limit)


def entries_in_turn(db: ReadTransaction, conversation: str, turn: int, kind: str) -> list[EntryRow]:
    return db.entries(conversation, "turn = ? AND kind = ? ORDER BY position", turn, kind)


def entries_from_source(db: ReadTransaction, conversation: str, source_id: str) -> list[EntryRow]:
    """By the id that the page or the agent gave them."""
    return db.entries(conversation, "source_id = ?", source_id)


def last_message(db: ReadTransaction, conversation: str) -> EntryRow | None:
    return next(iter(db.entries(conversation, "kind = 'user' ORDER BY position DESC LIMIT 1")), None)


def message_before(db: ReadTransaction, conversation: str, position: int) -> EntryRow | None:
    where = "kind = 'user' AND NOT removed AND position < ? ORDER BY position DESC LIMIT 1"
    return next(iter(db.entries(conversation, where, position)), None)


def last_with_prefix(db: ReadTransaction, conversation: str, turn: int, id_prefix: str) -> EntryRow | None:
    where = "source_id GLOB ? AND turn = ? ORDER BY position DESC LIMIT 1"
    return next(iter(db.entries(conversation, where, f"{id_prefix}*", turn)), None)


def between(
    db: ReadTransaction,
    conversation: str,
    after: int,
    before: int,
    limit: int,
    *,
    last_first: bool,
    parent: int = 0,
) -> list[EntryRow]:
    """At the top level, or else directly under that entry."""
    order = "DESC" if last_first else "ASC"
    where = f"parent = ? AND position > ? AND position < ? AND NOT removed ORDER BY position {order} LIMIT ?"
    return db.entries(conversation, where, parent, after, before, limit)


def all_between(db: ReadTransaction, conversation: str, after: int, before: int) -> list[EntryRow]:
    return db.entries(
        conversation, "position > ? AND position < ? AND NOT removed ORDER BY position", after, before
    )


def first_from_others(db: ReadTransaction, conversation: str, after: int) -> EntryRow | None:
    """The first at the top level that is not the user's message."""
    where = "parent = 0 AND position > ? AND kind != 'user' AND NOT removed ORDER BY position LIMIT 1"
    return next(iter(db.entries(conversation, where, after)), None)


def used_conversations(db: ReadTransaction) -> list[Summary]:
    """The latest first."""
    return db.summaries("NOT deleted AND (used OR imported) ORDER BY active DESC")


def latest_of_agent(db: ReadTransaction, leg: str, limit: int) -> list[Summary]:
    """Of those that were begun in Tripod, and are not archived."""
    where = "leg = ? AND archived = 0 AND used AND NOT imported ORDER BY active DESC LIMIT ?"
    return db.summaries(where, leg, limit)


def children_of(db: ReadTransaction, conversation: str) -> list[Summary]:
    return db.summaries("parent = ? AND NOT deleted", conversation)


def in_comparison(db: ReadTransaction, comparison: str) -> list[Summary]:
    return db.summaries("comparison = ? AND NOT deleted ORDER BY rowid", comparison)


def in_project(db: ReadTransaction, project: str) -> list[Summary]:
    return db.summaries("project = ? AND NOT deleted", project)


def under_folder(db: ReadTransaction, folder: str) -> list[Summary]:
    """Deleted ones too."""
    return db.summaries("instr(project, ?) = 1", f"{folder}/")


def integrity(db: ReadTransaction) -> str:
    """The first damage that SQLite finds, or "ok"."""
    return str(db.database.execute("PRAGMA quick_check(1)").fetchone()[0])


def count_conversations(db: ReadTransaction) -> int:
    return int(db.database.execute("SELECT count(*) FROM conversations").fetchone()[0])
