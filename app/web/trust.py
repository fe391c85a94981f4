"""The routes that trust a folder, and end that trust."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tripod.app.conversation.model.errors import require_local
from tripod.app.trust.decisions import Decider
from tripod.app.trust.inspection import Inspection
from tripod.app.web.actions import done
from tripod.app.web.actors import actor_of
from tripod.app.web.context import context_of, conversation_of
from tripod.app.web.inputs import form_of, project_in, text_in
from tripod.app.web.lifetime import serving_context


async def trust(request: Request) -> Response:
    question = text_in(await form_of(request), "question")
    return await _decide(request, lambda decider, folder: decider.trust(folder, question))


async def revoke(request: Request) -> Response:
    return await _decide(request, Decider.revoke)


async def trust_mcp_file(request: Request) -> Response:
    form = await form_of(request)
    path, digest = Path(text_in(form, "path")), form.get("digest", "")
    return await _decide(request, lambda decider, folder: decider.set_mcp_file(folder, path, digest))


async def postpone(request: Request) -> Response:
    conversation = await conversation_of(request)
    context_of(request).trust.watcher_of(conversation).postpone()
    await conversation.save()
    return done()


async def from_command(request: Request) -> Response:
    context, form = serving_context(request), await form_of(request)
    project = await project_in({"project": text_in(form, "project")}, context.project)
    items = await context.trust.decide_for(project, await actor_of(request), revoke=bool(form.get("revoke")))
    return JSONResponse(list(map(asdict, items)))


async def _decide(request: Request, decide: Callable[[Decider, Inspection], object]) -> Response:
    conversation = await conversation_of(request)
    require_local(conversation.leg, "trusting a folder")
    await context_of(request).trust.decide_in(conversation, await actor_of(request), decide)
    return done()


ROUTES = [
    Route("/api/trust", from_command, methods=["POST"]),
    Route("/c/{id}/trust", trust, methods=["POST"]),
    Route("/c/{id}/trust/revoke", revoke, methods=["POST"]),
    Route("/c/{id}/trust/postpone", postpone, methods=["POST"]),
    Route("/c/{id}/mcp/trust", trust_mcp_file, methods=["POST"]),
]
