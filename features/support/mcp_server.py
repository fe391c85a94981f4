"""An MCP server for tests: on stdio, or on HTTP behind a bearer token, when it prints its address."""

import os
import socket
import sys

import uvicorn
from mcp.server.mcpserver import MCPServer
from starlette.responses import PlainTextResponse

server = MCPServer("test", log_level="ERROR")


@server.tool()
def word() -> str:
    """Tells the word that this server was started with."""
    return f"The word is {os.environ.get('WORD')}."


def serve_http(token):
    app = server.streamable_http_app()

    async def guarded(scope, receive, send):
        admitted = (
            scope["type"] != "http" or (b"authorization", f"Bearer {token}".encode()) in scope["headers"]
        )
        await (app if admitted else PlainTextResponse("Forbidden", 403))(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(guarded, log_level="error")).run([listener])


if __name__ == "__main__":
    serve_http(sys.argv[1]) if sys.argv[1:] else server.run()
