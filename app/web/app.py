"""Every route, behind the guard."""

from functools import partial

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp

from tripod.app.conversation.model.errors import Refusal
from tripod.app.push.subscriptions import PushError
from tripod.app.store.schema import StoreError
from tripod.app.web import (
    actions,
    agents,
    api,
    approvals,
    assets,
    attachments,
    branches,
    changes,
    compare,
    contents,
    files,
    history,
    installing,
    logins,
    mcp,
    merging,
    new_chat,
    pages,
    pairing,
    ports,
    pull_requests,
    push,
    review,
    search,
    settings,
    setup_pages,
    team,
    terminal,
    trust,
    usage,
)
from tripod.app.web.access import AccessMiddleware
from tripod.app.web.context import AppContext
from tripod.app.web.render.templates import render
from tripod.app.web.stream import stream

_POST = ["POST"]

ROUTES: list[BaseRoute] = [
    Route("/", pages.enter),
    Route("/new", pages.chooser),
    Route("/health", pages.health),
    Route("/stream", stream),
    Route("/conversations", actions.new_chat, methods=_POST),
    Route("/installs/retry", actions.retry_installs, methods=_POST),
    Route("/c/{id}", pages.conversation),
    Route("/c/{id}/entries/{entry:number}/text", contents.text),
    Route("/c/{id}/entries/{entry:number}/output", contents.whole_output),
    Route("/c/{id}/entries/{entry:number}/diff", contents.whole_diff),
    Route("/c/{id}/entries/{entry:number}/images/{number:number}", contents.image),
    Route("/c/{id}/entries/{entry:number}/stop", actions.stop_shell, methods=_POST),
    Route("/c/{id}/entries/{entry:number}/send", actions.send_again, methods=_POST),
    Route("/c/{id}/entries/{entry:number}/retry", actions.retry_turn, methods=_POST),
    Route("/c/{id}/entries/{entry:number}/answer", actions.answer, methods=_POST),
    Route("/c/{id}/messages", actions.send, methods=_POST),
    Route("/c/{id}/held", actions.change_held, methods=_POST),
    Route("/c/{id}/shell-output/drop", actions.drop_shell_output, methods=_POST),
    Route("/c/{id}/tasks/{pid:number}/stop", actions.stop_task, methods=_POST),
    Route("/c/{id}/attachments", attachments.chips),
    Route("/c/{id}/attachments", attachments.upload, methods=_POST),
    Route("/c/{id}/attachments/{name}", attachments.download),
    Route("/c/{id}/stop", actions.stop, methods=_POST),
    Route("/c/{id}/typing", actions.typing, methods=_POST),
    Route("/c/{id}/retry", actions.retry, methods=_POST),
    Route("/c/{id}/seen", actions.seen, methods=_POST),
    *agents.ROUTES,
    *api.ROUTES,
    *approvals.ROUTES,
    *branches.ROUTES,
    *changes.ROUTES,
    *compare.ROUTES,
    *files.ROUTES,
    *search.ROUTES,
    *history.ROUTES,
    *installing.ROUTES,
    *logins.ROUTES,
    *mcp.ROUTES,
    *merging.ROUTES,
    *new_chat.ROUTES,
    *pairing.ROUTES,
    *ports.ROUTES,
    *pull_requests.ROUTES,
    *push.ROUTES,
    *review.ROUTES,
    *settings.ROUTES,
    *setup_pages.ROUTES,
    *team.ROUTES,
    *terminal.ROUTES,
    *trust.ROUTES,
    *usage.ROUTES,
    Route(f"{assets.PREFIX}/{{name:path}}", assets.serve),
]


def _explain(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            status, text = error.status_code, error.detail
        case Refusal() | PushError():
            status, text = 409, str(error).encode(errors="replace").decode()
        case StoreError():
            status, text = 507, str(error)
        case _:
            status, text = 500, f"Internal error in Tripod: {error!r}"
    if request.headers.get("sec-fetch-dest") == "document":
        return HTMLResponse(render("problem.html", text=text), status)
    return PlainTextResponse(text, status)


def build_app(context: AppContext) -> ASGIApp:
    handlers = dict.fromkeys((HTTPException, Refusal, PushError, StoreError, Exception), _explain)
    compression = Middleware(GZipMiddleware, minimum_size=20_000, compresslevel=1)
    app = Starlette(routes=ROUTES, exception_handlers=handlers, middleware=[compression])
    app.state.context = context
    return AccessMiddleware(app, context.keys, partial(team.is_agents_call, context), pairing.locked_page)
