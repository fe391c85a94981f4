"""The routes for a conversation's MCP servers. None says what a server is: only files do."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tripod.app.web.actions import done
from tripod.app.web.inputs import form_of, text_in
from tripod.app.web.panel import conversation_of


async def check_again(request: Request) -> Response:
    await (await conversation_of(request)).check_servers()
    return done()


async def set_trust(request: Request) -> Response:
    form = await form_of(request)
    await (await conversation_of(request)).set_trust(text_in(form, "path"), form.get("digest", ""))
    return done()


ROUTES = [
    Route("/c/{id}/mcp/check", check_again, methods=["POST"]),
    Route("/c/{id}/mcp/trust", set_trust, methods=["POST"]),
]
