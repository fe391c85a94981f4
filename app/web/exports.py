"""Downloads of a whole conversation."""

import re
import unicodedata
from collections.abc import Callable
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tripod.app.history.export import as_json, as_markdown
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.web.context import context_of

_LONGEST_NAME = 50


async def markdown(request: Request) -> Response:
    return await _download(request, as_markdown, "md", "text/markdown")


async def json(request: Request) -> Response:
    return await _download(request, as_json, "json", "application/json")


async def _download(
    request: Request, export: Callable[[ReadTransaction, str], str], suffix: str, media_type: str
) -> Response:
    id = request.path_params["id"]

    def file(db: ReadTransaction) -> Response:
        if not (row := db.conversation(id)):
            raise HTTPException(404, "There is no such conversation.")
        headers = {"Content-Disposition": disposition(row.summary.title, suffix)}
        return Response(export(db, id).encode(errors="replace"), headers=headers, media_type=media_type)

    return await context_of(request).store.read(file)


def disposition(title: str, suffix: str) -> str:
    in_ascii = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    exact = quote(_stem(unicodedata.normalize("NFC", title)))
    return f"attachment; filename=\"{_stem(in_ascii)}.{suffix}\"; filename*=UTF-8''{exact}.{suffix}"


def _stem(title: str) -> str:
    return "-".join(re.findall(r"\w+", title))[:_LONGEST_NAME].strip("-") or "conversation"


ROUTES = [Route("/c/{id}/export.md", markdown), Route("/c/{id}/export.json", json)]
