"""The routes that edit a message, retry an answer, and return to turns that were taken back."""

import asyncio
import secrets
from collections.abc import Callable, Mapping

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.options import in_category
from tripod.app.history.corrections import Correction
from tripod.app.history.handover import Handover
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.web.actions import done, go_to, ready_leg
from tripod.app.web.context import context_of, conversation_of
from tripod.app.web.inputs import form_of, text_in
from tripod.app.web.render.templates import render

_Finder = Callable[[ReadTransaction, str, int], Correction]


async def edit_form(request: Request) -> Response:
    return await _form(request, "carry/edit.html", Correction.of_message)


async def retry_form(request: Request) -> Response:
    return await _form(request, "carry/retry.html", Correction.of_answer)


async def edit(request: Request) -> Response:
    conversation, form = await conversation_of(request), await form_of(request)
    if not await _is_repeat(request, conversation, id := text_in(form, "message_id")):
        correction = await _correction(request, conversation, Correction.of_message)
        text = form.get("text", "").replace("\r\n", "\n")
        await asyncio.shield(correction.send(_handover(request), conversation, id, text, {}))
    return done()


async def retry(request: Request) -> Response:
    conversation, form = await conversation_of(request), await form_of(request)
    if await _is_repeat(request, conversation, id := text_in(form, "message_id")):
        return done()
    correction = await _correction(request, conversation, Correction.of_answer)
    text, handover = correction.message.text, _handover(request)
    if (agent := form.get("agent")) and agent != conversation.leg.id:
        leg = ready_leg(context_of(request), agent)
        return go_to(f"/c/{(await handover.fork(conversation, correction.row.id, text, leg)).id}")
    await asyncio.shield(correction.send(handover, conversation, id, text, _other_model(conversation, form)))
    return done()


async def return_to(request: Request) -> Response:
    await (await conversation_of(request)).return_to(request.path_params["entry"])
    return done()


def _other_model(conversation: Conversation, form: Mapping[str, str]) -> dict[str, str]:
    if not (model := form.get("model")):
        return {}
    if not (option := in_category(conversation.status.options, "model")):
        raise Refusal(f"{conversation.leg.name} offers no choice of model.")
    return {} if model == option.current else {option.id: model}


def _handover(request: Request) -> Handover:
    return Handover(context_of(request).store, context_of(request).conversations)


async def _is_repeat(request: Request, conversation: Conversation, message_id: str) -> bool:
    return await context_of(request).store.read(lambda db: db.has_message(conversation.id, message_id))


async def _correction(request: Request, conversation: Conversation, find: _Finder) -> Correction:
    entry = request.path_params["entry"]
    return await context_of(request).store.read(lambda db: find(db, conversation.id, entry))


async def _form(request: Request, template: str, find: _Finder) -> Response:
    conversation = await conversation_of(request)
    candidates = context_of(request).roster.candidates
    markup = await asyncio.to_thread(
        render,
        template,
        chat=conversation.summary,
        address=request.url.path,
        message_id=secrets.token_hex(8),
        correction=await _correction(request, conversation, find),
        is_running=conversation.is_in_turn,
        can_go_back=conversation.leg.can_go_back,
        model=in_category(conversation.status.options, "model"),
        other_legs=[one.leg for one in candidates if one.programs and one.leg.id != conversation.leg.id],
    )
    return HTMLResponse(markup)


ROUTES = [
    Route("/c/{id}/entries/{entry:number}/edit", edit_form),
    Route("/c/{id}/entries/{entry:number}/edit", edit, methods=["POST"]),
    Route("/c/{id}/entries/{entry:number}/retry-answer", retry_form),
    Route("/c/{id}/entries/{entry:number}/retry-answer", retry, methods=["POST"]),
    Route("/c/{id}/entries/{entry:number}/return", return_to, methods=["POST"]),
]
