"""Static files, compressed, under an address that changes whenever one of them does."""

import asyncio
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
    " new_chat branches login devices phone"
)
_TYPES = {
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
    "png": "image/png",
    "woff2": "font/woff2",
}
# Read only when asked for. Each has a folder that is named for its version, so its name stands for its bytes.
_LIBRARIES = {
    str(path.relative_to(PACKAGE_ROOT / "static")): path
    for path in (PACKAGE_ROOT / "static").glob("vendor/*/*")
}


def _read(folder: str) -> dict[str, bytes]:
    root = PACKAGE_ROOT / folder
    paths = {str(path.relative_to(root)): path for path in sorted(root.rglob("*.*")) if path.is_file()}
    return {name: name.encode() if name in _LIBRARIES else path.read_bytes() for name, path in paths.items()}


_FILES = _read("static")
_FILES["all.css"] = b"".join(_FILES[f"css/{name}.css"] for name in _SHEETS.split())
BUILD = hashlib.sha256(b"".join((*_FILES.values(), *_read("templates").values()))).hexdigest()[:10]
PREFIX = f"/static/{BUILD}"


@cache
def _compressed(name: str) -> bytes:
    return gzip.compress(_FILES[name], 6, mtime=0)


def _library(name: str, compressed: bool) -> bytes:
    body = _LIBRARIES[name].read_bytes()
    return gzip.compress(body, 6, mtime=0) if compressed else body


async def serve(request: Request) -> Response:
    if (name := request.path_params["name"]) not in _FILES:
        raise HTTPException(404, "There is no such file.")
    headers = {"Cache-Control": "private, max-age=31536000, immutable"}
    if compressed := "gzip" in request.headers.get("accept-encoding", ""):
        headers["Content-Encoding"] = "gzip"
    if name in _LIBRARIES:
        body = await asyncio.to_thread(_library, name, compressed)
    else:
        body = _compressed(name) if compressed else _FILES[name]
    return Response(body, headers=headers, media_type=_TYPES.get(name.rpartition(".")[2], "text/plain"))
