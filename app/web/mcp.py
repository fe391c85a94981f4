"""The routes for a conversation's MCP servers. None says what a server is: only files do."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tripod.app.web.actions import done
from tripod.app.web.context import conversation_of


async def check_again(request: Request) -> Response:
    await (await conversation_of(request)).check_servers()
    return done()


ROUTES = [Route("/c/{id}/mcp/check", check_again, methods=["POST"])]
