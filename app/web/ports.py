"""Leads to a server that a task runs, under a name to which the browser sends no cookie of Tripod's."""

import asyncio
import hashlib
import re
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection
from http.client import HTTPException as ProtocolError
from pathlib import Path
from urllib.parse import quote, urljoin, urlsplit

import psutil
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from tripod.app.conversation.model.status import Status
from tripod.app.web.access import LOOPBACK, policy_header
from tripod.app.web.context import context_of, local_project, stored_conversation
from tripod.app.web.render.templates import render

_ANSWER_SECONDS = 5
_MOST_REDIRECTS = 5


@dataclass(frozen=True)
class _Trial:
    answers: bool = True
    # The host to which it redirects, if that is one that has Tripod's cookie.
    leads_to: str = ""
    # Whether a page of another origin can tell that it answers.
    is_testable: bool = False


def host_for(project: Path) -> str:
    """Each folder has its own, so that two branches' apps keep their cookies apart too."""
    name = re.sub("[^a-z0-9]+", "-", project.name.lower())[:30].strip("-") or "app"
    return f"{name}-{hashlib.sha256(bytes(project)).hexdigest()[:4]}.localhost"


async def follow(request: Request) -> Response:
    project, query = await local_project(request, "links to ports"), request.query_params
    if not 0 < (port := request.path_params["port"]) < 2**16:
        raise HTTPException(404, f"There is no port {port}.")
    origin = f"{'https' if 'secure' in query else 'http'}://{host_for(project)}:{port}"
    # Only on Linux does a sandbox have a loopback of its own.
    if "confined" in query and psutil.LINUX:
        links = Status.from_json((await stored_conversation(request)).details).sandbox.links
        origin = links.get(port, "").removesuffix("/")
    address = origin + "/" + quote(query.get("path", "").lstrip("/"), safe="/?#&=%:@+,;")

    def page(state: str, status: int = 200, **values: object) -> Response:
        markup = render(
            "terminal/port.html", state=state, port=port, address=address, at=urlsplit(origin), **values
        )
        return HTMLResponse(markup, status, policy_header({"connect-src": origin or "'none'"}))

    if not origin:
        return page("silent", 502)
    if request.url.hostname not in LOOPBACK:
        return page("elsewhere")
    others = (urlsplit(one).hostname or "" for one in context_of(request).keys.other_origins)
    trial = _Trial() if "secure" in query else await asyncio.to_thread(_try, address, {*LOOPBACK, *others})
    if not trial.answers:
        return page("silent", 502)
    if trial.leads_to:
        return page("redirects", leads_to=trial.leads_to)
    return page("testing") if trial.is_testable else RedirectResponse(address, 303)


def _try(address: str, cookie_hosts: set[str]) -> _Trial:
    """Follows its redirects as the browser would. HEAD, so that no one-time address is used up. Blocks."""
    first = urlsplit(address)
    host = first.hostname or ""
    for count in range(_MOST_REDIRECTS):
        parts = urlsplit(address)
        if parts.netloc != first.netloc:
            return _Trial(leads_to=parts.netloc if parts.hostname in cookie_hosts else "")
        # Only browsers know every name under localhost.
        connection = HTTPConnection(
            "localhost" if host.endswith(".localhost") else host, first.port, _ANSWER_SECONDS
        )
        try:
            with closing(connection):
                connection.request(
                    "HEAD", f"{parts.path}?{parts.query}".removesuffix("?"), headers={"Host": first.netloc}
                )
                headers = connection.getresponse().headers
            if "location" not in headers:
                return _Trial(is_testable=not count and "cross-origin-resource-policy" not in headers)
            address = urljoin(address, headers["location"])
        except ConnectionRefusedError:
            return _Trial(answers=False)
        except (OSError, ValueError, ProtocolError):
            break
    return _Trial()


ROUTES = [Route("/c/{id}/ports/{port:number}", follow)]
