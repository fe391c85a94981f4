"""Keeps entries findable. Titles are indexed by the schema's triggers."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from hashlib import blake2s
from sqlite3 import Connection

from tripod.app.store.normalize import for_index, humps
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import EntryRow, Indexed

# Every conversation waits while the one writer indexes a text.
_LONGEST_INDEXED = 4_000_000
_CALLS_A_BATCH, _CHARACTERS_A_BATCH = 50, 200_000


def tag(name: str, value: str) -> str:
    """A word that stands for a filter, so that the index answers that too."""
    return blake2s(f"{name} {value}".encode(errors="replace"), digest_size=6).hexdigest()


# A call without this tag was indexed before the text of its edits was.
_WITH_EDITS = tag("with", "edits")


def indexed(text: str) -> Indexed:
    words = for_index(text := text[:_LONGEST_INDEXED])
    return Indexed(words, humps(text), None if words == text else text)


def index_entries(database: Connection, conversation: str, texts: Mapping[int, str | Indexed]) -> None:
    for entry, text in texts.items():
        found = database.execute(
            "SELECT key, kind, leg, main_project FROM entries "
            "JOIN conversations ON conversations.id = conversation WHERE conversation = ? AND entries.id = ?",
            (conversation, entry),
        )
        for key, kind, leg, project in found.fetchall():
            tags = [tag("kind", kind), tag("leg", leg), tag("project", project)]
            if kind == "tool":
                tags.append(_WITH_EDITS)
            database.execute(
                "REPLACE INTO search (rowid, tags, words, humps, original) VALUES (?, ?, ?, ?, ?)",
                (key, " ".join(tags), *(indexed(text) if isinstance(text, str) else text)),
            )


def reindex_some_calls(database: Connection, after: int, text_of: Callable[[EntryRow], str]) -> int | None:
    """Takes calls that lack their edits' text. Gives the last one's key, or None if there was none."""
    calls = database.execute(
        "SELECT key, conversation, id FROM search CROSS JOIN entries ON key = search.rowid "
        "WHERE search MATCH ? AND search.rowid > ? ORDER BY search.rowid LIMIT ?",
        (f'tags: "{tag("kind", "tool")}" NOT tags: "{_WITH_EDITS}"', after, _CALLS_A_BATCH),
    ).fetchall()
    db, last, characters = ReadTransaction(database), None, 0
    for key, conversation, id in calls:
        if characters > _CHARACTERS_A_BATCH:
            break
        last, row = key, db.entry(conversation, id)
        assert row
        characters += len(row.body)
        # One that cannot be read keeps the index that it has.
        with suppress(ValueError):
            index_entries(database, conversation, {id: text_of(row)})
    return last
