"""Reads an agent's own record of a session, from where its leg says."""

import asyncio
import json
import sqlite3
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tripod.app.private_files import not_through_link
from tripod.legs.fields.usage import Cost
from tripod.legs.history import SessionFile, SessionQuery
from tripod.legs.leg import Leg
from tripod.legs.wire import Json, object_in, text_at


@dataclass(frozen=True)
class SessionRecords:
    leg: Leg
    environment: Mapping[str, str]
    session_id: str

    async def read(self) -> list[Json]:
        """Empty when there is no record, or it cannot be read."""
        return await asyncio.to_thread(self._read)

    async def cost(self) -> Cost | None:
        """None when the agent stores none, or it cannot be read."""
        if not (self.leg.history and (stored := self.leg.stored_cost)):
            return None
        leg = replace(self.leg, history=replace(self.leg.history, locate=stored.locate))
        records = await replace(self, leg=leg).read()
        return stored.read(records) if records else None

    async def modified(self) -> float:
        """When its file was last written, or 0."""

        def look() -> float:
            with suppress(OSError):
                return file.stat().st_mtime if (file := self.file()) else 0
            return 0

        return await asyncio.to_thread(look)

    async def database_modified(self) -> float:
        """When the database that holds all the agent's sessions was last written, or 0."""

        def look() -> float:
            if not isinstance(source := self._source(), SessionQuery):
                return 0
            with suppress(OSError):
                files = source.database.parent.glob(f"{source.database.name}*")
                return max((one.stat().st_mtime for one in files if not one.name.endswith("-shm")), default=0)
            return 0

        return await asyncio.to_thread(look)

    async def repair(self) -> None:
        """Makes sure that the agent will resume the newest branch."""
        if self.leg.history and self.leg.history.repair:
            await asyncio.to_thread(self._repair, self.leg.history.repair)

    def _repair(self, repair: Callable[[list[Json]], Json | None]) -> None:
        with suppress(OSError):
            if (record := repair(self._read())) and (path := self.file()):
                with open(path, "a+b", buffering=0, opener=not_through_link) as file:
                    file.seek(-1, 2)
                    # A crash can leave the last line unfinished.
                    start = "" if file.read(1) == b"\n" else "\n"
                    file.write(f"{start}{json.dumps(record, separators=(',', ':'))}\n".encode())

    def _source(self) -> SessionFile | SessionQuery | None:
        if not self.leg.history or self.leg.is_remote or not self.session_id or "/" in self.session_id:
            return None
        return self.leg.history.locate(self.environment, self.session_id)

    def file(self) -> Path | None:
        if not isinstance(source := self._source(), SessionFile):
            return None
        found = max(source.folder.glob(source.pattern), key=lambda path: path.stat().st_mtime, default=None)
        if found or not source.index:
            return found
        index, keys = source.index
        elsewhere = text_at(object_in(index.read_text(encoding="utf-8", errors="replace")), *keys)
        return Path(elsewhere) if elsewhere else None

    def _read(self) -> list[Json]:
        source = self._source()
        with suppress(OSError, sqlite3.Error):
            if isinstance(source, SessionQuery):
                return rows_of(source, self.session_id)
            if source and (path := self.file()):
                return lines_of(path, source.unused)
        return []


def lines_of(path: Path, unused: tuple[str, ...] = ()) -> list[Json]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="\n") as file:
        records = filter(None, map(object_in, file))
        return [{key: value for key, value in record.items() if key not in unused} for record in records]


def rows_of(source: SessionQuery, session_id: str = "") -> list[Json]:
    with closing(sqlite3.connect(f"{source.database.absolute().as_uri()}?mode=ro", uri=True)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(source.query, {"session": session_id})]
