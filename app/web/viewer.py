"""The routes that show a project's file: beside the transcript, or as an image in it."""

import asyncio
from collections.abc import Sequence

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from tripod.app.web.context import context_of, local_project
from tripod.app.web.inputs import number_in, text_in
from tripod.app.web.render.excerpt import excerpt
from tripod.app.web.render.links import image_type
from tripod.app.web.render.templates import render
from tripod.app.workspace.cached_lookup import paths_of
from tripod.app.workspace.reading import Missing, Unreadable, locate, read_bytes, read_lines

_MOST_NAMESAKES = 30
# An SVG that is opened as a page must not run the project's scripts with Tripod's rights.
_INERT = {"Content-Security-Policy": "default-src 'none'; sandbox"}


async def image(request: Request) -> Response:
    project, path = await local_project(request, "images"), text_in(request.query_params, "file")

    def read() -> Response:
        if not (kind := image_type((found := locate(project, path)).name)):
            raise Unreadable("That is not an image.")
        return Response(read_bytes(project, found), headers=_INERT, media_type=kind)

    try:
        return await asyncio.to_thread(read)
    except Unreadable as problem:
        raise HTTPException(404, str(problem)) from None


async def file(request: Request) -> Response:
    project, query = await local_project(request, "the file viewer"), request.query_params
    line, column = (number_in(query, name) if name in query else 0 for name in ("line", "column"))
    editor = context_of(request).settings.chosen_editor()

    def draw(path: str, **values: object) -> str:
        return render("files/file.html", path=path, project=str(project), line=line, editor=editor, **values)

    def show(path: str) -> str:
        in_editor = None
        try:
            found = locate(project, path)
            in_editor = editor.address(found, line, column)
            return draw(path, in_editor=in_editor, excerpt=excerpt(path, read_lines(project, found), line))
        except Missing:
            raise
        except Unreadable as problem:
            return draw(path, in_editor=in_editor, problem=problem)

    def show_namesake(path: str, paths: Sequence[str], missing: Missing) -> str:
        """Agents often give a file's name without its folders."""
        ending = f"/{path.removeprefix('./')}"
        namesakes = [other for other in paths if other.endswith(ending)][:_MOST_NAMESAKES]
        if len(namesakes) > 1:
            return draw(path, problem="Several files have this name.", namesakes=namesakes)
        try:
            return show(namesakes[0]) if namesakes else draw(path, problem=missing)
        except Missing:
            return draw(path, problem=missing)

    path = text_in(query, "file")
    try:
        return HTMLResponse(await asyncio.to_thread(show, path))
    except Missing as missing:
        paths = () if path.startswith("/") else (await paths_of(project).fresh()).texts
        return HTMLResponse(await asyncio.to_thread(show_namesake, path, paths, missing))
