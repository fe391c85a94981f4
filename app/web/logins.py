"""The login dialog. What it shows can hold a one-time code, so only a page that may act is given that."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.errors import Refusal, require_local
from tripod.app.setup.attempt import Attempt
from tripod.app.setup.logins import MOST_SECONDS
from tripod.app.web.actions import done
from tripod.app.web.context import context_of
from tripod.app.web.inputs import form_of, text_in
from tripod.app.web.render.templates import render
from tripod.app.web.terminal import frame_response
from tripod.app.web.terminal_socket import serve_terminal


async def start(request: Request) -> Response:
    context, form = context_of(request), await form_of(request)
    conversation = await context.conversations.get(form["conversation"]) if form.get("conversation") else None
    leg = context.setup.candidate(text_in(form, "agent")).leg
    if conversation and conversation.leg.id != leg.id:
        raise Refusal(f"That conversation is not with {leg.name}.")
    if server := form.get("server", ""):
        _require_server_login(conversation, server)
    attempt = context.logins.start(Attempt(leg, conversation, server, lists_methods="other" in form))
    return HTMLResponse(render("agents/login_dialog.html", attempt=attempt))


def _require_server_login(conversation: Conversation | None, name: str) -> None:
    if not conversation or name not in (server.name for server in conversation.status.servers):
        raise Refusal(f"That conversation has no MCP server called {name}.")
    require_local(conversation.leg, "logging in to an MCP server")
    if not conversation.leg.server_login:
        raise Refusal(f"Tripod cannot log {conversation.leg.name} in to an MCP server.")
    if name.startswith("-"):
        raise Refusal(f"{conversation.leg.name} would take the name {name} for an option. Rename the server.")


def _attempt_of(request: Request) -> Attempt:
    if attempt := context_of(request).logins.find(request.path_params["id"]):
        return attempt
    why = f"Tripod was restarted, it was closed in another page, or it took over {MOST_SECONDS // 60} minutes"
    raise HTTPException(404, f"That login has ended: {why}. Log in again.")


async def follow(request: Request) -> Response:
    """Takes the user's answer, if there is one."""
    attempt, form = _attempt_of(request), await form_of(request)
    if "method" in form:
        attempt.choose(form["method"])
    if "finish" in form:
        attempt.finish()
    return HTMLResponse(render("agents/login.html", attempt=attempt))


async def end(request: Request) -> Response:
    await context_of(request).logins.end(request.path_params["id"])
    return done()


async def terminal(request: Request) -> Response:
    return frame_response(request, render("agents/login_terminal.html", id=_attempt_of(request).id))


async def socket(socket: WebSocket) -> None:
    attempt = context_of(socket).logins.find(socket.path_params["id"])
    await serve_terminal(socket, attempt.terminal if attempt else None)


ROUTES: list[BaseRoute] = [
    Route("/logins", start, methods=["POST"]),
    Route("/logins/{id}", follow, methods=["POST"]),
    Route("/logins/{id}/end", end, methods=["POST"]),
    Route("/logins/{id}/terminal", terminal),
    WebSocketRoute("/logins/{id}/socket", socket),
]
