"""Serves the panel until told to stop."""

import asyncio
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlencode

import uvicorn

from tripod.app.agent.launch import Launcher
from tripod.app.cli.client import Client, Gone
from tripod.app.cli.home import Home, own_command
from tripod.app.cli.listening import Reach
from tripod.app.cli.owner import Ownership, unusable
from tripod.app.cli.problem import Problem
from tripod.app.compare.comparing import Comparing
from tripod.app.conversation.conversations import Conversations
from tripod.app.conversation.keeper import Surroundings
from tripod.app.history.stored import StoredSessions
from tripod.app.roster.roster import Roster
from tripod.app.safety.safety import Safety, SafetySettings
from tripod.app.store.purging import keep_purging
from tripod.app.store.schema import StoreError
from tripod.app.store.store import Store
from tripod.app.team.delegation import Nursery
from tripod.app.team.team import Team
from tripod.app.web.access import Keys
from tripod.app.web.app import build_app
from tripod.app.web.lifetime import Lifetime
from tripod.app.web.panel import Guide, Panel
from tripod.app.workspace.editor import Editor
from tripod.legs.leg import Leg
from tripod.legs.mcp import Server


@dataclass(frozen=True)
class Service:
    home: Home
    project: Path
    legs: Sequence[Leg]
    sleep_after: float
    editor: Editor
    # Where agents are looked for, and what they inherit.
    search_environment: Mapping[str, str]
    agent_environment: Mapping[str, str]
    reach: Reach
    open_browser: bool
    guide: Guide | None = None
    list_sessions: bool = False
    mcp_servers: tuple[Server, ...] = ()
    safety: SafetySettings = field(default_factory=SafetySettings)
    offers_tools: bool = True
    check: str = ""
    warnings: tuple[str, ...] = ()
    # Started by `tripod ask`, to end when it is no longer needed.
    in_background: bool = False


def serve(service: Service) -> None:
    ownership = Ownership(service.home)
    try:
        running_port = ownership.claim()
        token = service.home.token()
    except OSError as error:
        raise unusable(service.home, error) from None
    if running_port:
        try:
            if not service.in_background:
                _join(service, Client(running_port, token))
        except Gone:
            serve(service)
        return
    with service.reach.listening() as listeners:
        port = listeners[0].getsockname()[1]
        keys = Keys(token, port, tuple(name.origin(port) for name in service.reach.names))
        try:
            ownership.announce(port)
        except OSError as error:
            raise unusable(service.home, error) from None
        try:
            asyncio.run(_run(service, keys, listeners))
        except StoreError as error:
            raise Problem(str(error)) from None


def _join(service: Service, running: Client) -> None:
    if service.reach.names:
        raise Problem(f"Tripod is already running, on port {running.port}. End it to change whom it serves.")
    process = running.post("/api/stay", project=str(service.project))["background_process"]
    print(f"Tripod is already running, on port {running.port}.", file=sys.stderr)
    if process:
        print(f"tripod ask started it, and it now stays. To stop it: kill {process}", file=sys.stderr)
    _present(running.port, {"token": running.token, "project": str(service.project)}, service.open_browser)


def _present(port: int, query: dict[str, str], open_browser: bool) -> None:
    address = f"http://127.0.0.1:{port}/?{urlencode(query)}"
    print(address, flush=True)
    if open_browser:
        # Some browsers do not return until they are closed.
        opening = threading.Thread(target=webbrowser.open, args=(address,), daemon=True)
        opening.start()
        opening.join(timeout=2 if "project" in query else 0)


def _present_elsewhere(keys: Keys, reach: Reach) -> None:
    for origin in keys.other_origins:
        print(f"{origin}/?{urlencode({'token': keys.token})}", flush=True)
    if reach.is_open:
        warning = "is not encrypted: whoever can read its traffic can run commands as you."
        print(f"Serving other devices on {reach.host}. That port {warning}", file=sys.stderr)


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn would raise the signal again on its way out, before the agents have been ended."""
        yield


def _safety(service: Service, keys: Keys) -> Safety:
    home, settings = service.home, replace(service.safety, secrets=(*service.safety.secrets, keys.token))
    return Safety(
        home.data, settings, service.agent_environment, service.legs, (home.config_file, home.installs)
    )


async def _run(service: Service, keys: Keys, listeners: list[socket.socket]) -> None:
    async with AsyncExitStack() as cleanup:
        store = Store(service.home.data / "store.db")
        cleanup.callback(store.close)
        roster = Roster(service.legs, service.home.installs, service.search_environment, store.bell.ring)
        cleanup.push_async_callback(roster.close)
        launcher = Launcher(service.home.data / "running", service.agent_environment, keys.token)
        surroundings = Surroundings(
            roster, launcher, service.sleep_after, service.home.data, service.mcp_servers
        )
        safety = _safety(service, keys)
        cleanup.callback(safety.close)
        conversations = Conversations(store, surroundings)
        team = Team(Nursery(store, roster, conversations), keys.port, service.offers_tools)
        cleanup.push_async_callback(team.tools.close)
        comparing = Comparing(service.home.data, service.check, store, conversations, safety)
        cleanup.push_async_callback(conversations.close)
        stored = StoredSessions(store, surroundings, conversations, service.list_sessions)
        cleanup.push_async_callback(stored.close)
        conversations.outfitters += (stored.outfit, safety.outfit, team.outfit, comparing.outfit)
        await asyncio.gather(conversations.recover(), roster.refresh())
        cleanup.callback(asyncio.create_task(roster.watch()).cancel)
        cleanup.callback(asyncio.create_task(keep_purging(store, service.home.data / "attachments")).cancel)
        cleanup.callback(asyncio.create_task(safety.vault.keep_pruning()).cancel)

        panel = Panel(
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
            service.editor,
            service.guide,
            service.warnings,
        )
        lifetime = Lifetime(build_app(panel), store, service.in_background)
        # No access log: the first address holds the token. A stalled reader would hang a graceful exit.
        config = uvicorn.Config(
            lifetime,
            lifespan="off",
            ws="none",
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=1,
        )
        server = _Server(config)

        def stop() -> None:
            server.should_exit = panel.closing = True
            store.bell.ring()

        for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            # Under nohup, a hang-up is meant to be ignored.
            if ending is not signal.SIGHUP or signal.getsignal(ending) is not signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(ending, stop)
        if service.in_background:
            waiting = lifetime.end_when_idle(service.sleep_after, stored.is_importing, stop)
            cleanup.callback(asyncio.create_task(waiting).cancel)
        else:
            _present(keys.port, {"token": keys.token}, service.open_browser)
            _present_elsewhere(keys, service.reach)
            print(f"Serving {service.project}. Ctrl-C stops Tripod and its agents.", file=sys.stderr)
        await server.serve(listeners)
