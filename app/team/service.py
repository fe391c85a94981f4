"""Which conversation a credential opens the tools for, and the server behind it."""

import asyncio
import secrets
import socket
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from tripod.app.imports import import_in_thread
from tripod.app.serving import EmbeddedServer
from tripod.app.team.definitions import SERVER
from tripod.app.team.toolbox import Toolbox
from tripod.legs.mcp import Server

PATH = "/mcp"
_BRIDGE = Path(__file__).resolve().with_name("bridge.py")


class ToolService:
    def __init__(self, port: int, agents: Callable[[], list[str]]) -> None:
        self._page_port = port
        self._own_server: tuple[EmbeddedServer, asyncio.Task[None], int] | None = None
        self._agents = agents
        self._toolboxes: dict[str, Toolbox] = {}
        self._running: asyncio.Task[None] | None = None

    @cached_property
    def _app(self) -> asyncio.Future[ASGIApp]:
        return asyncio.Future()

    def admit(self, toolbox: Toolbox, *, on_own_port: bool) -> Server:
        """A sandbox must not reach the page's port."""
        url = f"http://127.0.0.1:{self._own_port() if on_own_port else self._page_port}{PATH}"
        self._start()
        key = secrets.token_urlsafe(32)
        self._toolboxes[f"Bearer {key}"] = toolbox
        bridge = (sys.executable, "-IS", str(_BRIDGE), url)
        on_stdio = Server(SERVER, "Tripod", command=bridge, environment={"TRIPOD_TOOLS_KEY": key})
        return Server(
            SERVER,
            "Tripod",
            "http",
            url=url,
            headers={"Authorization": f"Bearer {key}"},
            stand_in=on_stdio,
        )

    def dismiss(self, toolbox: Toolbox) -> None:
        self._toolboxes = {key: other for key, other in self._toolboxes.items() if other is not toolbox}

    def toolbox_for(self, authorization: str) -> Toolbox | None:
        return self._toolboxes.get(authorization)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._start()
        await (await asyncio.shield(self._app))(scope, receive, send)

    def end_callers(self) -> None:
        """A waiting call is an open request, which would hold up the server's exit."""
        for toolbox in self._toolboxes.values():
            toolbox.end_if_calling()

    def _start(self) -> None:
        """The SDK loads while the first agent starts, whose first prompt would otherwise wait for it."""
        self._running = self._running or asyncio.create_task(self._run())

    def _own_port(self) -> int:
        if not self._own_server:
            listener, server = socket.create_server(("127.0.0.1", 0)), EmbeddedServer(_OnlyTools(self))
            self._own_server = (
                server,
                asyncio.create_task(server.serve([listener])),
                listener.getsockname()[1],
            )
        return self._own_server[2]

    async def close(self) -> None:
        if self._own_server:
            server, serving, _ = self._own_server
            server.should_exit = True
            await serving
        if self._running:
            self._running.cancel()
            await asyncio.gather(self._running, return_exceptions=True)

    async def _run(self) -> None:
        try:
            # Imports take turns, and the agent's handshake needs this one first.
            await import_in_thread("acp")
            await import_in_thread("tripod.app.team.mcp_server")
            from tripod.app.team.mcp_server import session_manager

            manager = session_manager(self.toolbox_for, self._agents)
        # Whatever the cause, a call must fail, and not wait for ever.
        except Exception as error:
            self._app.set_exception(error)
            return
        async with manager.run():
            self._app.set_result(manager.handle_request)
            await asyncio.Event().wait()


class _OnlyTools:
    def __init__(self, service: ToolService) -> None:
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_known = self._service.toolbox_for(Headers(scope=scope).get("authorization", ""))
        app = self._service if is_known and scope["path"] == PATH else PlainTextResponse("Not found.", 404)
        await app(scope, receive, send)
