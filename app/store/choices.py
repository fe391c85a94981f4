"""The query and statement for what was last chosen for a project's new chat."""

from sqlite3 import Connection

from tripod.app.store.read_transaction import ReadTransaction


def choices_of(db: ReadTransaction, project: str) -> str:
    row = db.database.execute("SELECT details FROM choices WHERE project = ?", (project,)).fetchone()
    return row[0] if row else "{}"


def save_choices(database: Connection, project: str, details: str) -> None:
    database.execute("REPLACE INTO choices VALUES (?, ?)", (project, details))
