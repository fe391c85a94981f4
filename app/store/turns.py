"""Finds a turn's entries without reading the rest of its conversation."""

from typing import NamedTuple

from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import EntryRow, TurnRow

_END = 2**62
_RECENT = 20
# Only these are sure to carry the number of the turn that they lie in.
_OF_ANOTHER_TURN = "SELECT position FROM entries WHERE conversation = ? AND kind IN ('tool', 'agent') AND "


class Extent(NamedTuple):
    # The turn lies between these positions, which are not its own.
    after: int
    before: int
    calls: int
    # It grows when any entry there changes.
    revision: int


def turn(db: ReadTransaction, conversation: str, number: int) -> TurnRow | None:
    row = db.database.execute(
        "SELECT number, started, ended, outcome FROM turns WHERE conversation = ? AND number = ?",
        (conversation, number),
    ).fetchone()
    return TurnRow(*row) if row else None


def ended_since(db: ReadTransaction, conversation: str, revision: int) -> list[int]:
    """Among the latest."""
    rows = db.database.execute(
        "SELECT number, ended, revision FROM turns WHERE conversation = ? ORDER BY number DESC LIMIT ?",
        (conversation, _RECENT),
    )
    return [number for number, ended, changed in rows if ended and changed > revision]


def extent_of(db: ReadTransaction, conversation: str, number: int, near: int | None) -> Extent:
    """`near` is a position in the turn. Without one, the search begins at the end."""
    earlier = db.database.execute(
        _OF_ANOTHER_TURN + "position <= ? AND turn < ? ORDER BY position DESC LIMIT 1",
        (conversation, near or _END, number),
    ).fetchone()
    after = earlier[0] if earlier else 0
    later = db.database.execute(
        _OF_ANOTHER_TURN + "position > ? AND turn > ? ORDER BY position LIMIT 1",
        (conversation, after, number),
    ).fetchone()
    before = later[0] if later else _END
    calls, revision = db.database.execute(
        """SELECT total(kind = 'tool' AND NOT removed), max(revision)
        FROM entries INDEXED BY entries_by_position
        WHERE conversation = ? AND position > ? AND position < ? AND turn = ?""",
        (conversation, after, before, number),
    ).fetchone()
    return Extent(after, before, int(calls), revision or 0)


def is_at_edge(db: ReadTransaction, conversation: str, row: EntryRow, *, start: bool) -> bool:
    """Whether nothing was said or done before it in its turn, or else after it."""
    side = "< ? ORDER BY position DESC" if start else "> ? ORDER BY position"
    neighbour = db.database.execute(
        f"""SELECT turn FROM entries WHERE conversation = ? AND kind IN ('user', 'agent', 'thought', 'tool')
        AND NOT removed AND position {side} LIMIT 1""",
        (conversation, row.position),
    ).fetchone()
    return not neighbour or neighbour[0] != row.turn
