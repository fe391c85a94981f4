"""Serves the panel until told to stop or to restart."""

import asyncio
import os
import signal
import socket
from contextlib import AsyncExitStack, ExitStack
from dataclasses import replace

from tripod.app.cli.bootstrap import ServerConfig, running_app
from tripod.app.cli.client import Client, ServerGone
from tripod.app.cli.handover import Handover, obstacle_to_starting
from tripod.app.cli.joining import join, present, present_elsewhere
from tripod.app.cli.output import tell
from tripod.app.cli.owner import Ownership, unusable
from tripod.app.cli.problem import Problem
from tripod.app.serving import EmbeddedServer
from tripod.app.store.schema import StoreError
from tripod.app.web.access import Keys
from tripod.app.web.app import build_app
from tripod.app.web.lifetime import Lifetime


def serve(config: ServerConfig, handover: Handover | None = None) -> None:
    ownership = Ownership(config.home, handover.lock if handover else -1)
    try:
        running_port = None if handover else ownership.claim()
        token = config.home.token()
    except OSError as error:
        raise unusable(config.home, error) from None
    if running_port:
        try:
            if not config.in_background:
                join(Client(running_port, token), config.project, config.reach, config.open_browser)
        except ServerGone:
            serve(config)
        return
    with ExitStack() as sockets:
        if handover:
            listeners = [sockets.enter_context(socket.socket(fileno=one)) for one in handover.listeners]
        else:
            listeners = sockets.enter_context(config.reach.listening())
        port = listeners[0].getsockname()[1]
        keys = Keys(token, port, tuple(name.origin(port) for name in config.reach.names))
        try:
            ownership.announce(port)
        except OSError as error:
            raise unusable(config.home, error) from None
        try:
            successor = asyncio.run(_run(config, keys, listeners, ownership.lock, handover))
        except StoreError as error:
            raise Problem(str(error)) from None
    if successor:
        successor.replace_process()


def _greet(config: ServerConfig, keys: Keys, handover: Handover | None) -> None:
    if config.in_background or (handover and handover.is_detached):
        return
    if handover:
        tell("Tripod has restarted.")
        return
    present(keys.port, {"token": keys.token}, config.open_browser)
    present_elsewhere(keys.port, keys.token, config.reach)
    tell(f"Serving {config.project}. Ctrl-C stops Tripod and its agents.")


async def _run(
    config: ServerConfig, keys: Keys, listeners: list[socket.socket], lock: int, handover: Handover | None
) -> Handover | None:
    """Gives what the next process needs, if Tripod is to restart."""
    # Copies of the listeners stay open through a restart, so a request in the gap waits for its answer.
    kept: list[int] = []
    async with running_app(config, keys) as context, AsyncExitStack() as cleanup:
        lifetime = Lifetime(build_app(context), context.store, config.in_background)
        server = EmbeddedServer(lifetime, has_sockets=True)

        def stop() -> None:
            while kept:
                os.close(kept.pop())
            server.should_exit = context.closing = lifetime.is_closing = True
            context.store.notifier.notify()
            context.team.tools.end_callers()

        def restart() -> None:
            stop()
            kept.extend(os.dup(one.fileno()) for one in listeners)

        def is_needed() -> bool:
            return bool(context.terminals) or context.stored.is_importing()

        lifetime.stop, lifetime.restart = stop, restart
        lifetime.obstacle_to_restart = obstacle_to_starting
        for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            # Under nohup, a hang-up is meant to be ignored.
            if ending is not signal.SIGHUP or signal.getsignal(ending) is not signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(ending, stop)
        if config.in_background:
            waiting = lifetime.end_when_idle(config.settings.sleep_after, is_needed, stop)
            cleanup.callback(asyncio.create_task(waiting).cancel)
        _greet(config, keys, handover)
        await server.serve(listeners)
    if not kept:
        return None
    return Handover(
        str(context.project),
        replace(config.reach, port=keys.port),
        lock,
        kept,
        is_detached=config.in_background or bool(handover and handover.is_detached),
        in_background=not lifetime.stays,
        environments=context.trust.environments(),
        settings=context.settings.model_dump(mode="json", exclude_defaults=True),
    )
