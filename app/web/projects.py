"""The routes that help to choose a project."""

import asyncio
import os

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from tripod.app.web.context import context_of
from tripod.app.web.render.templates import render
from tripod.app.workspace.folders import folders_at

_REMEMBERED = 40
_OFFERED = 6


async def recent(request: Request) -> Response:
    context, current = context_of(request), request.query_params.get("besides")
    opened = await context.store.read(lambda db: db.recent_projects(_REMEMBERED))

    def fragment() -> str:
        others = (path for path in dict.fromkeys((*opened, str(context.project))) if path != current)
        return render("projects/recent.html", paths=list(filter(os.path.isdir, others))[:_OFFERED])

    return HTMLResponse(await asyncio.to_thread(fragment))


async def folders(request: Request) -> Response:
    typed = request.query_params.get("path", "")
    return HTMLResponse(
        await asyncio.to_thread(lambda: render("projects/folders.html", folders=folders_at(typed)))
    )
