"""What a browser needs to install the page as an app, at addresses that outlast an update."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tripod.app.web import assets
from tripod.app.web.access import PUBLIC_PREFIX

_ICONS = (("tripod-192", 192, "any"), ("tripod-512", 512, "any"), ("tripod-maskable", 512, "maskable"))
_MANIFEST = {
    "id": "/",
    "name": "Tripod",
    "description": "A chat panel for coding agents",
    "start_url": "/",
    "scope": "/",
    "display": "standalone",
    "background_color": "#ffffff",
    "theme_color": "#ffffff",
    "icons": [
        {"src": f"marks/{name}.png", "sizes": f"{size}x{size}", "type": "image/png", "purpose": purpose}
        for name, size, purpose in _ICONS
    ],
}
# An installer fetches icons with no cookie, and the page that takes a code has none yet.
_PUBLIC_FILES = (
    "all.css",
    "marks/tripod.svg",
    "marks/tripod-badge.png",
    *(f"marks/{name}.png" for name, _, _ in _ICONS),
)


async def manifest(request: Request) -> Response:
    return JSONResponse(_MANIFEST, media_type="application/manifest+json")


def _file_at(path: str, name: str) -> Route:
    async def serve(request: Request) -> Response:
        response = await assets.serve(Request({**request.scope, "path_params": {"name": name}}))
        response.headers["Cache-Control"] = "no-cache"
        return response

    return Route(path, serve)


ROUTES = [
    Route(f"{PUBLIC_PREFIX}/manifest.webmanifest", manifest),
    *(_file_at(f"{PUBLIC_PREFIX}/{name}", name) for name in _PUBLIC_FILES),
    # A worker serves only the pages below its own address.
    _file_at("/worker.js", "js/devices/worker.js"),
]
