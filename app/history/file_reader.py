"""Stands in for a session reader, where a leg lists its agent's sessions from their files."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress

from tripod.app.agent.session_records import lines_of
from tripod.legs.history import Listing, SessionFiles
from tripod.legs.wire import Json


class FileReader:
    def __init__(self, listing: Listing, files: SessionFiles) -> None:
        self.handshake: Json = {"agentCapabilities": {"sessionCapabilities": {"list": {}}}}
        self._listing = listing
        self._files = files

    async def pages(self, project: str | None) -> AsyncIterator[list[Json]]:
        yield await asyncio.to_thread(lambda: list(self._sessions_in(project)))

    async def replay(self, session_id: str, project: str) -> list[Json]:
        """The leg's `History.correct` makes the whole replay from the records."""
        return []

    def _sessions_in(self, project: str | None) -> Iterator[Json]:
        for path in self._files.folder.glob(self._files.pattern):
            with suppress(OSError):
                if not (path.is_file() and (named := self._listing.project_file(path)).is_file()):
                    continue
                folder = named.read_text(encoding="utf-8", errors="replace").strip()
                if project in (None, folder) and (session := self._listing.describe(lines_of(path))):
                    yield session | {"cwd": folder}
