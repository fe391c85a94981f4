"""The least that puts bash in a browser: xterm.js, a WebSocket and a PTY. It prints its address."""

import asyncio
import os
import pty
import socket
from pathlib import Path
from secrets import token_hex

import uvicorn
from starlette.applications import Starlette
from starlette.responses import HTMLResponse
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles

_PAGE = """<link rel="stylesheet" href="xterm/xterm.css"><body><script type="module">
import { Terminal } from "./xterm/xterm.js";
const [xterm, socket] = [new Terminal({ fontSize: 13 }), new WebSocket("socket")];
socket.binaryType = "arraybuffer";
socket.onmessage = ({ data }) => xterm.write(new Uint8Array(data));
xterm.onData((keys) => socket.send(keys));
xterm.open(document.body);
xterm.focus();
</script>"""


async def shell(client):
    await client.accept()
    child, terminal = pty.fork()
    if not child:
        os.execl("/bin/bash", "bash")
    loop = asyncio.get_running_loop()
    loop.add_reader(terminal, lambda: loop.create_task(client.send_bytes(os.read(terminal, 2**16))))
    async for keys in client.iter_text():
        os.write(terminal, keys.encode())


if __name__ == "__main__":
    [library] = (Path(__file__).parents[2] / "static" / "vendor").glob("xterm-*")
    routes = [
        Route("/", HTMLResponse(_PAGE)),
        Mount("/xterm", StaticFiles(directory=library)),
        WebSocketRoute("/socket", shell),
    ]
    # It is a shell for whoever knows the address.
    secret, listener = token_hex(), socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/{secret}/", flush=True)
    app = Starlette(routes=[Mount(f"/{secret}", routes=routes)])
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
