"""Keeps Tripod's store up with the agents' own, in the background."""

import asyncio
import logging
import time
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.registry import Conversations
from tripod.app.conversation.services import AgentServices
from tripod.app.history.listing import ListingReport, list_with
from tripod.app.history.listing_cache import ListingCache
from tripod.app.history.session_deletion import delete_sessions
from tripod.app.history.session_reader import SessionReadError, catch_up, open_reader
from tripod.app.settings.approvals import Approvals
from tripod.app.store.rows import Summary
from tripod.app.store.store import Store
from tripod.app.store.stored_sessions import stale_sessions
from tripod.legs.leg import Leg

# Listing can start a process for each agent, which is too dear for every click in the sidebar.
_FRESH_SECONDS = 120
_PROJECTS_IMPORTED = 200
_log = logging.getLogger(__name__)


@dataclass
class Import:
    running: bool = True
    cancelled: bool = False
    total: int = 0
    loaded: int = 0
    problems: list[str] = field(default_factory=list)
    failed: int = 0


class StoredSessions:
    def __init__(self, store: Store, services: AgentServices, conversations: Conversations) -> None:
        self.latest_import: Import | None = None
        self.failed_deletions: list[str] = []
        self._store = store
        self._services = services
        self._conversations = conversations
        self._listings = ListingCache(store, services)
        self._reports: dict[tuple[str, str], tuple[ListingReport, float]] = {}
        self._tasks: dict[object, asyncio.Task[None]] = {}

    def is_importing(self) -> bool:
        return "import" in self._tasks

    def reports(self, project: str) -> list[ListingReport]:
        known = (self._reports.get((project, leg.id)) for leg in self._ready_legs())
        return [report for report, _ in filter(None, known)]

    def refresh(self, project: str, watched: Conversation | None, *, again: bool, asked: bool) -> None:
        """`again` lists even what is fresh, and `asked` even when the user has switched listing off."""
        if asked:
            self.failed_deletions.clear()
        if watched:
            self._once(("catch up", watched.id), self._catch_up(watched))
        for leg in self._ready_legs() if self._services.settings.list_sessions or asked else ():
            _, when = self._reports.get((project, leg.id), (None, 0.0))
            if again or asked or time.time() - when > _FRESH_SECONDS:
                self._once((project, leg.id), self._list(project, leg, watched, asked))

    def import_all(self, project: str) -> None:
        if self.is_importing():
            raise Refusal("The import is running already.")
        self.latest_import = Import()
        self._once("import", self._import_all(self.latest_import, project))

    def cancel_import(self) -> None:
        if self.latest_import and self.latest_import.running and not self.latest_import.cancelled:
            self.latest_import.cancelled = True
            self._tasks["import"].cancel()

    async def delete_own_copies(self, summary: Summary) -> None:
        if problem := await delete_sessions(self._store, self._services, self._conversations, summary):
            self.failed_deletions.append(problem)
            self._store.notifier.notify()

    async def close(self) -> None:
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _ready_legs(self) -> list[Leg]:
        return [one.leg for one in self._services.roster.candidates if one.programs and not one.leg.untested]

    def _once(self, key: object, work: Coroutine[Any, Any, None]) -> None:
        def forget(task: asyncio.Task[None]) -> None:
            del self._tasks[key]
            if not task.cancelled() and task.exception():
                _log.error("Cannot read the agents' own sessions", exc_info=task.exception())
            self._store.notifier.notify()

        if key in self._tasks:
            work.close()
            return
        self._tasks[key] = asyncio.create_task(work)
        self._tasks[key].add_done_callback(forget)

    async def _list(self, project: str, leg: Leg, watched: Conversation | None, asked: bool) -> None:
        if asked or not (report := await self._listings.unchanged(leg, project)):
            self._reports[project, leg.id] = (ListingReport(leg, "listing"), 0)
            self._store.notifier.notify()
            await self._conversations.none_starting(leg)
            report = await self._listings.list(leg, project)
        self._reports[project, leg.id] = (report, time.time())
        if watched and watched.leg.id == leg.id:
            self._once(("catch up", watched.id), self._catch_up(watched))

    async def _catch_up(self, conversation: Conversation) -> None:
        if await conversation.is_behind():
            await catch_up(self._services, conversation)

    async def _import_all(self, progress: Import, project: str) -> None:
        self._store.notifier.notify()
        try:
            others = await self._store.read(lambda db: db.recent_projects(_PROJECTS_IMPORTED))
            projects = list(dict.fromkeys((project, *others)))
            async with asyncio.TaskGroup() as group:
                for leg in self._ready_legs():
                    group.create_task(self._import_from(leg, projects, progress))
        finally:
            progress.running = False

    async def _import_from(self, leg: Leg, projects: list[str], progress: Import) -> None:
        try:
            async with open_reader(self._services, leg, projects[0]) as agent:
                # With no project, some agents list them all.
                for project in (None, *projects):
                    await list_with(agent, self._store, leg, project)
        except SessionReadError as error:
            progress.problems.append(f"{leg.name}: {error}")
        waiting = await self._store.read(lambda db: stale_sessions(db, leg.id))
        progress.total += len(waiting)
        self._store.notifier.notify()
        while waiting:
            # A session that fails may have hung its process, so the rest get a new one.
            left = len(waiting)
            try:
                async with open_reader(self._services, leg, projects[0]) as agent:
                    while waiting:
                        conversation = await self._conversations.get(waiting.pop(0).conversation)
                        if conversation and conversation.status.approvals is Approvals.SANDBOXED:
                            await self._catch_up(conversation)
                        elif conversation and await conversation.is_behind():
                            await conversation.catch_up(agent.replay)
                        progress.loaded += 1
                        self._store.notifier.notify()
            except SessionReadError as error:
                could_not_start = len(waiting) == left
                progress.failed += left if could_not_start else 1
                progress.problems.append(f"{leg.name}: {error}")
                if could_not_start:
                    return
