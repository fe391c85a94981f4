"""The routes that read a project's files."""

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from tripod.app.web import completions, explorer, projects, viewer
from tripod.app.web.context import context_of, local_project
from tripod.app.web.render.templates import render
from tripod.app.workspace.cached_lookup import branch_of


async def branch(request: Request) -> Response:
    branches, project = context_of(request).branches, await local_project(request, "the branch")
    # The page asks whenever something may have changed it.
    if record := branches.records.at(project):
        await branches.watcher.refresh(record)
    found = await branch_of(project).fresh()
    return HTMLResponse(render("files/branch_name.html", branch=found) if found else "")


ROUTES: list[Route] = [
    Route("/c/{id}/branch", branch),
    Route("/c/{id}/file", viewer.file),
    Route("/c/{id}/files", explorer.tab),
    Route("/c/{id}/files/tree", explorer.tree),
    Route("/c/{id}/files/names", explorer.names),
    Route("/c/{id}/files/search", explorer.search),
    Route("/c/{id}/image", viewer.image),
    Route("/c/{id}/completions/commands", completions.commands),
    Route("/c/{id}/completions/paths", completions.paths),
    Route("/projects", projects.recent),
    Route("/folders", projects.folders),
]
