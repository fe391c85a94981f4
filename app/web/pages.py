"""The routes that read. The cookie alone admits them, so none changes a conversation or a file."""

from pathlib import Path
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from tripod.app.branches.choices import last_choices
from tripod.app.conversation.model.states import is_blank
from tripod.app.conversation.model.status import Status
from tripod.app.store.purging import GRACE_HOURS, can_be_restored
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import ConversationRow
from tripod.app.web import assets
from tripod.app.web.activity import activity_values
from tripod.app.web.context import context_of
from tripod.app.web.inputs import project_in
from tripod.app.web.new_chat import chooser_address, open_new_chat
from tripod.app.web.render.templates import render
from tripod.app.web.sidebar import sidebar_values
from tripod.app.web.transcript import opening
from tripod.app.workspace.repository import root_of


async def enter(request: Request) -> Response:
    """Leads to the project's last open conversation, and trades the token for the two secrets."""
    context = context_of(request)
    project = await project_in(request.query_params, context.project)
    has_token = context.keys.shown_in_address(request)
    if wanted := request.query_params.get("conversation"):
        address = f"/c/{quote(wanted, safe='')}"
    elif last := await context.store.read(lambda db: db.last_open(str(project))):
        address = f"/c/{last}"
    elif has_token:
        address = await open_new_chat(context, project, after_page=True)
    else:
        address = chooser_address(project)
    if not has_token:
        return RedirectResponse(address, 303)
    # A fragment reaches the page's script and no server.
    address += f"#key={context.keys.write_key}"
    # After a link on another site, a browser withholds a strict cookie until a page of ours navigates.
    from_elsewhere = request.headers.get("sec-fetch-site") == "cross-site"
    response = (
        HTMLResponse(headers={"Refresh": f"0; url={address}"})
        if from_elsewhere
        else RedirectResponse(address, 303)
    )
    context.keys.set_cookie(request, response)
    return response


async def chooser(request: Request) -> Response:
    context = context_of(request)
    project = await project_in(request.query_params, context.project)
    if not (id := request.query_params.get("chat", "")):
        await context.roster.refresh()

    def page(db: ReadTransaction) -> str:
        back = db.last_open(str(project))
        if (row := db.conversation(id)) and is_blank(row.summary) and not row.summary.deleted:
            return _conversation(request, db, row, back=back if back != id else None)
        return render("chooser.html", **frame(request, db, str(project)), back=back)

    return HTMLResponse(await context.store.read(page))


async def conversation(request: Request) -> Response:
    context, id = context_of(request), request.path_params["id"]

    def page(db: ReadTransaction) -> str:
        if not (row := db.conversation(id)):
            raise HTTPException(404, "There is no such conversation.")
        if row.summary.deleted:
            return _deleted(request, db, row)
        return _conversation(request, db, row)

    return HTMLResponse(await context.store.read(page))


def _conversation(
    request: Request, db: ReadTransaction, row: ConversationRow, back: str | None = None
) -> str:
    chat = row.summary
    status = Status.from_json(row.details)
    page = opening(request, db, chat, status)
    return render(
        "conversation.html",
        **frame(request, db, status.home or chat.project),
        **context_of(request).conversation_values(chat, status),
        **activity_values(db, chat),
        entries=page.entries,
        older=page.older,
        unfolded=page.unfolded,
        back=back,
        choices=last_choices(db, chat.project) if is_blank(chat) else None,
        in_repository=root_of(Path(chat.project)) is not None,
        wanted_branch=request.query_params.get("branch", ""),
    )


def _deleted(request: Request, db: ReadTransaction, row: ConversationRow) -> str:
    return render(
        "deleted.html",
        **frame(request, db, row.summary.main_project),
        deleted=row.summary,
        status=Status.from_json(row.details),
        restorable=can_be_restored(row.summary),
        grace_hours=GRACE_HOURS,
    )


async def health(request: Request) -> Response:
    return JSONResponse({"build": assets.BUILD})


def frame(request: Request, db: ReadTransaction, project: str) -> dict[str, object]:
    return {
        **context_of(request).page_values(project),
        "revision": db.revision,
        **sidebar_values(request, db),
    }
