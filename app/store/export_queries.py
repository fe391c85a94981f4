"""The queries that take all of one conversation."""

from collections import defaultdict

from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import TurnRow


def turns_of(db: ReadTransaction, conversation: str, first: int = 0) -> list[TurnRow]:
    rows = db.database.execute(
        "SELECT number, started, ended, outcome FROM turns WHERE conversation = ? AND number >= ? "
        "ORDER BY number",
        (conversation, first),
    )
    return [TurnRow(*row) for row in rows]


def images_of(db: ReadTransaction, conversation: str, *, with_data: bool) -> dict[int, list[tuple[str, str]]]:
    """By entry: each picture's type, and its bytes in base64."""
    rows = db.database.execute(
        "SELECT id, mime_type, CASE WHEN ? THEN data ELSE '' END FROM entries JOIN images USING (key) "
        "WHERE conversation = ? ORDER BY id, number",
        (with_data, conversation),
    )
    images = defaultdict(list)
    for entry, mime_type, data in rows:
        images[entry].append((mime_type, data))
    return images
