"""Searching conversations and earlier prompts."""

from itertools import groupby

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from tripod.app.conversation.model.entries import Message, read_body
from tripod.app.history.gaps import search_warning
from tripod.app.store.search import earlier_prompts, search
from tripod.app.store.snapshot import Snapshot
from tripod.app.web import filing, sidebar, stretches
from tripod.app.web.inputs import number_in
from tripod.app.web.panel import panel_of
from tripod.app.web.render.templates import render

_MOST_HITS = 50


async def found(request: Request) -> Response:
    text, leg, project = (request.query_params.get(name, "") for name in ("q", "agent", "project"))

    def fragment(snapshot: Snapshot) -> str:
        hits = search(snapshot, text, leg=leg, project=project, limit=_MOST_HITS)
        grouped = [(chat, list(own)) for chat, own in groupby(hits, key=lambda hit: hit.conversation)]
        return render(
            "updates/found.html",
            found=grouped,
            cut_short=len(hits) == _MOST_HITS,
            warning=search_warning(snapshot, leg, project),
        )

    return HTMLResponse(await panel_of(request).store.read(fragment))


async def prompts(request: Request) -> Response:
    def fragment(snapshot: Snapshot) -> str:
        return render(
            "updates/prompts.html", hits=earlier_prompts(snapshot, request.query_params.get("q", ""))
        )

    return HTMLResponse(await panel_of(request).store.read(fragment))


async def whole_prompt(request: Request) -> Response:
    def text(snapshot: Snapshot) -> str:
        row = snapshot.entry(request.path_params["id"], number_in(request.path_params, "entry"))
        if row and isinstance(message := read_body(row), Message):
            return message.text
        raise HTTPException(404, "There is no such message.")

    return PlainTextResponse(await panel_of(request).store.read(text))


ROUTES = [
    Route("/search", found),
    Route("/prompts", prompts),
    Route("/c/{id}/prompts/{entry}", whole_prompt),
    *filing.ROUTES,
    *sidebar.ROUTES,
    *stretches.ROUTES,
]
