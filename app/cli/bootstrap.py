"""Puts the server's parts together, and takes them down in order."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from tripod.app.agent.launch import Launcher
from tripod.app.branches.service import Branches
from tripod.app.cli.home import Home, own_command
from tripod.app.cli.hook_order import hooks_for
from tripod.app.cli.listening import ListenOptions
from tripod.app.cli.reloading import apply_settings
from tripod.app.compare.comparisons import Comparisons
from tripod.app.conversation.registry import Conversations
from tripod.app.conversation.reindexing import reindex
from tripod.app.conversation.scheduler import Scheduler
from tripod.app.conversation.services import AgentServices
from tripod.app.history.session_import import StoredSessions
from tripod.app.push.service import Push
from tripod.app.roster.roster import Roster
from tripod.app.safety.safety import Safety
from tripod.app.safety.transactions import Transactions
from tripod.app.sandbox.planning import Installation
from tripod.app.sandbox.sandboxes import Sandboxes
from tripod.app.sandbox.services import SandboxServices
from tripod.app.settings.config_file import ConfigFile
from tripod.app.settings.settings import Settings
from tripod.app.setup.logins import Logins
from tripod.app.setup.service import Setup
from tripod.app.store.purging import keep_purging
from tripod.app.store.store import Store
from tripod.app.team.child_conversations import ChildConversations
from tripod.app.team.team import Team
from tripod.app.terminal.agent_interface import AgentInterface
from tripod.app.terminal.terminals import Terminals
from tripod.app.trust.service import TrustService
from tripod.app.upkeep.awake import keep_awake
from tripod.app.upkeep.pruning import Pruner
from tripod.app.web.access import Keys
from tripod.app.web.context import AppContext, Guide
from tripod.app.web.pairing_codes import PairingCodes
from tripod.legs.leg import Leg
from tripod.legs.sandbox import hosts_in


@dataclass(frozen=True)
class ServerConfig:
    home: Home
    project: Path
    legs: Sequence[Leg]
    settings: Settings
    # Where agents are looked for, and what they inherit.
    search_environment: Mapping[str, str]
    agent_environment: Mapping[str, str]
    reach: ListenOptions
    open_browser: bool
    guide: Guide | None = None
    warnings: tuple[str, ...] = ()
    # Started by `tripod ask`, to end when it is no longer needed.
    in_background: bool = False
    # Those of `legs` that do not come from the settings, and are not built in.
    plugins: Sequence[Leg] = ()
    # Offered as well, if they are found.
    known: Sequence[Leg] = ()
    # After a restart: the environments that projects and conversations had before it.
    environments: Mapping[str, Mapping[str, str]] | None = None


@asynccontextmanager
async def running_app(config: ServerConfig, keys: Keys) -> AsyncIterator[AppContext]:
    async with AsyncExitStack() as cleanup:
        store = Store(config.home.data / "store.db")
        cleanup.callback(store.close)
        roster = Roster(
            config.legs, config.home.installs, config.search_environment, store.notifier.notify, config.known
        )
        cleanup.push_async_callback(roster.close)
        launcher = Launcher(config.home.data / "running", config.agent_environment, keys.token)
        settings, home = config.settings, config.home
        services = AgentServices(roster, launcher, settings, home.data)
        safety = Safety(
            home.data,
            store,
            settings,
            config.agent_environment,
            config.legs,
            (home.config_file, home.installs),
        )
        safety.audit.add_secrets([keys.token])
        cleanup.callback(safety.close)
        conversations = Conversations(store, services)
        team = Team(ChildConversations(store, roster, conversations, safety), keys.port, settings)
        cleanup.push_async_callback(team.tools.close)
        trust = TrustService(config.home.data, safety.audit, launcher)
        transactions = Transactions(store, conversations, safety.checkpointers)
        sandbox_services = SandboxServices(
            Installation(home.data, home.installs, home.config_file, settings.sandbox, config.legs),
            config.search_environment,
            safety,
            conversations,
            store,
            keys.port,
            hosts_in(keys.other_origins),
            settings.tools,
        )
        cleanup.push_async_callback(sandbox_services.server.close)
        sandboxes = Sandboxes(sandbox_services)
        terminals = Terminals(launcher, store.notifier.notify)
        safety.snapshot_registry.terminal_times = terminals.times_used_in
        interface_of = cache(lambda conversation: AgentInterface(conversation, services, terminals))
        branches = Branches(home.data, settings, transactions, launcher, trust, sandboxes, terminals)
        comparisons = Comparisons(config.home.data, store, conversations, safety, branches)
        cleanup.push_async_callback(terminals.close_all)
        cleanup.push_async_callback(conversations.close)
        cleanup.push_async_callback(branches.close)
        cleanup.push_async_callback(comparisons.close)
        stored = StoredSessions(store, services, conversations)
        cleanup.push_async_callback(stored.close)
        if config.environments is not None:
            trust.restore_environments(config.environments)
        elif not config.in_background:
            trust.use_environment(config.project, dict(config.agent_environment))
        conversations.hooks_for = partial(
            hooks_for, services, safety, team, branches, trust, sandboxes, interface_of
        )
        push = Push(home.data, store, keys.token, config.search_environment)
        cleanup.push_async_callback(push.close)
        # Before recovery, so that a turn which it finds interrupted is news.
        await push.start()
        await asyncio.to_thread(sandbox_services.recover)
        await asyncio.gather(
            conversations.recover(), roster.refresh(), asyncio.to_thread(terminals.shell_launcher.sweep)
        )
        await branches.start()
        await comparisons.recover()
        cleanup.callback(asyncio.create_task(roster.watch()).cancel)
        cleanup.callback(asyncio.create_task(Scheduler(store, conversations).run()).cancel)
        cleanup.callback(asyncio.create_task(reindex(store)).cancel)
        purging = asyncio.create_task(
            keep_purging(store, home.data / "attachments", stored.delete_own_copies)
        )
        # It may have an agent to end.
        cleanup.push_async_callback(asyncio.wait, [purging])
        cleanup.callback(purging.cancel)
        cleanup.callback(asyncio.create_task(safety.snapshot_registry.keep_pruning()).cancel)
        pruner = Pruner(home.data, home.installs, home.config_file, config.search_environment)
        cleanup.callback(asyncio.create_task(pruner.keep_pruning()).cancel)
        awake_log = home.data / "logs" / "keep-awake.log"
        awake = keep_awake(conversations, store.notifier, settings, config.search_environment, awake_log)
        cleanup.callback(asyncio.create_task(awake).cancel)

        config_file = ConfigFile(home.config_file, settings)
        context = AppContext(
            config.project,
            config_file,
            own_command(),
            keys,
            store,
            roster,
            conversations,
            stored,
            safety,
            team,
            branches,
            comparisons,
            trust,
            sandboxes,
            terminals,
            interface_of,
            push,
            PairingCodes(config.reach.origins_for_devices(keys.port)),
            config.guide,
            config.warnings,
        )
        context.setup = Setup(
            services, sandbox_services, config.project, context.command, store.notifier.notify
        )
        cleanup.push_async_callback(context.setup.close)
        context.logins = Logins(services, conversations, terminals, trust, context.setup)
        cleanup.push_async_callback(context.logins.close)
        config_file.on_change = partial(apply_settings, context, sandbox_services, config.plugins)
        cleanup.callback(asyncio.create_task(config_file.watch()).cancel)
        yield context
