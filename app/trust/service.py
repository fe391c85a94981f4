"""The running server's side of trust: takes decisions, and brings conversations up to date with them."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from tripod.app.agent.actors import Actor
from tripod.app.agent.launch import Launcher
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.folder_trust import ListedItem
from tripod.app.masking import secret_values
from tripod.app.safety.audit_log import AuditLog
from tripod.app.trust.decisions import Decider
from tripod.app.trust.inspection import Inspection
from tripod.app.trust.store import TrustStore
from tripod.app.trust.watcher import TrustWatcher

Result = TypeVar("Result")


class TrustService:
    def __init__(self, home: Path, audit: AuditLog, launcher: Launcher) -> None:
        self._record = TrustStore(home)
        self._audit = audit
        self._launcher = launcher
        self._watchers: dict[Conversation, TrustWatcher] = {}

    def watcher_of(self, conversation: Conversation) -> TrustWatcher:
        if conversation not in self._watchers:
            self._watchers[conversation] = TrustWatcher(
                conversation, self._record, self._audit, self._launcher
            )
            # What was stored may be out of date.
            if conversation.status.trust.items:
                conversation.spawn(self._watchers[conversation].refresh())
        return self._watchers[conversation]

    async def inspect(self, conversation: Conversation) -> Inspection:
        return await asyncio.to_thread(self.watcher_of(conversation).inspect)

    async def mark_foreign(self, folder: Path) -> None:
        await asyncio.to_thread(self._record.mark_foreign, folder)

    def use_environment(self, project: Path, environment: Mapping[str, str]) -> None:
        """For every conversation in the project."""
        for conversation in self._watchers:
            if str(project) in (conversation.summary.project, conversation.status.home):
                self._launcher.shells.pop(conversation.id, None)
        self._keep_environment(str(project), environment)

    def use_environment_in(self, conversation: Conversation, environment: Mapping[str, str]) -> None:
        self._keep_environment(conversation.id, environment)

    def environments(self) -> dict[str, dict[str, str]]:
        """By project or conversation."""
        return {owner: dict(environment) for owner, environment in self._launcher.shells.items()}

    def restore_environments(self, environments: Mapping[str, Mapping[str, str]]) -> None:
        for owner, environment in environments.items():
            self._keep_environment(owner, environment)

    @contextmanager
    def environment_for(self, owner: str, environment: Mapping[str, str]) -> Iterator[None]:
        """For work that has no conversation yet."""
        if environment:
            self._keep_environment(owner, environment)
        try:
            yield
        finally:
            self._launcher.shells.pop(owner, None)

    def _keep_environment(self, owner: str, environment: Mapping[str, str]) -> None:
        self._audit.add_secrets(secret_values(environment))
        self._launcher.shells[owner] = environment

    async def decide_in(
        self, conversation: Conversation, actor: Actor, decide: Callable[[Decider, Inspection], Result]
    ) -> Result:
        decider = Decider(self._record, self._audit, actor, conversation.id, conversation.leg.id)
        watcher = self.watcher_of(conversation)
        await watcher.refresh()
        result = await asyncio.to_thread(lambda: decide(decider, watcher.inspect()))
        await self._apply(Path(conversation.home_project))
        return result

    async def decide_for(self, project: Path, actor: Actor, *, revoke: bool) -> list[ListedItem]:
        def decide() -> list[ListedItem]:
            folder = Inspection(self._record, project, self._launcher.environment_for(str(project)))
            decider = Decider(self._record, self._audit, actor)
            return decider.revoke(folder) if revoke else decider.trust(folder)

        items = await asyncio.to_thread(decide)
        await self._apply(project)
        return items

    async def _apply(self, folder: Path) -> None:
        for conversation in list(self._watchers):
            summary, status = conversation.summary, conversation.status
            is_inside = any(Path(one).is_relative_to(folder) for one in (summary.project, status.home))
            if is_inside and status.trust.decided is not None and not summary.deleted:
                await self.watcher_of(conversation).apply()
                await conversation.save()
