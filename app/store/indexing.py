"""Keeps entries findable. Titles are indexed by the schema's triggers."""

from collections.abc import Mapping
from hashlib import blake2s
from sqlite3 import Connection

from tripod.app.store.folding import for_index, humps


def tag(name: str, value: str) -> str:
    """A word that stands for a filter, so that the index answers that too."""
    return blake2s(f"{name} {value}".encode(errors="replace"), digest_size=6).hexdigest()


def index_entries(database: Connection, conversation: str, texts: Mapping[int, str]) -> None:
    for entry, text in texts.items():
        found = database.execute(
            "SELECT key, kind, leg, project FROM entries "
            "JOIN conversations ON conversations.id = conversation WHERE conversation = ? AND entries.id = ?",
            (conversation, entry),
        )
        for key, kind, leg, project in found.fetchall():
            words = for_index(text)
            tags = " ".join((tag("kind", kind), tag("leg", leg), tag("project", project)))
            database.execute(
                "REPLACE INTO search (rowid, words, humps, tags, original) VALUES (?, ?, ?, ?, ?)",
                (key, words, humps(text), tags, None if words == text else text),
            )
