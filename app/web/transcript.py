"""Draws the part of a transcript that a page opens on, and the parts that it asks for later."""

from dataclasses import dataclass

from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from tripod.app.conversation.model.status import Status
from tripod.app.store import queries
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import EntryRow, Summary
from tripod.app.web.context import context_of, conversation_of, stored_conversation
from tripod.app.web.folds import Fold
from tripod.app.web.inputs import form_of, number_in
from tripod.app.web.pagination import END, ENTRIES_A_PAGE, Gap, Pager, Stretch
from tripod.app.web.render.templates import EntryRenderer, Marker, render
from tripod.app.web.surroundings import messages_answered, with_times


@dataclass(frozen=True)
class Opening:
    entries: Markup
    older: int | None
    unfolded: list[int]


def opening(request: Request, db: ReadTransaction, chat: Summary, status: Status) -> Opening:
    """Around the entry that the address names, or else what is new if it is unread, and always the end."""
    query, pager = request.query_params, _pager(request, db, chat)
    lineage = _lineage(db, chat.id, number_in(query, "entry") if "entry" in query else 0)
    if lineage and (fold := pager.fold_around(lineage[-1])) and lineage[-1].id not in fold.kept:
        pager.unfolded.add(fold.turn)
    new = _first_new(db, chat, status, pager)
    page = pager.first_page(lineage[-1] if lineage else new if chat.unread else None)
    # An open entry is on the page however old it is: it may be a question, or still growing.
    still_open = db.open_entries(chat.id)
    rows = sorted(
        {*page.rows, *(one for one in still_open if not one.parent)}, key=lambda entry: entry.position
    )
    rows, gaps = pager.with_children(rows, {*lineage, *still_open})
    markers = [fold_marker(chat, fold, fold.turn in pager.unfolded) for fold in page.folds]
    markers += (_gap_marker(gap, f"gap-in-{gap.parent}") for gap in gaps)
    if page.gap:
        markers.append(_gap_marker(page.gap, "gap"))
    if new and new.position >= (page.older or 0):
        position = new.position - 0.9
        markers.append(Marker(position, 0, render("reading/new.html", position=position, unread=chat.unread)))
    renderer = EntryRenderer(chat, messages_answered(db, chat.id, rows))
    entries = renderer.nested(with_times(db, chat.id, rows), db.parts_since(chat.id, 0), markers)
    return Opening(entries, page.older, sorted(pager.unfolded))


def fold_marker(chat: Summary, fold: Fold, is_open: bool, *, is_live: bool = False) -> Marker:
    position = fold.first - 0.75
    markup = render(
        "reading/fold.html", chat=chat, fold=fold, position=position, is_open=is_open, is_live=is_live
    )
    return Marker(position, 0, markup)


def _gap_marker(gap: Gap, id: str) -> Marker:
    return Marker(gap.after + 0.5, gap.parent, render("finding/gap.html", gap=gap, id=id, parent=gap.parent))


def _lineage(db: ReadTransaction, conversation: str, id: int) -> list[EntryRow]:
    """The entry, and those that it is nested in."""
    entry = db.entry(conversation, id) if id else None
    return [entry, *_lineage(db, conversation, entry.parent)] if entry and not entry.removed else []


def _first_new(db: ReadTransaction, chat: Summary, status: Status, pager: Pager) -> EntryRow | None:
    """For one inside a fold, that fold's first. An earlier Tripod kept no record of what had been seen."""
    if status.seen_position is None or not (
        row := queries.first_from_others(db, chat.id, status.seen_position)
    ):
        return None
    if (fold := pager.fold_around(row)) and fold.turn not in pager.unfolded:
        return queries.first_from_others(db, chat.id, fold.first - 1)
    return row


def _pager(request: Request, db: ReadTransaction, chat: Summary) -> Pager:
    listed = request.query_params.get("unfolded", "").split(",")
    return Pager(db, chat.id, {int(one) for one in listed if one.isdecimal() and len(one) < 10})


def _drawn(db: ReadTransaction, chat: Summary, pager: Pager, stretch: Stretch) -> Markup:
    """The page has the open ones already, with their parts."""
    rows, gaps = pager.with_children([row for row in stretch.rows if not row.open])
    markers = [fold_marker(chat, fold, fold.turn in pager.unfolded) for fold in stretch.folds]
    markers += (_gap_marker(gap, f"gap-in-{gap.parent}") for gap in gaps)
    return side_by_side(db, chat, rows) + Markup("").join(one.markup for one in markers)


def side_by_side(db: ReadTransaction, chat: Summary, rows: list[EntryRow]) -> Markup:
    renderer = EntryRenderer(chat, messages_answered(db, chat.id, rows))
    return renderer.entries(with_times(db, chat.id, rows), db.parts_of(chat.id, rows))


async def older(request: Request) -> Response:
    chat, before = (await stored_conversation(request)).summary, number_in(request.query_params, "before")

    def fragment(db: ReadTransaction) -> str:
        pager = _pager(request, db, chat)
        stretch = pager.read(Gap(0, before or END), ENTRIES_A_PAGE, upwards=True)
        rest = stretch.rest.before if stretch.rest else None
        return render("updates/older.html", chat=chat, entries=_drawn(db, chat, pager, stretch), older=rest)

    return HTMLResponse(await context_of(request).store.read(fragment))


async def between(request: Request) -> Response:
    chat, query = (await stored_conversation(request)).summary, request.query_params
    parent = number_in(query, "parent") if "parent" in query else 0
    gap = Gap(number_in(query, "after"), number_in(query, "before"), parent)

    def fragment(db: ReadTransaction) -> str:
        pager = _pager(request, db, chat)
        stretch = pager.read(gap, ENTRIES_A_PAGE, upwards="upwards" in query)
        entries = _drawn(db, chat, pager, stretch)
        return render(
            "updates/between.html",
            entries=entries,
            gap=stretch.rest,
            id=query.get("id", "gap"),
            parent=parent,
        )

    return HTMLResponse(await context_of(request).store.read(fragment))


async def looked(request: Request) -> Response:
    """How far a page showed the transcript when the user left it."""
    conversation, form = await conversation_of(request), await form_of(request)
    conversation.set_seen_position(number_in(form, "position"))
    await conversation.save()
    return Response(status_code=204)


ROUTES = [
    Route("/c/{id}/entries", older),
    Route("/c/{id}/entries/between", between),
    Route("/c/{id}/looked", looked, methods=["POST"]),
]
