"""Which entries lead up to a point: across forks, and without what the model no longer has."""

from collections.abc import Iterable, Iterator

from tripod.app.conversation.model.entries import Message, read_body
from tripod.app.conversation.model.status import Status
from tripod.app.store import queries
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import EntryRow

_ALL = 2**62


def lineage(db: ReadTransaction, id: str, before: int | None) -> list[tuple[str, int | None]]:
    """Oldest first, each conversation with the position at which its part ends."""
    parts: list[tuple[str, int | None]] = []
    part: tuple[str, int | None] | None = (id, before)
    while part and (row := db.conversation(part[0])):
        parts.insert(0, part)
        part = Status.from_json(row.details).ancestor
    return parts


def context_at(db: ReadTransaction, id: str, before: int | None) -> dict[str, list[EntryRow]]:
    """By conversation, oldest first: the top-level entries that are neither cleared nor abandoned."""
    parts: dict[str, list[EntryRow]] = {}
    for conversation, end in lineage(db, id, before):
        # A fork from an abandoned message takes up that branch.
        left_before = _ALL if not end or _is_current_message(db, conversation, end) else end
        for row, abandoned_at in with_abandonment(db.newest_entries(conversation, _ALL, end)):
            if row.kind != "rewind" and not 0 < abandoned_at < left_before:
                if row.kind == "cleared":
                    parts.clear()
                parts.setdefault(conversation, []).append(row)
    return parts


def _is_current_message(db: ReadTransaction, conversation: str, position: int) -> bool:
    rows = queries.entries_after(db, conversation, position - 1, "user")[:1]
    return any(row.position == position and not abandoned_at for row, abandoned_at in with_abandonment(rows))


def with_abandonment(rows: Iterable[EntryRow]) -> Iterator[tuple[EntryRow, int]]:
    """Only a message is marked. What follows it shares the mark, up to the next message or rewind."""
    abandoned_at = 0
    for row in rows:
        if row.kind == "user" and isinstance(message := read_body(row), Message):
            abandoned_at = message.abandoned_at
        elif row.kind == "rewind":
            abandoned_at = 0
        yield row, abandoned_at
