"""The statements that change the store. Each function runs inside a transaction."""

import time
from dataclasses import asdict
from sqlite3 import Connection

from tripod.app.store.indexing import index_entries
from tripod.app.store.rows import Changes
from tripod.app.store.spending import add_spending

_ENTRY_KEY = "(SELECT key FROM entries WHERE conversation = ? AND id = ?)"


def next_revision(database: Connection) -> int:
    database.execute("UPDATE clock SET revision = revision + 1")
    revision: int = database.execute("SELECT revision FROM clock").fetchone()[0]
    return revision


def apply_changes(database: Connection, conversation: str, changes: Changes) -> None:
    stamp = {"conversation": conversation, "revision": next_revision(database)}
    if row := changes.conversation:
        database.execute(
            """INSERT INTO conversations VALUES
                (:id, :project, :leg, :agent_name, :mark, :title, :state, :unread, :used, :active,
                 :imported, :pinned, :archived, :deleted, :parent, :comparison, :revision, :details,
                 :outcome, :main_project, :carry_on_at)
            ON CONFLICT (id) DO UPDATE SET title = :title, state = :state, unread = :unread, used = :used,
                active = :active, pinned = :pinned, archived = :archived, deleted = :deleted,
                revision = :revision, details = :details, outcome = :outcome,
                agent_name = :agent_name, mark = :mark, carry_on_at = :carry_on_at""",
            asdict(row.summary) | stamp | {"details": row.details, "main_project": row.summary.main_project},
        )
    database.executemany(
        """INSERT INTO sessions VALUES (:leg, :id, :conversation, :updated, :synced)
        ON CONFLICT (leg, id) DO UPDATE SET conversation = :conversation, synced = max(synced, :synced)""",
        map(vars, changes.sessions.values()),
    )
    database.executemany(
        "REPLACE INTO turns VALUES (:conversation, :number, :started, :ended, :outcome, :revision)",
        (vars(turn) | stamp for turn in changes.turns.values()),
    )
    database.executemany(
        "REPLACE INTO parts VALUES (:conversation, :entry, :number, :revision, :continues, :lead, :text)",
        (vars(part) | stamp for part in changes.parts.values()),
    )
    database.executemany(
        """INSERT INTO entries VALUES
            (NULL, :conversation, :id, :position, :kind, :turn, :source_id, :parent, :open, :removed,
             :revision, :body)
        ON CONFLICT (conversation, id) DO UPDATE SET position = :position, turn = :turn, open = :open,
            removed = :removed, revision = :revision, body = :body""",
        (vars(entry) | stamp for entry in changes.entries.values()),
    )
    # A closed entry's body holds its whole text.
    database.executemany(
        "DELETE FROM parts WHERE conversation = ? AND entry = ?",
        ((conversation, entry.id) for entry in changes.entries.values() if not entry.open),
    )
    database.executemany(
        f"REPLACE INTO bulk VALUES ({_ENTRY_KEY}, ?)",
        ((conversation, entry, text) for entry, text in changes.bulk.items()),
    )
    database.executemany(
        f"REPLACE INTO images VALUES ({_ENTRY_KEY}, ?, ?, ?)",
        ((conversation, *place, *image) for place, image in changes.images.items()),
    )
    index_entries(database, conversation, changes.searchable)
    add_spending(database, changes.spending)


def remember_open(database: Connection, project: str, conversation: str) -> None:
    database.execute("REPLACE INTO projects VALUES (?, ?, ?)", (project, conversation, time.time()))
