"""The routes of the Files tab: its tree, quick open and search."""

import asyncio
import hashlib
import re
from collections import Counter
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from tripod.app.web.context import local_project
from tripod.app.web.render.templates import render
from tripod.app.workspace import searching
from tripod.app.workspace.cached_lookup import files_of, marks_of
from tripod.app.workspace.fuzzy import name_start
from tripod.app.workspace.tree import Tree

_MOST_NAMES = 30
_PLACE = re.compile(r":(?:([0-9]{1,9})(?::([0-9]{0,9}))?)?$")


async def _project(request: Request) -> Path:
    return await local_project(request, "the file viewer")


async def tab(request: Request) -> Response:
    await _project(request)
    return HTMLResponse(render("files/tab.html"))


async def tree(request: Request) -> Response:
    """A folder is named by `open` once for each page. Nothing comes back if the tree is as it was `seen`."""
    project, query = await _project(request), request.query_params
    lookup = marks_of(project)
    # Opening a folder does not wait for git.
    marks = await (lookup.recent() if "seen" in query else lookup.latest())

    def draw() -> Response:
        rows = Tree(project, marks, Counter(query.getlist("open"))).rows()
        version = hashlib.sha256(repr(rows).encode()).hexdigest()[:16]
        if version == query.get("seen"):
            return Response(status_code=204)
        return HTMLResponse(render("files/tree.html", rows=rows, version=version))

    return await asyncio.to_thread(draw)


async def names(request: Request) -> Response:
    """Answers from the last listing, unless asked for a `fresh` one."""
    lookup = files_of(await _project(request))
    index = await (lookup.fresh() if "fresh" in request.query_params else lookup.latest())
    typed = "".join(request.query_params.get("q", "").split()).removeprefix("./")
    line, column = place.groups("") if (place := _PLACE.search(typed)) else ("", "")

    def draw() -> str:
        found = index.names.search(_PLACE.sub("", typed), _MOST_NAMES)
        return render(
            "files/names.html", found=found, index=index, line=line, column=column, name_start=name_start
        )

    return HTMLResponse(await asyncio.to_thread(draw))


async def search(request: Request) -> Response:
    """Ends as soon as the page stops waiting, which it does at each further key."""
    work, leaving = asyncio.create_task(_results(request)), asyncio.create_task(_departure(request))
    try:
        await asyncio.wait((work, leaving), return_when=asyncio.FIRST_COMPLETED)
        return work.result() if work.done() else Response(status_code=204)
    finally:
        work.cancel()
        leaving.cancel()


async def _departure(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def _results(request: Request) -> Response:
    project, fields = await _project(request), request.query_params
    query = searching.Query(fields.get("q", ""), "case" in fields, "pattern" in fields)
    if not query.text:
        raise HTTPException(400, "There is nothing to search for.")
    # The next search can use a listing that this one no longer needs.
    index = await asyncio.shield(files_of(project).recent())
    try:
        results = await searching.search(project, index.names.texts, query)
    except searching.BadQuery as problem:
        raise HTTPException(400, str(problem)) from None
    values = {"results": results, "index": index, "seconds": searching.SECONDS, "name_start": name_start}
    return HTMLResponse(await asyncio.to_thread(render, "files/results.html", **values))
