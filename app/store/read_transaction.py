"""The queries. All those made in one transaction see the store at the same revision."""

from collections.abc import Iterable
from sqlite3 import Connection
from typing import Any

from tripod.app.store.packing import unpacked
from tripod.app.store.rows import ConversationRow, EntryRow, PartRow, SessionRow, Summary, TurnRow
from tripod.app.store.schema import FORMAT

_SUMMARY = (
    "id, project, leg, agent_name, mark, title, state, unread, used, active, "
    "imported, pinned, archived, deleted, parent, comparison"
)
_WORKTREE = (
    "CASE main_project WHEN project THEN '' ELSE main_project END, "
    "coalesce((SELECT branch FROM worktrees WHERE folder = project), ''), "
    "coalesce((SELECT worktrees.details FROM worktrees WHERE folder = project), '')"
)
_ENTRY = "id, position, kind, turn, source_id, open, body, parent, removed, revision"
_PART = "entry, number, text, continues, lead, revision"
_NEWEST = 2**62


class ReadTransaction:
    def __init__(self, database: Connection, format: int = FORMAT) -> None:
        """An older format can be read as it is, by a process that may not migrate it."""
        self.database, self.format = database, format
        self.main_project_column = "main_project" if format > 2 else "project"
        self._summary = ", ".join((_SUMMARY, "outcome", _WORKTREE, "carry_on_at")[:format])
        self.revision: int = self._value("SELECT revision FROM clock")

    def conversation(self, id: str, since: int = 0) -> ConversationRow | None:
        row = self.database.execute(
            f"SELECT {self._summary}, details FROM conversations WHERE id = ? AND revision > ?", (id, since)
        ).fetchone()
        return ConversationRow(Summary(*row[:-1]), row[-1]) if row else None

    def summaries_since(self, revision: int) -> list[Summary]:
        return self.summaries("revision > ?", revision)

    def noteworthy(self) -> list[Summary]:
        """Those that every page reports on, however old they are."""
        busy = self.summaries("state != 'asleep' AND state NOT IN ('idle', 'failed') AND NOT deleted")
        return list({*busy, *self.summaries("unread AND NOT deleted")})

    def recent_projects(self, limit: int) -> list[str]:
        rows = self.database.execute("SELECT path FROM projects ORDER BY opened DESC LIMIT ?", (limit,))
        return [path for (path,) in rows]

    def unsettled(self) -> list[Summary]:
        awake = self.summaries("state != 'asleep'")
        return list({*awake, *self.summaries("id IN (SELECT conversation FROM entries WHERE open)")})

    def scheduled(self) -> list[Summary]:
        """Those that are to carry on after a usage limit."""
        return self.summaries("carry_on_at")

    def last_open(self, project: str) -> str | None:
        """With that one deleted, the latest of Tripod's own."""
        remembered = "id = (SELECT last_open FROM projects WHERE path = ?)"
        latest = "main_project = ? AND archived = 0 AND used AND NOT imported"
        for where in (remembered, latest):
            if found := self.summaries(f"{where} AND NOT deleted ORDER BY active DESC LIMIT 1", project):
                return found[0].id
        return None

    def session(self, leg: str, id: str) -> SessionRow | None:
        row = self.database.execute("SELECT * FROM sessions WHERE leg = ? AND id = ?", (leg, id)).fetchone()
        return SessionRow(*row) if row else None

    def last_turn(self, conversation: str) -> TurnRow | None:
        row = self.database.execute(
            "SELECT number, started, ended, outcome FROM turns WHERE conversation = ? "
            "ORDER BY number DESC LIMIT 1",
            (conversation,),
        ).fetchone()
        return TurnRow(*row) if row else None

    def last_position(self, conversation: str) -> int:
        """Ids count too: they come from the same counter, and an entry can be put above its first place."""
        queries = (f"SELECT max({name}) FROM entries WHERE conversation = ?" for name in ("position", "id"))
        return max(self._value(query, conversation) or 0 for query in queries)

    def entry(self, conversation: str, id: int) -> EntryRow | None:
        return next(iter(self.entries(conversation, "id = ?", id)), None)

    def has_message(self, conversation: str, message_id: str) -> bool:
        return bool(self.entries(conversation, "source_id = ?", message_id))

    def newest_entries(self, conversation: str, limit: int, before: int | None = None) -> list[EntryRow]:
        """Those at the top level; `with_children` adds the rest."""
        where = "parent = 0 AND position < ? AND NOT removed ORDER BY position DESC LIMIT ?"
        return self.entries(conversation, where, before or _NEWEST, limit)[::-1]

    def with_children(self, conversation: str, entries: Iterable[EntryRow]) -> list[EntryRow]:
        """Each is followed by all that is nested in it."""
        rows = []
        for entry in entries:
            children = self.entries(conversation, "parent = ? AND NOT removed ORDER BY position", entry.id)
            rows += [entry, *self.with_children(conversation, children)]
        return rows

    def open_entries(self, conversation: str) -> list[EntryRow]:
        return self.entries(conversation, "open ORDER BY position")

    def entries_since(self, conversation: str, revision: int) -> list[EntryRow]:
        return sorted(self.entries(conversation, "revision > ?", revision), key=lambda row: row.position)

    def parts_since(self, conversation: str, revision: int) -> list[PartRow]:
        found = self._parts(conversation, "revision > ?", revision)
        return sorted(found, key=lambda part: (part.entry, part.number))

    def parts_of(self, conversation: str, entries: Iterable[EntryRow]) -> list[PartRow]:
        growing = (entry.id for entry in entries if entry.open)
        return [part for id in growing for part in self._parts(conversation, "entry = ? ORDER BY number", id)]

    def bulk(self, conversation: str, entry: int) -> str | None:
        found = self._value(
            "SELECT text FROM bulk JOIN entries USING (key) WHERE conversation = ? AND id = ?",
            conversation,
            entry,
        )
        return None if found is None else unpacked(found)

    def image(self, conversation: str, entry: int, number: int) -> tuple[str, str] | None:
        found: tuple[str, str] | None = self.database.execute(
            "SELECT mime_type, data FROM images JOIN entries USING (key) "
            "WHERE conversation = ? AND id = ? AND number = ?",
            (conversation, entry, number),
        ).fetchone()
        return found

    def summaries(self, where: str, *values: object) -> list[Summary]:
        rows = self.database.execute(f"SELECT {self._summary} FROM conversations WHERE {where}", values)
        return [Summary(*row) for row in rows]

    def entries(self, conversation: str, where: str, *values: object) -> list[EntryRow]:
        rows = self.database.execute(
            f"SELECT {_ENTRY} FROM entries WHERE conversation = ? AND {where}", (conversation, *values)
        )
        return [EntryRow(*row) for row in rows]

    def _parts(self, conversation: str, where: str, *values: object) -> list[PartRow]:
        rows = self.database.execute(
            f"SELECT {_PART} FROM parts WHERE conversation = ? AND {where}", (conversation, *values)
        )
        return [PartRow(*row) for row in rows]

    def _value(self, query: str, *values: object) -> Any:
        row = self.database.execute(query, values).fetchone()
        return row[0] if row else None
