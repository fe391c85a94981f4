"""The part of a transcript that a page opens on, and the gap that a jump leaves in it."""

from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from tripod.app.store import queries
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import EntryRow
from tripod.app.web.context import context_of, stored_conversation
from tripod.app.web.inputs import number_in
from tripod.app.web.render.templates import EntryRenderer, render

ENTRIES_A_PAGE = 40
_EITHER_SIDE = ENTRIES_A_PAGE // 2
_OPENING_LINES, _LINES_AROUND_ENTRY, _CHARACTERS_A_LINE = 100, 2, 100


@dataclass(frozen=True)
class Gap:
    """The positions on either side of entries that the page does not have."""

    after: int
    before: int


@dataclass(frozen=True)
class EntryPage:
    rows: list[EntryRow]
    # The position that there may be more entries before.
    older: int | None
    gap: Gap | None = None


def first_page(db: ReadTransaction, conversation: str, sought: int) -> EntryPage:
    page = db.newest_entries(conversation, ENTRIES_A_PAGE)
    newest = _first_screens(page)
    entry = db.entry(conversation, sought)
    while entry and entry.parent:
        entry = db.entry(conversation, entry.parent)
    if not entry or not newest or entry.position >= newest[0].position:
        has_older = len(page) == ENTRIES_A_PAGE or len(newest) < len(page)
        return EntryPage(newest, newest[0].position if has_older else None)
    above = db.newest_entries(conversation, _EITHER_SIDE, entry.position)
    below, gap = _fill(db, conversation, Gap(entry.position - 1, newest[0].position), _EITHER_SIDE)
    return EntryPage(above + below + newest, above[0].position if len(above) == _EITHER_SIDE else None, gap)


def _first_screens(rows: list[EntryRow]) -> list[EntryRow]:
    """Long answers fill the screen sooner, and each takes time to render and lay out."""
    lines = 0
    for count, row in enumerate(reversed(rows), 1):
        if row.kind == "agent":
            lines += row.body.count("\\n") + len(row.body) // _CHARACTERS_A_LINE
        if lines + count * _LINES_AROUND_ENTRY >= _OPENING_LINES:
            return rows[-count:]
    return rows


async def between(request: Request) -> Response:
    chat, query = (await stored_conversation(request)).summary, request.query_params
    gap = Gap(number_in(query, "after"), number_in(query, "before"))

    def fragment(db: ReadTransaction) -> str:
        rows, left = _fill(db, chat.id, gap, ENTRIES_A_PAGE, upwards="upwards" in query)
        closed = db.with_children(chat.id, (row for row in rows if not row.open))
        return render("updates/between.html", entries=EntryRenderer(chat).entries(closed, []), gap=left)

    return HTMLResponse(await context_of(request).store.read(fragment))


def _fill(
    db: ReadTransaction, conversation: str, gap: Gap, limit: int, *, upwards: bool = False
) -> tuple[list[EntryRow], Gap | None]:
    rows = queries.top_level_between(db, conversation, gap.after, gap.before, limit, last_first=upwards)
    if len(rows) < limit:
        return rows, None
    return rows, Gap(gap.after, rows[-1].position) if upwards else Gap(rows[-1].position, gap.before)


ROUTES = [Route("/c/{id}/entries/between", between)]
