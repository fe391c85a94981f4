"""Searching conversations and earlier prompts."""

from itertools import groupby

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from tripod.app.conversation.model.entries import Message, read_body
from tripod.app.history.gaps import search_warning
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.search import earlier_prompts, search
from tripod.app.web import conversation_menu, outline, sidebar, transcript
from tripod.app.web.context import context_of
from tripod.app.web.inputs import number_in
from tripod.app.web.render.templates import render

_MOST_HITS = 50


async def found(request: Request) -> Response:
    text, leg, project = (request.query_params.get(name, "") for name in ("q", "agent", "project"))

    def fragment(db: ReadTransaction) -> str:
        hits = search(db, text, leg=leg, project=project, limit=_MOST_HITS)
        grouped = [(chat, list(own)) for chat, own in groupby(hits, key=lambda hit: hit.conversation)]
        return render(
            "updates/found.html",
            found=grouped,
            cut_short=len(hits) == _MOST_HITS,
            warning=search_warning(db, leg, project),
        )

    return HTMLResponse(await context_of(request).store.read(fragment))


async def prompts(request: Request) -> Response:
    def fragment(db: ReadTransaction) -> str:
        return render("updates/prompts.html", hits=earlier_prompts(db, request.query_params.get("q", "")))

    return HTMLResponse(await context_of(request).store.read(fragment))


async def whole_prompt(request: Request) -> Response:
    def text(db: ReadTransaction) -> str:
        row = db.entry(request.path_params["id"], number_in(request.path_params, "entry"))
        if row and isinstance(message := read_body(row), Message):
            return message.text
        raise HTTPException(404, "There is no such message.")

    return PlainTextResponse(await context_of(request).store.read(text))


ROUTES = [
    Route("/search", found),
    Route("/prompts", prompts),
    Route("/c/{id}/prompts/{entry}", whole_prompt),
    *conversation_menu.ROUTES,
    *sidebar.ROUTES,
    *transcript.ROUTES,
    *outline.ROUTES,
]
