"""Static files, under an address that changes whenever one of them does."""

import hashlib

from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from tripod.app import PACKAGE_ROOT


def _fingerprint() -> str:
    digest = hashlib.sha256()
    for folder in ("static", "templates"):
        for path in sorted((PACKAGE_ROOT / folder).rglob("*.*")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:10]


BUILD = _fingerprint()
PREFIX = f"/static/{BUILD}"


class Assets(StaticFiles):
    def __init__(self) -> None:
        super().__init__(directory=PACKAGE_ROOT / "static")

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "private, max-age=31536000, immutable"
        return response
