"""One page's connection to one terminal. Binary messages are its input and output, and the rest are JSON."""

import asyncio
from contextlib import suppress
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError
from starlette.exceptions import HTTPException
from starlette.websockets import WebSocket, WebSocketDisconnect

from tripod.app.conversation.model.errors import Refusal
from tripod.app.terminal.feed import Feed
from tripod.app.terminal.scrollback import Size
from tripod.app.terminal.terminal import Tab, Terminal
from tripod.app.terminal.terminals import Terminals
from tripod.app.web.access import SOCKET_PROTOCOL
from tripod.app.web.context import context_of, local_project
from tripod.app.web.render.templates import render

_ALIVE_SECONDS = 5
_BAD_MESSAGE, _TERMINAL_GONE = 1003, 4404
_Cells = Annotated[int, Field(ge=2, le=1000)]


class _Control(BaseModel, defer_build=True):
    # How many more bytes the page has drawn.
    drawn: Annotated[int, Field(ge=0)] = 0
    # The page is in use, and has room for this many columns and rows.
    size: tuple[_Cells, _Cells] | None = None


async def serve_socket(socket: WebSocket) -> None:
    terminals, terminal = context_of(socket).terminals, None
    with suppress(HTTPException, Refusal):
        terminal = terminals.find(await local_project(socket, "the terminal"), socket.path_params["tab"])
    await serve_terminal(socket, terminal)


async def serve_terminal(socket: WebSocket, terminal: Terminal | None) -> None:
    terminals = context_of(socket).terminals
    await socket.accept(SOCKET_PROTOCOL if SOCKET_PROTOCOL in socket.scope["subprotocols"] else None)
    # Once the page has gone, Starlette and uvicorn raise one or the other.
    with suppress(WebSocketDisconnect, RuntimeError):
        await socket.close(await _relay(socket, terminals, terminal) if terminal else _TERMINAL_GONE)


async def _relay(socket: WebSocket, terminals: Terminals, terminal: Terminal) -> int:
    async with terminal.watched() as feed:
        works = (
            _send_output(socket, feed),
            _send_tabs(socket, terminals, terminal),
            _receive(socket, terminal, feed),
        )
        tasks = list(map(asyncio.create_task, works))
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            return done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


async def _send_output(socket: WebSocket, feed: Feed) -> int:
    while True:
        match item := await feed.next():
            case bytes():
                await socket.send_bytes(item)
            case Size():
                await socket.send_json({"size": item})
            case _:
                await socket.send_json({"signal": item})


async def _send_tabs(socket: WebSocket, terminals: Terminals, terminal: Terminal) -> int:
    shown: tuple[Tab, ...] = ()
    with terminals.listening() as changed:
        while not terminal.is_closed:
            changed.clear()
            message = {}
            if (tabs := terminals.tabs_in(terminal.folder)) != shown:
                shown, values = tabs, {"id": socket.path_params["id"], "current": terminal.tab}
                message["tabs"] = render("terminal/tabs.html", tabs=tabs, **values)
            # An empty one lets the page tell a quiet connection from a dead one.
            await socket.send_json(message)
            with suppress(TimeoutError):
                async with asyncio.timeout(_ALIVE_SECONDS):
                    await changed.wait()
    return _TERMINAL_GONE


async def _receive(socket: WebSocket, terminal: Terminal, feed: Feed) -> int:
    while (message := await socket.receive())["type"] == "websocket.receive":
        try:
            if (keys := message.get("bytes")) is not None:
                terminal.write(keys)
                continue
            control = _Control.model_validate_json(message["text"])
        except Refusal as refusal:
            await socket.send_json({"problem": str(refusal)})
        except ValidationError:
            return _BAD_MESSAGE
        else:
            if control.drawn:
                feed.drawn(control.drawn)
            if control.size:
                terminal.use_from(feed, Size(*control.size))
    raise WebSocketDisconnect
