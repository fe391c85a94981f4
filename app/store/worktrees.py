"""The queries and statements for the worktrees that Tripod made."""

import json
from sqlite3 import Connection

from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import Summary
from tripod.app.store.writing import next_revision


def all_worktrees(db: ReadTransaction) -> list[str]:
    return [details for (details,) in db.database.execute("SELECT details FROM worktrees")]


def in_worktrees(db: ReadTransaction) -> list[Summary]:
    """The conversations whose worktree still exists."""
    return db.summaries(
        "project IN (SELECT folder FROM worktrees WHERE NOT removed) AND NOT archived AND NOT deleted"
    )


def unused_worktrees(db: ReadTransaction) -> set[str]:
    """The folders in which every conversation that the user began is archived or deleted."""
    rows = db.database.execute(
        """SELECT folder FROM worktrees WHERE NOT removed AND NOT EXISTS (
            SELECT 1 FROM conversations WHERE project = folder AND archived = 0 AND NOT deleted
            AND used AND parent = ''
        )"""
    )
    return {folder for (folder,) in rows}


def save_worktree(database: Connection, folder: str, branch: str, removed: bool, details: str) -> None:
    database.execute("REPLACE INTO worktrees VALUES (?, ?, ?, ?)", (folder, branch, removed, details))
    _restamp(database, folder)


def delete_worktree(database: Connection, folder: str) -> None:
    database.execute("DELETE FROM worktrees WHERE folder = ?", (folder,))
    _restamp(database, folder)


def _restamp(database: Connection, folder: str) -> None:
    """A conversation's summary includes its worktree, so pages must draw it again."""
    revision = next_revision(database)
    database.execute("UPDATE conversations SET revision = ? WHERE project = ?", (revision, folder))


def branch_of_worktree(db: ReadTransaction, folder: str) -> str:
    """The one that it was made for, which it may have been switched from."""
    row = db.database.execute("SELECT details FROM worktrees WHERE folder = ?", (folder,)).fetchone()
    return str(json.loads(row[0])["name"]) if row else ""
