"""The sidebar's list, and searching."""

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from tripod.app.store.search import search as hits_for
from tripod.app.store.snapshot import Snapshot
from tripod.app.web.inputs import number_in
from tripod.app.web.panel import panel_of
from tripod.app.web.render.templates import render

_CONVERSATIONS_A_PAGE = 50


def sidebar_values(request: Request, snapshot: Snapshot) -> dict[str, object]:
    return {"noteworthy": snapshot.noteworthy(), **_listing(snapshot)}


async def older_conversations(request: Request) -> Response:
    before = number_in(request.query_params, "before")

    def fragment(snapshot: Snapshot) -> str:
        return render("updates/older_conversations.html", **_listing(snapshot, before))

    return HTMLResponse(await panel_of(request).store.read(fragment))


async def search(request: Request) -> Response:
    text = request.query_params.get("q", "").strip()

    def fragment(snapshot: Snapshot) -> str:
        found = dict.fromkeys(hit.conversation for hit in hits_for(snapshot, text))
        return render("updates/found.html", found=found) if text else ""

    return HTMLResponse(await panel_of(request).store.read(fragment))


def _listing(snapshot: Snapshot, before: int | None = None) -> dict[str, object]:
    recent = snapshot.recent(_CONVERSATIONS_A_PAGE, before)
    return {"recent": recent, "more": recent[-1].active if len(recent) == _CONVERSATIONS_A_PAGE else None}


ROUTES = [Route("/search", search), Route("/conversations", older_conversations)]
