"""The Agents page. Its routes name an agent, and never say what to run."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tripod.app.setup.service import SANDBOX
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.web.actions import done
from tripod.app.web.context import AppContext, context_of
from tripod.app.web.inputs import form_of, text_in
from tripod.legs.known import KNOWN


def page_values(context: AppContext, db: ReadTransaction) -> dict[str, object]:
    rows = context.setup.rows()
    listed = {row.candidate.leg.id for row in rows}
    return {
        "rows": rows,
        "sandbox": context.setup.sandbox_row(),
        "elsewhere": [leg for leg in KNOWN if leg.id not in listed],
    }


async def check(request: Request) -> Response:
    setup, form = context_of(request).setup, await form_of(request)
    await (setup.check(form["agent"]) if "agent" in form else setup.check_all(again="again" in form))
    return done()


async def install(request: Request) -> Response:
    context_of(request).setup.install_agent(text_in(await form_of(request), "agent"))
    return done()


async def cancel_install(request: Request) -> Response:
    await context_of(request).setup.installs.cancel(text_in(await form_of(request), "agent"))
    return done()


async def install_sandbox(request: Request) -> Response:
    context_of(request).setup.install_sandbox()
    return done()


async def cancel_sandbox_install(request: Request) -> Response:
    await context_of(request).setup.installs.cancel(SANDBOX)
    return done()


ROUTES = [
    Route("/agents/check", check, methods=["POST"]),
    Route("/agents/install", install, methods=["POST"]),
    Route("/agents/install/cancel", cancel_install, methods=["POST"]),
    Route("/sandbox/install", install_sandbox, methods=["POST"]),
    Route("/sandbox/install/cancel", cancel_sandbox_install, methods=["POST"]),
]
