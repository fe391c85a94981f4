"""Remembers each listing, so that an agent is started for one only when its sessions have changed."""

import asyncio
import hashlib
import sqlite3
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from pydantic import TypeAdapter

from tripod.app.agent.session_records import rows_of
from tripod.app.conversation.services import AgentServices
from tripod.app.history.listing import ListingReport, list_sessions
from tripod.app.private_files import write_private
from tripod.app.store.store import Store
from tripod.app.store.stored_sessions import session_count
from tripod.legs.history import SessionFiles
from tripod.legs.leg import Leg
from tripod.legs.wire import object_in

_NO_SESSIONS = "none"
_MOST_KEPT = 1000


@dataclass(frozen=True)
class _Listing:
    fingerprint: str
    # Of the agent's sessions in the store. With fewer, the store has been replaced.
    stored: int
    outcome: Literal["listed", "cut"]
    count: int


class ListingCache:
    def __init__(self, store: Store, services: AgentServices) -> None:
        self._store = store
        self._services = services
        self._file = services.home / "listings.json"
        self._saving = asyncio.Lock()

    async def unchanged(self, leg: Leg, project: str) -> ListingReport | None:
        """The last listing, if it is surely still right."""
        if (now := await self._fingerprint(leg, project)) == _NO_SESSIONS:
            return ListingReport(leg, "listed")
        last = (await asyncio.to_thread(self._load)).get(f"{leg.id} {project}")
        if last and last.fingerprint == now and last.stored <= await self._stored(leg):
            return ListingReport(leg, last.outcome, last.count)
        return None

    async def list(self, leg: Leg, project: str) -> ListingReport:
        # Taken first, so that a change during the listing causes another.
        before = await self._fingerprint(leg, project)
        report = await list_sessions(self._store, self._services, leg, project)
        if before and report.outcome in ("listed", "cut"):
            outcome: Literal["listed", "cut"] = "cut" if report.outcome == "cut" else "listed"
            listing = _Listing(before, await self._stored(leg), outcome, report.count)
            async with self._saving:
                await asyncio.to_thread(self._save, f"{leg.id} {project}", listing)
        return report

    async def _stored(self, leg: Leg) -> int:
        return await self._store.read(lambda db: session_count(db, leg.id))

    async def _fingerprint(self, leg: Leg, project: str) -> str:
        return await asyncio.to_thread(fingerprint, leg, self._services.launcher.environment_for(project))

    def _load(self) -> dict[str, _Listing]:
        with suppress(OSError, ValueError):
            return TypeAdapter(dict[str, _Listing]).validate_json(self._file.read_bytes())
        return {}

    def _save(self, key: str, listing: _Listing) -> None:
        kept = dict([*self._load().items()][-_MOST_KEPT:]) | {key: listing}
        with suppress(OSError, ValueError):
            write_private(self._file, TypeAdapter(dict[str, _Listing]).dump_json(kept).decode())


def fingerprint(leg: Leg, environment: Mapping[str, str]) -> str:
    """Of all the agent's sessions. Empty when Tripod cannot tell. Blocks."""
    has_other_adapter = leg.adapter and leg.adapter.override_variable in environment
    if has_other_adapter or not (leg.history and leg.history.all_sessions):
        return ""
    source = leg.history.all_sessions(environment)
    try:
        found = _states(source) if isinstance(source, SessionFiles) else [*map(repr, rows_of(source))]
    except (OSError, sqlite3.Error):
        return ""
    if found is None:
        return ""
    return hashlib.sha256(ascii(sorted(found)).encode()).hexdigest() if found else _NO_SESSIONS


def _states(files: SessionFiles) -> list[str] | None:
    if files.moved_by:
        settings, key = files.moved_by
        if settings.exists() and object_in(settings.read_text("utf-8-sig", "replace")).get(key):
            return None
    states = ((path, path.stat()) for path in files.folder.glob(files.pattern))
    return [f"{path} {state.st_size} {state.st_mtime_ns}" for path, state in states]
