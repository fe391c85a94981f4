"""The routes for worktrees, and for comparing the work in them."""

import asyncio
import hashlib
import secrets
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from markupsafe import Markup
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from tripod.app.compare.comparisons import MOST_CONTENDERS, Contender, has_worktree
from tripod.app.compare.result import result_of
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.entries import Message
from tripod.app.conversation.model.errors import Refusal, refuse_if_too_long
from tripod.app.conversation.model.options import Option, in_category
from tripod.app.conversation.model.status import Status
from tripod.app.store import listing
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.web.actions import go_to, ready_leg
from tripod.app.web.context import context_of, conversation_of
from tripod.app.web.inputs import form_of, project_in, text_in
from tripod.app.web.pages import frame
from tripod.app.web.render.reviews import reviewed
from tripod.app.web.render.templates import render
from tripod.app.workspace.checkpoints.texts import counted
from tripod.app.workspace.checkpoints.versions import CheckpointError

_LOOKED_BACK = 10


def _models(db: ReadTransaction, leg: str) -> Option | None:
    """As the agent last offered them."""
    rows = (db.conversation(summary.id) for summary in listing.listed(db, _LOOKED_BACK, leg=leg))
    options = (in_category(Status.from_json(row.details).options, "model") for row in rows if row)
    return next(filter(None, options), None)


def _message(form: dict[str, str]) -> Message:
    message = Message(text_in(form, "text").replace("\r\n", "\n"))
    refuse_if_too_long(message.text)
    return message


async def _contenders(request: Request) -> list[Conversation]:
    if found := await context_of(request).comparisons.contenders(request.path_params["comparison"]):
        return found
    raise HTTPException(404, "There is no such comparison.")


async def offer(request: Request) -> Response:
    context = context_of(request)
    project, agents = (
        await project_in(request.query_params, context.project),
        context.team.child_conversations.agents(),
    )

    def page(db: ReadTransaction) -> str:
        offered = [(leg, _models(db, leg.id)) for leg in agents]
        return render(
            "compare/offer.html",
            **frame(request, db, str(project)),
            offered=offered,
            check=context.settings.check,
            most=MOST_CONTENDERS,
        )

    return HTMLResponse(await context.store.read(page))


async def begin(request: Request) -> Response:
    context, form = context_of(request), await form_of(request)
    message, entrants = _message(form), []
    for name, value in form.items():
        if name.startswith("entrant:"):
            entrants.append(Contender(ready_leg(context, name.split(":", 2)[2]), dict(parse_qsl(value))))
    begun = await context.comparisons.begin(await project_in(form, context.project), entrants, message.text)
    for conversation in begun:
        await conversation.send(secrets.token_hex(8), message)
    return go_to(f"/compare/{begun[0].summary.comparison}")


async def begin_alone(request: Request) -> Response:
    """In place of an empty conversation, and with what was chosen there."""
    context, empty = context_of(request), await conversation_of(request)
    status = empty.status
    entrant = Contender(ready_leg(context, empty.leg.id), status.chosen, status.approvals)
    (conversation,) = await context.comparisons.begin(Path(empty.home_project), [entrant])
    return go_to(f"/c/{conversation.id}")


async def _column(request: Request, conversation: Conversation) -> Markup:
    context = context_of(request)
    busy = context.comparisons.is_busy(conversation)
    if not (worktree := conversation.status.worktree):
        raise HTTPException(404, "That conversation has no worktree.")
    # The column also asks from a tab that nobody is looking at, so a failure stays unread.
    if not conversation.summary.outcome:
        conversation.mark(read=True)
    await conversation.save()
    record = context.branches.records.of(conversation)
    values = {
        "chat": conversation.summary,
        "status": conversation.status,
        "busy": busy,
        "check": context.settings.check or (record and "check" in record.commands),
        "commits": (0, "") if busy else await context.comparisons.commits(conversation),
    }
    values["summary"] = await context.store.read(lambda db: result_of(db, conversation.id))
    try:
        (changes, stranded), problem = (
            ([], []) if busy or worktree.removed else await context.comparisons.changes(conversation),
            "",
        )
    except CheckpointError as error:
        changes, stranded, problem = [], [], str(error)

    def draw() -> Markup:
        versions = worktree.snapshots.versions
        files = reviewed(versions, (counted(versions, change) for change in changes))
        return render("compare/column.html", files=files, stranded=stranded, problem=problem, **values)

    return await asyncio.to_thread(draw)


async def column(request: Request) -> Response:
    conversation = await conversation_of(request)
    is_busy = context_of(request).comparisons.is_busy(conversation)
    if request.query_params.get("seen") == str(conversation.summary.active) and not is_busy:
        return Response(status_code=204)
    return HTMLResponse(await _column(request, conversation))


async def comparison(request: Request) -> Response:
    contenders = await _contenders(request)
    columns = await asyncio.gather(*(_column(request, one) for one in contenders))
    values = {
        "columns": columns,
        "first": contenders[0].summary,
        "living": [(one.summary, one.status.model) for one in contenders if has_worktree(one)],
        "message_id": secrets.token_hex(8),
        "recipient": request.query_params.get("to", ""),
    }
    project = contenders[0].home_project
    return HTMLResponse(
        await context_of(request).store.read(
            lambda db: render("compare/comparison.html", **frame(request, db, project), **values)
        )
    )


async def follow_up(request: Request) -> Response:
    contenders, form = await _contenders(request), await form_of(request)
    readers = [one for one in contenders if has_worktree(one) and form.get("to", "") in ("", one.id)]
    if not readers:
        raise Refusal("That worktree has been removed, so the message was not sent.")
    message, refusals = _message(form), []
    # Posting the same words again reaches only those who missed them; other words reach everyone.
    posted = f"{text_in(form, 'sending')} {message.text}"
    id = hashlib.sha256(posted.encode(errors="replace")).hexdigest()[:16]
    for conversation in readers[:1] if message.text.startswith("/btw ") else readers:
        try:
            command = context_of(request).team.own_command(conversation, message.text)
            await (conversation.run_own_command(id, command) if command else conversation.send(id, message))
        except Refusal as refusal:
            refusals.append(f"{conversation.leg.name} did not get it: {refusal}")
    if refusals:
        raise Refusal(" ".join(refusals) + " The others did." * (len(refusals) < len(readers)))
    return go_to(f"/compare/{request.path_params['comparison']}?{urlencode({'to': form.get('to', '')})}")


async def keep(request: Request) -> Response:
    keeping = context_of(request).comparisons.keep(await conversation_of(request))
    return go_to(f"/c/{(await asyncio.shield(keeping)).id}")


async def discard_all(request: Request) -> Response:
    contenders = await _contenders(request)
    for conversation in contenders:
        await asyncio.shield(context_of(request).comparisons.discard(conversation, agreed=True))
    return go_to(f"/compare/{request.path_params['comparison']}")


async def discard(request: Request) -> Response:
    conversation, form = await conversation_of(request), await form_of(request)
    await asyncio.shield(
        context_of(request).comparisons.discard(conversation, agreed=bool(form.get("agreed")))
    )
    return go_to(f"/compare/{conversation.summary.comparison}")


_POST = ["POST"]
ROUTES = [
    Route("/compare", offer),
    Route("/compare", begin, methods=_POST),
    Route("/compare/{comparison}", comparison),
    Route("/compare/{comparison}/messages", follow_up, methods=_POST),
    Route("/compare/{comparison}/discard", discard_all, methods=_POST),
    Route("/c/{id}/worktree", column),
    Route("/c/{id}/worktree", begin_alone, methods=_POST),
    Route("/c/{id}/worktree/keep", keep, methods=_POST),
    Route("/c/{id}/worktree/discard", discard, methods=_POST),
]
