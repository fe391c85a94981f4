"""The routes that read. The cookie alone admits them, so none changes a conversation or a file."""

from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from tripod.app.branches.choices import last_choices
from tripod.app.conversation.model.states import is_blank
from tripod.app.conversation.model.status import Status
from tripod.app.store.purging import GRACE_HOURS, can_be_restored
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import ConversationRow, EntryRow, Summary
from tripod.app.web import assets
from tripod.app.web.context import context_of
from tripod.app.web.inputs import number_in, project_in
from tripod.app.web.new_chat import chooser_address, open_new_chat
from tripod.app.web.pagination import ENTRIES_A_PAGE, EntryPage, first_page
from tripod.app.web.render.templates import EntryRenderer, render
from tripod.app.web.sidebar import sidebar_values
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
        address = await open_new_chat(context, project)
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
    sought = number_in(request.query_params, "entry") if "entry" in request.query_params else 0

    def page(db: ReadTransaction) -> str:
        if not (row := db.conversation(id)):
            raise HTTPException(404, "There is no such conversation.")
        if row.summary.deleted:
            return _deleted(request, db, row)
        return _conversation(request, db, row, sought)

    return HTMLResponse(await context.store.read(page))


def _conversation(
    request: Request, db: ReadTransaction, row: ConversationRow, sought: int = 0, back: str | None = None
) -> str:
    chat = row.summary
    page, status = first_page(db, chat.id, sought), Status.from_json(row.details)
    return render(
        "conversation.html",
        **frame(request, db, status.home or chat.project),
        **context_of(request).conversation_values(chat, status),
        entries=_drawn(db, chat, page),
        older=page.older,
        back=back,
        choices=last_choices(db, chat.project) if is_blank(chat) else None,
        in_repository=root_of(Path(chat.project)) is not None,
        wanted_branch=request.query_params.get("branch", ""),
    )


def _drawn(db: ReadTransaction, chat: Summary, page: EntryPage) -> Markup:
    # An open entry is on the page however old it is: it may be a question, or still growing.
    still_open = (entry for entry in db.open_entries(chat.id) if not entry.parent)
    rows = sorted({*page.rows, *still_open}, key=lambda entry: entry.position)
    parts = db.parts_since(chat.id, 0)

    def draw(some: list[EntryRow]) -> Markup:
        return EntryRenderer(chat).nested(db.with_children(chat.id, some), parts)

    if not (gap := page.gap):
        return draw(rows)
    above = sum(row.position <= gap.after for row in rows)
    return draw(rows[:above]) + render("finding/gap.html", gap=gap) + draw(rows[above:])


def _deleted(request: Request, db: ReadTransaction, row: ConversationRow) -> str:
    return render(
        "deleted.html",
        **frame(request, db, row.summary.main_project),
        deleted=row.summary,
        status=Status.from_json(row.details),
        restorable=can_be_restored(row.summary),
        grace_hours=GRACE_HOURS,
    )


async def older_entries(request: Request) -> Response:
    before = number_in(request.query_params, "before")

    def fragment(db: ReadTransaction) -> str:
        chat = _summary(request, db)
        rows = db.newest_entries(chat.id, ENTRIES_A_PAGE, before)
        closed = (row for row in rows if not row.open)
        entries = EntryRenderer(chat).entries(db.with_children(chat.id, closed), [])
        older = rows[0].position if len(rows) == ENTRIES_A_PAGE else None
        return render("updates/older.html", chat=chat, entries=entries, older=older)

    return HTMLResponse(await context_of(request).store.read(fragment))


async def health(request: Request) -> Response:
    return JSONResponse({"build": assets.BUILD})


def _summary(request: Request, db: ReadTransaction) -> Summary:
    if row := db.conversation(request.path_params["id"]):
        return row.summary
    raise HTTPException(404, "There is no such conversation.")


def frame(request: Request, db: ReadTransaction, project: str) -> dict[str, object]:
    return {
        **context_of(request).page_values(project),
        "revision": db.revision,
        **sidebar_values(request, db),
    }
