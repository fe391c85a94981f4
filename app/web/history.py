"""The routes for the agents' own stores, and for carrying a conversation on."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from tripod.app.conversation.model.entries import Message, read_body
from tripod.app.history.brief import write_brief
from tripod.app.history.handover import Handover
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.web import correcting
from tripod.app.web.actions import done, go_to, ready_leg
from tripod.app.web.context import context_of, conversation_of
from tripod.app.web.inputs import form_of, project_in, text_in
from tripod.app.web.pages import frame
from tripod.app.web.render.templates import render


def _handover(request: Request) -> Handover:
    return Handover(context_of(request).store, context_of(request).conversations)


async def refresh(request: Request) -> Response:
    context, form = context_of(request), await form_of(request)
    watched = await context.conversations.get(form.get("conversation", ""))
    project = watched.summary.project if watched else str(await project_in(form, context.project))
    context.stored.refresh(project, watched, again=bool(form.get("again")), asked=bool(form.get("asked")))
    return done()


async def import_all(request: Request) -> Response:
    context = context_of(request)
    context.stored.import_all(str(context.project))
    return done()


async def cancel_import(request: Request) -> Response:
    context_of(request).stored.cancel_import()
    return done()


async def handover_page(request: Request) -> Response:
    chat = (await conversation_of(request)).summary

    def page(db: ReadTransaction) -> str:
        brief = write_brief(db, chat)
        return render(
            "carry/handover.html", **frame(request, db, chat.main_project), source=chat, brief=brief
        )

    return HTMLResponse(await context_of(request).store.read(page))


async def hand_over(request: Request) -> Response:
    source, form = await conversation_of(request), await form_of(request)
    leg = ready_leg(context_of(request), text_in(form, "agent"))
    return go_to(f"/c/{(await _handover(request).hand_over(source, leg, text_in(form, 'brief'))).id}")


async def fork_page(request: Request) -> Response:
    chat, entry = (await conversation_of(request)).summary, request.path_params["entry"]

    def page(db: ReadTransaction) -> str:
        if not (row := db.entry(chat.id, entry)) or not isinstance(message := read_body(row), Message):
            raise HTTPException(404, "There is no such message.")
        return render(
            "carry/fork.html",
            **frame(request, db, chat.main_project),
            source=chat,
            entry=row,
            message=message,
        )

    return HTMLResponse(await context_of(request).store.read(page))


async def fork(request: Request) -> Response:
    source, form = await conversation_of(request), await form_of(request)
    successor = await _handover(request).fork(source, request.path_params["entry"], form.get("text", ""))
    return go_to(f"/c/{successor.id}")


async def fresh_session(request: Request) -> Response:
    await _handover(request).into_fresh_session(await conversation_of(request))
    return done()


async def leave_out(request: Request) -> Response:
    await _handover(request).leave_out(await conversation_of(request), request.path_params["entry"])
    return done()


ROUTES = [
    *correcting.ROUTES,
    Route("/stored/refresh", refresh, methods=["POST"]),
    Route("/stored/import", import_all, methods=["POST"]),
    Route("/stored/import/cancel", cancel_import, methods=["POST"]),
    Route("/c/{id}/handover", handover_page),
    Route("/c/{id}/handover", hand_over, methods=["POST"]),
    Route("/c/{id}/entries/{entry:number}/fork", fork_page),
    Route("/c/{id}/entries/{entry:number}/fork", fork, methods=["POST"]),
    Route("/c/{id}/entries/{entry:number}/leave-out", leave_out, methods=["POST"]),
    Route("/c/{id}/fresh-session", fresh_session, methods=["POST"]),
]
