"""The pages that are about Tripod itself. Each is one region, which the stream keeps up to date."""

from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.web import agents, settings, usage
from tripod.app.web.context import AppContext, context_of
from tripod.app.web.inputs import project_in
from tripod.app.web.pages import frame
from tripod.app.web.render.templates import render

# By the page's name, which is also that of its template in regions/: what that template is given.
SETUP_PAGES: dict[str, Callable[[AppContext, ReadTransaction], dict[str, object]]] = {
    "agents": agents.page_values,
    "settings": settings.page_values,
    "usage": usage.page_values,
}


def _endpoint(name: str) -> Callable[[Request], Awaitable[Response]]:
    async def show(request: Request) -> Response:
        context = context_of(request)
        project = str(await project_in(request.query_params, context.project))

        def page(db: ReadTransaction) -> str:
            values = frame(request, db, project) | SETUP_PAGES[name](context, db)
            return render("setup.html", **values, setup_page=name, setup_pages=list(SETUP_PAGES))

        return HTMLResponse(await context.store.read(page))

    return show


ROUTES = [Route(f"/{name}", _endpoint(name)) for name in SETUP_PAGES]
