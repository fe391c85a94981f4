"""The user's messages in one conversation, and finding text in it."""

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from tripod.app.conversation.model.entries import read_body
from tripod.app.store import queries
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.search import find_in
from tripod.app.web.context import context_of, stored_conversation
from tripod.app.web.render.templates import render
from tripod.app.web.surroundings import with_times

_MOST_LISTED = 200


async def outline(request: Request) -> Response:
    id, text = (await stored_conversation(request)).summary.id, request.query_params.get("q", "").strip()

    def fragment(db: ReadTransaction) -> str:
        hits = find_in(db, id, text, _MOST_LISTED) if text else []
        rows = [] if text else queries.latest_of_kind(db, id, "user", _MOST_LISTED)[::-1]
        return render(
            "reading/outline_options.html",
            hits=hits,
            messages=[(row, read_body(row)) for row in with_times(db, id, rows)],
            is_cut_short=_MOST_LISTED in (len(hits), len(rows)),
        )

    return HTMLResponse(await context_of(request).store.read(fragment))


ROUTES = [Route("/c/{id}/outline", outline)]
