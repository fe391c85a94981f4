"""The routes that show a project's file: beside the transcript, or as an image in it."""

import asyncio
import mimetypes
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from tripod.app.web.context import context_of, local_project
from tripod.app.web.inputs import number_in, text_in
from tripod.app.web.render.documents import document
from tripod.app.web.render.excerpt import excerpt
from tripod.app.web.render.links import image_type
from tripod.app.web.render.templates import render
from tripod.app.workspace.cached_lookup import paths_of
from tripod.app.workspace.reading import Missing, Unreadable, locate, read_bytes, read_lines

_MOST_NAMESAKES = 30
_MARKDOWN = (".md", ".markdown", ".mdx")
_ABSENT, _OUTSIDE = "absent", "outside"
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
    """With `seen`, the path is taken as it is, and nothing comes back if the file still has that version."""
    project, query = await local_project(request, "the file viewer"), request.query_params
    line, column = (number_in(query, name) if name in query else 0 for name in ("line", "column"))
    editor, seen = context_of(request).settings.chosen_editor(), query.get("seen")
    wants_preview = query.get("view", "source" if line else "preview") == "preview"
    unchanged = Response(status_code=204)

    def draw(path: str, **values: object) -> Response:
        common = {"path": path, "project": str(project), "line": line, "editor": editor}
        return HTMLResponse(render("files/file.html", **common, **values))

    def contents(path: str, found: Path, version: str) -> dict[str, object]:
        kind, within = image_type(found.name), found.relative_to(project)
        images = f"/c/{request.path_params['id']}/image?version={version}"
        has_both = "svg" in kind or found.suffix.lower() in _MARKDOWN
        if kind and (wants_preview or not has_both):
            read_bytes(project, found)
            return {"has_both": has_both, "image": f"{images}&{urlencode({'file': within})}"}
        lines = read_lines(project, found)
        if has_both and wants_preview:
            return {"has_both": True, "document": document(lines, images, str(within))}
        return {"has_both": has_both, "excerpt": excerpt(path, lines, line)}

    def show(path: str) -> Response:
        try:
            found = locate(project, path)
        except Unreadable as problem:
            return unchanged if seen == _OUTSIDE else draw(path, version=_OUTSIDE, problem=problem)
        version, facts = _facts(found)
        if version == seen:
            return unchanged
        # As the tree spells it.
        path = str(found if ".." in Path(path).parts else Path(path))
        known = {"version": version, "in_editor": editor.address(found, line, column), **facts}
        try:
            return draw(path, **known, **contents(path, found, version))
        except Unreadable as problem:
            if isinstance(problem, Missing) and seen is None:
                raise
            return draw(path, **known, problem=problem)

    def show_namesake(path: str, paths: Sequence[str], missing: Missing) -> Response:
        """Agents often give a file's name without its folders."""
        ending = f"/{path.removeprefix('./')}"
        namesakes = [other for other in paths if other.endswith(ending)][:_MOST_NAMESAKES]
        if len(namesakes) > 1:
            return draw(path, version=_ABSENT, problem="Several files have this name.", namesakes=namesakes)
        with suppress(Missing):
            if namesakes:
                return show(namesakes[0])
        return draw(path, version=_ABSENT, problem=missing)

    path = text_in(query, "file")
    try:
        return await asyncio.to_thread(show, path)
    except Missing as missing:
        paths = () if path.startswith("/") else (await paths_of(project).fresh()).texts
        return await asyncio.to_thread(show_namesake, path, paths, missing)


def _facts(file: Path) -> tuple[str, dict[str, object]]:
    """A version that changes whenever the file does, and what can be told without reading it."""
    try:
        facts = file.lstat()
    except OSError:
        return _ABSENT, {}
    version = f"{facts.st_ino}-{facts.st_size}-{facts.st_mtime_ns}-{facts.st_ctime_ns}"
    kind = mimetypes.guess_type(file.name)[0]
    return version, {"size": facts.st_size, "kind": kind} if stat.S_ISREG(facts.st_mode) else {}
