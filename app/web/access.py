"""Who may use the page, which can run commands. Every request passes through here."""

import hmac
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

WRITE_KEY_HEADER = "Tripod-Key"
# A page cannot give a WebSocket a header, so it offers the key as a subprotocol after this one.
SOCKET_PROTOCOL = "tripod"
# These two need no secret: the page that takes a one-time code, and the files that it and an installer use.
PAIRING_PATH = "/pair"
PUBLIC_PREFIX = "/public"
LOOPBACK = ("127.0.0.1", "localhost")
_COOKIE_SECONDS = 400 * 24 * 3600
_UNLOCK = "Open the full address that tripod printed, or run tripod again to be given it."
_POLICY = {
    "default-src": "'none'",
    "script-src": "'self'",
    "style-src": "'self'",
    "img-src": "'self' data:",
    "font-src": "'self'",
    "connect-src": "'self'",
    "manifest-src": "'self'",
    "frame-src": "'self'",
    "form-action": "'self'",
    "base-uri": "'none'",
    "frame-ancestors": "'none'",
}


def policy_header(changes: Mapping[str, str]) -> dict[str, str]:
    return {"Content-Security-Policy": "; ".join(map(" ".join, {**_POLICY, **changes}.items()))}


_HEADERS = {
    **policy_header({}),
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Keys:
    token: str
    port: int
    # Those that the user has allowed besides loopback.
    other_origins: tuple[str, ...] = ()

    @property
    def cookie_name(self) -> str:
        return f"tripod-{self.port}"

    # Any server on this host is sent the cookie, so neither other secret may follow from it.
    @property
    def cookie(self) -> str:
        return self._derive("cookie")

    @property
    def write_key(self) -> str:
        return self._derive("write")

    def shown_in_address(self, request: HTTPConnection) -> bool:
        return request.url.path == "/" and _matches(request.query_params.get("token"), self.token)

    def origins_of(self, request: HTTPConnection) -> list[str]:
        """The pages that can have sent a request with this Host header."""
        allowed = (*(f"http://{name}:{self.port}" for name in LOOPBACK), *self.other_origins)
        host = request.headers.get("host", "").lower()
        return [origin for origin in allowed if origin.partition("://")[2] == host]

    def set_cookie(self, request: HTTPConnection, response: Response) -> None:
        secure = all(origin.startswith("https:") for origin in self.origins_of(request))
        response.set_cookie(
            self.cookie_name, self.cookie, _COOKIE_SECONDS, secure=secure, httponly=True, samesite="strict"
        )

    def _derive(self, purpose: str) -> str:
        return hmac.new(self.token.encode(), purpose.encode(), "sha256").hexdigest()


class AccessMiddleware:
    def __init__(
        self,
        app: ASGIApp,
        keys: Keys,
        is_agents_call: Callable[[HTTPConnection], bool],
        locked_page: Callable[[str], Response],
    ) -> None:
        self._app = app
        self._is_agents_call = is_agents_call
        self._keys = keys
        self._locked_page = locked_page

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._refusal(HTTPConnection(scope)) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        keys, headers = self._keys, request.headers
        if not (origins := keys.origins_of(request)):
            return PlainTextResponse("Tripod does not answer to this name and port. See --allow-host.", 403)
        if headers.get("origin", origins[0]) not in origins or _embedded_elsewhere(request):
            return PlainTextResponse("Tripod takes no requests from other pages.", 403)
        if _matches(headers.get("authorization"), f"Bearer {keys.token}") or self._is_agents_call(request):
            return None
        if _is_public(request):
            return None
        if "token" in request.query_params:
            admitted = keys.shown_in_address(request)
        else:
            admitted = _matches(request.cookies.get(keys.cookie_name), keys.cookie)
        # An installed app has no address bar, so it needs the page that takes a code.
        if not admitted and headers.get("sec-fetch-dest") == "document":
            return self._locked_page(_UNLOCK)
        if not admitted:
            return PlainTextResponse(f"Tripod is locked. {_UNLOCK}", 401)
        if request.scope["type"] == "websocket":
            offered = request.scope["subprotocols"]
            may_act = "origin" in headers and any(_matches(one, keys.write_key) for one in offered)
        else:
            is_read = request.scope["method"] in ("GET", "HEAD")
            may_act = is_read or _matches(headers.get(WRITE_KEY_HEADER), keys.write_key)
        if not may_act:
            return PlainTextResponse(f"This page may read but not act. {_UNLOCK}", 403)
        return None


def _is_public(request: HTTPConnection) -> bool:
    path: str = request.scope["path"]
    return path == PAIRING_PATH or path.startswith(f"{PUBLIC_PREFIX}/")


def _embedded_elsewhere(request: HTTPConnection) -> bool:
    """Another page's image or script request, which has no Origin header."""
    foreign = request.headers.get("sec-fetch-site") in ("same-site", "cross-site")
    return foreign and request.headers.get("sec-fetch-dest") != "document"


def _matches(given: str | None, secret: str) -> bool:
    return given is not None and hmac.compare_digest(given.encode(errors="replace"), secret.encode())
