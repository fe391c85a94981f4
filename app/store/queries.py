"""The queries that one feature needs. Entries come in the transcript's order."""

from tripod.app.store.rows import EntryRow, Summary
from tripod.app.store.snapshot import Snapshot


def entries_after(snapshot: Snapshot, conversation: str, position: int, *kinds: str) -> list[EntryRow]:
    """Of these kinds, or of all if none is named."""
    of_kind = f"kind IN ({', '.join('?' * len(kinds))}) AND" if kinds else ""
    where = f"{of_kind} NOT removed AND position > ? ORDER BY position, id"
    return snapshot.entries(conversation, where, *kinds, position)


def entries_in_turn(snapshot: Snapshot, conversation: str, turn: int, kind: str) -> list[EntryRow]:
    return snapshot.entries(conversation, "turn = ? AND kind = ? ORDER BY position", turn, kind)


def entries_from_source(snapshot: Snapshot, conversation: str, source_id: str) -> list[EntryRow]:
    """By the id that the page or the agent gave them."""
    return snapshot.entries(conversation, "source_id = ?", source_id)


def last_message(snapshot: Snapshot, conversation: str) -> EntryRow | None:
    return next(iter(snapshot.entries(conversation, "kind = 'user' ORDER BY position DESC LIMIT 1")), None)


def last_with_prefix(snapshot: Snapshot, conversation: str, turn: int, id_prefix: str) -> EntryRow | None:
    where = "source_id GLOB ? AND turn = ? ORDER BY position DESC LIMIT 1"
    return next(iter(snapshot.entries(conversation, where, f"{id_prefix}*", turn)), None)


def top_level_between(
    snapshot: Snapshot, conversation: str, after: int, before: int, limit: int, *, last_first: bool
) -> list[EntryRow]:
    order = "DESC" if last_first else "ASC"
    where = f"parent = 0 AND position > ? AND position < ? AND NOT removed ORDER BY position {order} LIMIT ?"
    return snapshot.entries(conversation, where, after, before, limit)


def used_conversations(snapshot: Snapshot) -> list[Summary]:
    """The latest first."""
    return snapshot.summaries("NOT deleted AND (used OR imported) ORDER BY active DESC")


def children_of(snapshot: Snapshot, conversation: str) -> list[Summary]:
    return snapshot.summaries("parent = ? AND NOT deleted", conversation)


def in_comparison(snapshot: Snapshot, comparison: str) -> list[Summary]:
    return snapshot.summaries("comparison = ? AND NOT deleted ORDER BY rowid", comparison)


def in_project(snapshot: Snapshot, project: str) -> list[Summary]:
    return snapshot.summaries("project = ? AND NOT deleted", project)


def under_folder(snapshot: Snapshot, folder: str) -> list[Summary]:
    """Deleted ones too."""
    return snapshot.summaries("instr(project, ?) = 1", f"{folder}/")


def integrity(snapshot: Snapshot) -> str:
    """The first damage that SQLite finds, or "ok"."""
    return str(snapshot.database.execute("PRAGMA quick_check(1)").fetchone()[0])


def count_conversations(snapshot: Snapshot) -> int:
    return int(snapshot.database.execute("SELECT count(*) FROM conversations").fetchone()[0])
