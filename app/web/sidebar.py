"""The sidebar's rows. The page groups them, since only it knows the user's choice and time zone."""

from collections.abc import Sequence

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from tripod.app.store import listing
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import Summary
from tripod.app.store.worktrees import in_worktrees
from tripod.app.web.context import context_of
from tripod.app.web.inputs import number_in
from tripod.app.web.render.templates import render
from tripod.app.web.render.words import folder_name, short_path

_CONVERSATIONS_A_PAGE = 50


def sidebar_values(request: Request, db: ReadTransaction) -> dict[str, object]:
    recent = listing.listed(db, _CONVERSATIONS_A_PAGE)
    return {"recent": recent + listing.pinned(db) + db.noteworthy() + in_worktrees(db), "more": _next(recent)}


async def older_conversations(request: Request) -> Response:
    query = request.query_params
    after = (number_in(query, "active"), query.get("id", "")) if "active" in query else listing.START
    leg, project = query.get("agent", ""), query.get("project", "")

    def fragment(db: ReadTransaction) -> Response:
        rows = listing.listed(
            db, _CONVERSATIONS_A_PAGE, after, archived="archived" in query, leg=leg, project=project
        )
        return HTMLResponse(render("updates/older_conversations.html", recent=rows, more=_next(rows)))

    return await context_of(request).store.read(fragment)


async def groups(request: Request) -> Response:
    def answer(db: ReadTransaction) -> Response:
        projects = [
            vars(group) | {"name": folder_name(group.key), "path": short_path(group.key)}
            for group in listing.projects(db)
        ]
        return JSONResponse({"project": projects, "agent": list(map(vars, listing.agents(db)))})

    return await context_of(request).store.read(answer)


def _next(page: Sequence[Summary]) -> dict[str, object] | None:
    return {"active": page[-1].active, "id": page[-1].id} if len(page) == _CONVERSATIONS_A_PAGE else None


ROUTES = [Route("/conversations", older_conversations), Route("/conversations/groups", groups)]
