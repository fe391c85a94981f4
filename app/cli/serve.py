"""Serves the panel until told to stop."""

import asyncio
import signal
import socket
import sys
import threading
import webbrowser
from contextlib import AsyncExitStack
from urllib.parse import urlencode

from tripod.app.cli.bootstrap import ServerConfig, running_app
from tripod.app.cli.client import Client, ServerGone, shell_environment
from tripod.app.cli.listening import ListenOptions
from tripod.app.cli.owner import Ownership, unusable
from tripod.app.cli.problem import Problem
from tripod.app.serving import EmbeddedServer
from tripod.app.store.schema import StoreError
from tripod.app.web.access import Keys
from tripod.app.web.app import build_app
from tripod.app.web.lifetime import Lifetime


def serve(config: ServerConfig) -> None:
    ownership = Ownership(config.home)
    try:
        running_port = ownership.claim()
        token = config.home.token()
    except OSError as error:
        raise unusable(config.home, error) from None
    if running_port:
        try:
            if not config.in_background:
                _join(config, Client(running_port, token))
        except ServerGone:
            serve(config)
        return
    with config.reach.listening() as listeners:
        port = listeners[0].getsockname()[1]
        keys = Keys(token, port, tuple(name.origin(port) for name in config.reach.names))
        try:
            ownership.announce(port)
        except OSError as error:
            raise unusable(config.home, error) from None
        try:
            asyncio.run(_run(config, keys, listeners))
        except StoreError as error:
            raise Problem(str(error)) from None


def _join(config: ServerConfig, running: Client) -> None:
    if config.reach.names:
        raise Problem(f"Tripod is already running, on port {running.port}. End it to change whom it serves.")
    answer = running.post("/api/stay", project=str(config.project), environment=shell_environment())
    process = answer["background_process"]
    print(f"Tripod is already running, on port {running.port}.", file=sys.stderr)
    given = "get" if answer.get("took_environment") else "do not get"
    print(f"Agents in {config.project} {given} this shell's environment.", file=sys.stderr)
    if process:
        print(f"tripod ask started it, and it now stays. To stop it: kill {process}", file=sys.stderr)
    _present(running.port, {"token": running.token, "project": str(config.project)}, config.open_browser)


def _present(port: int, query: dict[str, str], open_browser: bool) -> None:
    address = f"http://127.0.0.1:{port}/?{urlencode(query)}"
    print(address, flush=True)
    if open_browser:
        # Some browsers do not return until they are closed.
        opening = threading.Thread(target=webbrowser.open, args=(address,), daemon=True)
        opening.start()
        opening.join(timeout=2 if "project" in query else 0)


def _present_elsewhere(keys: Keys, reach: ListenOptions) -> None:
    for origin in keys.other_origins:
        print(f"{origin}/?{urlencode({'token': keys.token})}", flush=True)
    if reach.is_open:
        warning = "is not encrypted: whoever can read its traffic can run commands as you."
        print(f"Serving other devices on {reach.host}. That port {warning}", file=sys.stderr)


async def _run(config: ServerConfig, keys: Keys, listeners: list[socket.socket]) -> None:
    async with running_app(config, keys) as context, AsyncExitStack() as cleanup:
        lifetime = Lifetime(build_app(context), context.store, config.in_background)
        server = EmbeddedServer(lifetime, has_sockets=True)

        def stop() -> None:
            server.should_exit = context.closing = True
            context.store.notifier.notify()
            context.team.tools.end_callers()

        def is_needed() -> bool:
            return bool(context.terminals) or context.stored.is_importing()

        for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            # Under nohup, a hang-up is meant to be ignored.
            if ending is not signal.SIGHUP or signal.getsignal(ending) is not signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(ending, stop)
        if config.in_background:
            waiting = lifetime.end_when_idle(config.settings.sleep_after, is_needed, stop)
            cleanup.callback(asyncio.create_task(waiting).cancel)
        else:
            _present(keys.port, {"token": keys.token}, config.open_browser)
            _present_elsewhere(keys, config.reach)
            print(f"Serving {config.project}. Ctrl-C stops Tripod and its agents.", file=sys.stderr)
        await server.serve(listeners)
