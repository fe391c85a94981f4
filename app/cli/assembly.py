"""Puts the server's parts together, and takes them down in order."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tripod.app.agent.launch import Launcher
from tripod.app.cli.home import Home, own_command
from tripod.app.cli.hook_order import hooks_for
from tripod.app.cli.listening import Reach
from tripod.app.compare.comparing import Comparing
from tripod.app.conversation.registry import Conversations
from tripod.app.conversation.reindexing import reindex
from tripod.app.conversation.services import Surroundings
from tripod.app.history.stored import StoredSessions
from tripod.app.roster.roster import Roster
from tripod.app.safety.safety import Safety
from tripod.app.settings.settings import Settings
from tripod.app.store.purging import keep_purging
from tripod.app.store.store import Store
from tripod.app.team.nursery import Nursery
from tripod.app.team.team import Team
from tripod.app.trust.service import TrustService
from tripod.app.web.access import Keys
from tripod.app.web.panel import Guide, Panel
from tripod.legs.leg import Leg


@dataclass(frozen=True)
class Service:
    home: Home
    project: Path
    legs: Sequence[Leg]
    settings: Settings
    # Where agents are looked for, and what they inherit.
    search_environment: Mapping[str, str]
    agent_environment: Mapping[str, str]
    reach: Reach
    open_browser: bool
    guide: Guide | None = None
    warnings: tuple[str, ...] = ()
    # Started by `tripod ask`, to end when it is no longer needed.
    in_background: bool = False


@asynccontextmanager
async def assembled(service: Service, keys: Keys) -> AsyncIterator[Panel]:
    async with AsyncExitStack() as cleanup:
        store = Store(service.home.data / "store.db")
        cleanup.callback(store.close)
        roster = Roster(service.legs, service.home.installs, service.search_environment, store.bell.ring)
        cleanup.push_async_callback(roster.close)
        launcher = Launcher(service.home.data / "running", service.agent_environment, keys.token)
        settings, home = service.settings, service.home
        surroundings = Surroundings(roster, launcher, settings, home.data)
        safety = Safety(
            home.data,
            store,
            settings,
            service.agent_environment,
            service.legs,
            (home.config_file, home.installs),
        )
        safety.audit.add_secrets([keys.token])
        cleanup.callback(safety.close)
        conversations = Conversations(store, surroundings)
        team = Team(Nursery(store, roster, conversations, safety), keys.port, settings)
        cleanup.push_async_callback(team.tools.close)
        comparing = Comparing(service.home.data, settings, store, conversations, safety)
        cleanup.push_async_callback(conversations.close)
        cleanup.push_async_callback(comparing.close)
        stored = StoredSessions(store, surroundings, conversations)
        cleanup.push_async_callback(stored.close)
        trust = TrustService(service.home.data, safety.audit, launcher)
        if not service.in_background:
            trust.use_environment(service.project, dict(service.agent_environment))
        conversations.hooks_for = partial(hooks_for, surroundings, safety, team, comparing, trust)
        await asyncio.gather(conversations.recover(), roster.refresh())
        await comparing.recover()
        cleanup.callback(asyncio.create_task(roster.watch()).cancel)
        cleanup.callback(asyncio.create_task(reindex(store)).cancel)
        cleanup.callback(asyncio.create_task(keep_purging(store, service.home.data / "attachments")).cancel)
        cleanup.callback(asyncio.create_task(safety.vault.keep_pruning()).cancel)

        yield Panel(
            service.project,
            service.home.config_file,
            own_command(),
            keys,
            store,
            roster,
            conversations,
            stored,
            safety,
            team,
            comparing,
            trust,
            settings,
            service.guide,
            service.warnings,
        )
