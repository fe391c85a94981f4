"""The routes for Tripod's tools, the project's notes and second opinions."""

import asyncio
from dataclasses import replace

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from tripod.app.safety.undo import Undo
from tripod.app.team.notes import KINDS, USER, Notebook
from tripod.app.team.opinion import ask_opinion
from tripod.app.team.service import PATH
from tripod.app.web.actions import go_to, ready_leg
from tripod.app.web.context import AppContext, context_of, conversation_of
from tripod.app.web.inputs import form_of, text_in
from tripod.app.web.render.templates import render


def is_agents_call(context: AppContext, request: HTTPConnection) -> bool:
    toolbox = context.team.tools.toolbox_for(request.headers.get("authorization", ""))
    return toolbox is not None and request.scope["path"] == PATH


class _Tools:
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        context = context_of(request := Request(scope))
        if not is_agents_call(context, request):
            raise HTTPException(
                404, "The tools belong to a conversation, and open only with its agent's key."
            )
        await context.team.tools(scope, receive, send)


async def _notebook(request: Request) -> Notebook:
    return context_of(request).team.notes_of(await conversation_of(request)).notebook


async def _drawn(request: Request, template: str, **values: object) -> Response:
    here = f"/c/{request.path_params['id']}"
    return HTMLResponse(
        await asyncio.to_thread(render, f"team/{template}.html", here=here, kinds=KINDS, **values)
    )


async def notes(request: Request) -> Response:
    notebook = await _notebook(request)
    others = await notebook.neighbours(request.path_params["id"])
    return await _drawn(
        request, "notes", project=notebook.project, notes=await notebook.notes(), others=others
    )


async def add_note(request: Request) -> Response:
    notebook, form = await _notebook(request), await form_of(request)
    note = await notebook.write(text_in(form, "kind"), form.get("text", ""), USER, to=form.get("to", ""))
    return await _drawn(request, "note", note=note)


async def change_note(request: Request) -> Response:
    notebook, form = await _notebook(request), await form_of(request)
    note = await notebook.note(request.path_params["note"])
    if form.get("remove"):
        await notebook.remove(note.id)
        return HTMLResponse()
    as_shown = note if form.get("changed") == repr(note.changed) else replace(note, changed=0)
    note = await notebook.write(text_in(form, "kind"), form.get("text", ""), USER, over=as_shown)
    return await _drawn(request, "note", note=note)


async def reviewers(request: Request) -> Response:
    own = (await conversation_of(request)).leg.id
    agents = sorted(context_of(request).team.child_conversations.agents(), key=lambda leg: leg.id == own)
    return await _drawn(request, "reviewers", agents=agents, entry=request.path_params["entry"])


async def second_opinion(request: Request) -> Response:
    context, conversation = context_of(request), await conversation_of(request)
    leg = ready_leg(context, text_in(await form_of(request), "agent"))
    undo = Undo(conversation, context.store, context.safety.checkpointers)
    reviewer = await ask_opinion(undo, context.team.child_conversations, request.path_params["entry"], leg)
    return go_to(f"/c/{reviewer.id}")


ROUTES = [
    Route(PATH, _Tools(), methods=["GET", "POST", "DELETE"]),
    Route("/c/{id}/notes", notes),
    Route("/c/{id}/notes", add_note, methods=["POST"]),
    Route("/c/{id}/notes/{note:number}", change_note, methods=["POST"]),
    Route("/c/{id}/entries/{entry:number}/opinion", reviewers),
    Route("/c/{id}/entries/{entry:number}/opinion", second_opinion, methods=["POST"]),
]
