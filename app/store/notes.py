"""The queries and statements for projects' notes."""

import time
from dataclasses import dataclass
from sqlite3 import Connection

from tripod.app.store.read_transaction import ReadTransaction


@dataclass(frozen=True)
class Note:
    id: int
    project: str
    kind: str
    text: str
    author: str
    changed: float


def notes_of(db: ReadTransaction, project: str) -> list[Note]:
    """The latest first."""
    rows = db.database.execute("SELECT * FROM notes WHERE project = ? ORDER BY changed DESC", (project,))
    return [Note(*row) for row in rows]


def add_note(database: Connection, project: str, kind: str, text: str, author: str) -> Note:
    values = (project, kind, text, author, time.time())
    added = database.execute("INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?)", values)
    assert added.lastrowid
    return Note(added.lastrowid, *values)


def change_note(database: Connection, was: Note, kind: str, text: str, author: str) -> Note | None:
    """None if it has changed since it was read."""
    values = (kind, text, author, time.time())
    changed = database.execute(
        "UPDATE notes SET kind = ?, text = ?, author = ?, changed = ? WHERE id = ? AND changed = ?",
        (*values, was.id, was.changed),
    )
    return Note(was.id, was.project, *values) if changed.rowcount else None


def remove_note(database: Connection, project: str, id: int) -> None:
    database.execute("DELETE FROM notes WHERE project = ? AND id = ?", (project, id))
