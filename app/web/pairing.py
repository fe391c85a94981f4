"""Pairs another device: the dialog that shows a code, and the page that takes one."""

import asyncio
import re
from urllib.parse import urlencode

from markupsafe import Markup
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from tripod.app.web.access import PAIRING_PATH, PUBLIC_PREFIX
from tripod.app.web.context import context_of
from tripod.app.web.inputs import form_of
from tripod.app.web.pairing_codes import MINUTES
from tripod.app.web.render.templates import render

_LARGEST_FORM = 1000
_REFUSED = "That code is wrong, used or too old. Get a new one, and try again."


async def dialog(request: Request) -> Response:
    context = context_of(request)
    code, own = context.pairing.issue(), context.keys.origins_of(request)
    origins = sorted(context.pairing.origins, key=lambda origin: origin not in own)

    def markup() -> str:
        pictures = {one: _qr_code(f"{one}{PAIRING_PATH}?{urlencode({'code': code})}") for one in origins}
        return render(
            "devices/dialog.html",
            code=code,
            minutes=MINUTES,
            pictures=pictures,
            is_elsewhere=not set(own).isdisjoint(origins),
            port=context.keys.port,
            tripod_command=context.command,
        )

    return HTMLResponse(await asyncio.to_thread(markup))


def _qr_code(address: str) -> Markup:
    # Few ever need it, so it does not load with the server.
    import segno

    return Markup(segno.make_qr(address, error="m").svg_inline(omitsize=True, dark="#000", light="#fff"))


def _code_page(status: int, code: str = "", problem: str = "", advice: str = "") -> Response:
    page = render("devices/pair.html", static=PUBLIC_PREFIX, code=code, problem=problem, advice=advice)
    return HTMLResponse(page, status)


def locked_page(advice: str) -> Response:
    return _code_page(401, advice=advice)


async def ask_for_code(request: Request) -> Response:
    """Does not use up the code, since a camera app may fetch the address to preview it."""
    code = request.query_params.get("code", "")
    return _code_page(200, code=code if re.fullmatch(r"[A-Z0-9-]{1,20}", code) else "")


async def pair(request: Request) -> Response:
    context = context_of(request)
    # Anyone can post here, so the usual limit is too generous.
    if (
        "transfer-encoding" in request.headers
        or int(request.headers.get("content-length", 0)) > _LARGEST_FORM
    ):
        raise HTTPException(413, "That is too long to be a code.")
    if not context.pairing.redeem((await form_of(request)).get("code", "")):
        return _code_page(401, problem=_REFUSED)
    response = RedirectResponse(f"/#key={context.keys.write_key}", 303)
    context.keys.set_cookie(request, response)
    return response


ROUTES = [
    Route("/devices", dialog, methods=["POST"]),
    Route(PAIRING_PATH, ask_for_code),
    Route(PAIRING_PATH, pair, methods=["POST"]),
]
