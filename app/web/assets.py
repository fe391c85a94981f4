"""Static files, compressed, under an address that changes whenever one of them does."""

import gzip
import hashlib
from functools import cache

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from tripod.app import PACKAGE_ROOT

# In the order of the cascade. They are served as one, since nothing is painted until the last has come.
_SHEETS = (
    "base frame chooser transcript prose code composer files palette finding history mcp trust safety team"
    " new_chat changes branches"
)
_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def _read(folder: str) -> dict[str, bytes]:
    root = PACKAGE_ROOT / folder
    return {str(path.relative_to(root)): path.read_bytes() for path in sorted(root.rglob("*.*"))}


_FILES = _read("static")
_FILES["all.css"] = b"".join(_FILES[f"css/{name}.css"] for name in _SHEETS.split())
BUILD = hashlib.sha256(b"".join((*_FILES.values(), *_read("templates").values()))).hexdigest()[:10]
PREFIX = f"/static/{BUILD}"


@cache
def _compressed(name: str) -> bytes:
    return gzip.compress(_FILES[name], 6, mtime=0)


async def serve(request: Request) -> Response:
    if (name := request.path_params["name"]) not in _FILES:
        raise HTTPException(404, "There is no such file.")
    headers, body = {"Cache-Control": "private, max-age=31536000, immutable"}, _FILES[name]
    if "gzip" in request.headers.get("accept-encoding", ""):
        headers["Content-Encoding"], body = "gzip", _compressed(name)
    return Response(body, headers=headers, media_type=_TYPES.get(name.rpartition(".")[2], "text/plain"))
