"""Asks each agent for its own sessions, and says how that went."""

import asyncio
import os
import secrets
import time
from dataclasses import dataclass
from typing import Literal

from tripod.app.agent.handshake import can, updated_at
from tripod.app.agent.session_records import SessionRecords
from tripod.app.conversation.model.prompt_text import ALL_OPENINGS
from tripod.app.conversation.model.status import Status, title_from
from tripod.app.conversation.services import AgentServices
from tripod.app.history.file_reader import FileReader
from tripod.app.history.session_reader import MOST_PAGES, SessionReader, SessionReadError, open_reader
from tripod.app.store.rows import ConversationRow, SessionRow, Summary
from tripod.app.store.store import Store
from tripod.app.store.stored_sessions import mark_synced, record_listed, stale_sessions
from tripod.legs.leg import Leg
from tripod.legs.wire import Json, text_at


@dataclass(frozen=True)
class ListingReport:
    leg: Leg
    outcome: Literal["listing", "listed", "cut", "unable", "failed"]
    count: int = 0
    reason: str = ""


async def list_sessions(store: Store, services: AgentServices, leg: Leg, project: str) -> ListingReport:
    try:
        async with open_reader(services, leg, project) as agent:
            report = await list_with(agent, store, leg, project)
    except SessionReadError as error:
        return ListingReport(leg, "failed", reason=str(error))
    await _clear_false_changes(store, services, leg)
    return report


async def _clear_false_changes(store: Store, services: AgentServices, leg: Leg) -> None:
    """A session is not behind just because its agent wrote a title, or a last line as it went to sleep."""
    if not (leg.history and (last_message_time := leg.history.last_message_time)):
        return
    unchanged = []
    for session in await store.read(lambda db: stale_sessions(db, leg.id)):
        records = SessionRecords(leg, services.launcher.environment, session.id)
        if session.synced and 0 < last_message_time(await records.read()) <= session.synced:
            unchanged.append(session)
    await store.write(lambda database: mark_synced(database, unchanged))


async def list_with(
    agent: SessionReader | FileReader, store: Store, leg: Leg, project: str | None
) -> ListingReport:
    """Each page is stored as it comes, so a failure keeps those before it."""
    if leg.is_remote or not can(agent.handshake, "list"):
        return ListingReport(leg, "unable")
    seen: set[str] = set()
    pages = blank = 0
    async for page in agent.pages(project):
        pages += 1
        fresh = {id: item for item in page if (id := text_at(item, "sessionId")) and id not in seen}
        seen |= fresh.keys()
        worthwhile = [item for item in fresh.values() if not _is_blank(leg, item)]
        blank += len(fresh) - len(worthwhile)
        await _record(store, leg, worthwhile, project, can(agent.handshake, "delete"))
    cut = pages == MOST_PAGES or (leg.list_cap is not None and len(seen) >= leg.list_cap)
    return ListingReport(leg, "cut", len(seen)) if cut else ListingReport(leg, "listed", len(seen) - blank)


async def _record(store: Store, leg: Leg, items: list[Json], project: str | None, can_delete: bool) -> None:
    placed = [(item, folder) for item in items if (folder := text_at(item, "cwd") or project)]
    rows = await asyncio.to_thread(lambda: [_rows(leg, item, folder, can_delete) for item, folder in placed])
    await store.write(lambda database: record_listed(database, rows))
    store.notifier.notify()


def _is_blank(leg: Leg, item: Json) -> bool:
    return bool(leg.blank_title and leg.blank_title.fullmatch(text_at(item, "title")))


def _title(leg: Leg, listed: str) -> str:
    """An empty one is filled in from the first message, once the session is read."""
    title = leg.history.clean_title(listed) if leg.history else listed
    return "" if title.startswith(ALL_OPENINGS) else title


def _rows(leg: Leg, item: Json, folder: str, can_delete: bool) -> tuple[SessionRow, ConversationRow]:
    session = SessionRow(leg.id, text_at(item, "sessionId"), secrets.token_hex(6), updated_at(item))
    status = Status(
        title=title_from(_title(leg, text_at(item, "title"))),
        session_id=session.id,
        remembers=True,
        can_delete_session=can_delete,
    )
    summary = Summary(
        id=session.conversation,
        project=os.path.realpath(folder.replace("\0", "")),
        leg=leg.id,
        agent_name=leg.name,
        mark=leg.mark,
        title=status.title,
        state="asleep",
        unread=False,
        used=True,
        active=int((session.updated or time.time()) * 1000),
        imported=True,
    )
    return session, ConversationRow(summary, status.to_json())
