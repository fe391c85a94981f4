"""Answers "what has changed since this revision?", once or for as long as the page listens."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path

from markupsafe import Markup
from sse_starlette import ServerSentEvent
from starlette.requests import Request
from starlette.responses import Response

from tripod.app.conversation.model.states import is_blank
from tripod.app.conversation.model.status import Status
from tripod.app.store import turns
from tripod.app.store.notifier import EVERYONE
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import EntryRow, Summary
from tripod.app.terminal.terminal import Tab
from tripod.app.web import assets
from tripod.app.web.activity import activity_values
from tripod.app.web.context import AppContext, context_of
from tripod.app.web.events import event_response
from tripod.app.web.folds import fold_of
from tripod.app.web.inputs import number_in
from tripod.app.web.render.templates import parts_by_entry, render
from tripod.app.web.setup_pages import SETUP_PAGES
from tripod.app.web.transcript import fold_marker, side_by_side

_REGIONS = ("header", "pending", "controls")


@dataclass
class View:
    """What one page has been shown."""

    context: AppContext
    revision: int
    # A page shows a conversation, or else the chooser for a project.
    conversation: str
    project: str
    # The sidebar's revision, if another: it stays in the page when the conversation changes.
    listed: int | None = None
    setup_page: str = ""
    _chat: Summary | None = None
    _status: Status | None = None
    _tabs: tuple[Tab, ...] | None = None
    _regions: dict[str, Markup] = field(default_factory=dict)

    def catch_up(self, db: ReadTransaction) -> str:
        since, self.revision = self.revision, db.revision
        listed, self.listed = since if self.listed is None else self.listed, None
        values = self.context.page_values(self.project)
        pieces = self._conversation(db, since) if self.conversation else []
        if page_values := SETUP_PAGES.get(self.setup_page):
            pieces.append(self._region(self.setup_page, values | page_values(self.context, db)))
        elif not self.conversation or (self._chat and is_blank(self._chat)):
            pieces.append(self._region("roster", values | {"chat": self._chat}))
        pieces += (self._region(name, values) for name in ("stored", "storage", "config"))
        if summaries := db.summaries_since(listed):
            pieces.append(render("updates/conversations.html", recent=summaries))
        return "".join(pieces)

    def _conversation(self, db: ReadTransaction, since: int) -> list[Markup]:
        id, pieces = self.conversation, []
        changed = db.conversation(id, since)
        if row := changed or (None if self._chat else db.conversation(id)):
            self._chat, self._status = row.summary, Status.from_json(row.details)
        if not (self._chat and self._status):
            return []
        if changed:
            values = self.context.conversation_values(self._chat, self._status)
            pieces += [self._region(name, values) for name in _REGIONS]
        if (tabs := self.context.terminals.tabs_in(Path(self._chat.project))) != self._tabs:
            self._tabs = tabs
            pieces.append(self._region("terminals", {"chat": self._chat, "tabs": tabs}))
        rows = db.entries_since(id, since)
        if changed or rows:
            values = {"chat": self._chat, "status": self._status, **activity_values(db, self._chat)}
            pieces.append(self._region("activity", values))
        # An entry is drawn with all its parts; parts alone are sent for one that the page has.
        redrawn = {row.id for row in rows}
        grown = [part for part in db.parts_since(id, since) if part.entry not in redrawn]
        folds = _folds(db, self._chat, since, rows) if changed or rows else Markup()
        if rows or grown or folds:
            entries = side_by_side(db, self._chat, rows) + folds
            parts = parts_by_entry(grown)
            pieces.insert(0, render("updates/transcript.html", id=id, entries=entries, grown=parts))
        return pieces

    def _region(self, name: str, values: dict[str, object]) -> Markup:
        markup = render(f"regions/{name}.html", **values)
        if self._regions.get(name) == markup:
            return Markup()
        self._regions[name] = markup
        return render("updates/region.html", name=name, markup=markup)


def _folds(db: ReadTransaction, chat: Summary, since: int, rows: list[EntryRow]) -> Markup:
    """Of the turns that have ended, or had their files listed. The page decides whether to close each."""
    ended: dict[int, int | None] = dict.fromkeys(turns.ended_since(db, chat.id, since))
    ended |= {row.turn: row.position for row in rows if row.kind == "changes"}
    folds = filter(None, (fold_of(db, chat.id, number, near) for number, near in ended.items()))
    return Markup("").join(fold_marker(chat, fold, True, is_live=True).markup for fold in folds)


async def stream(request: Request) -> Response:
    context, query = context_of(request), request.query_params
    view = View(context, number_in(query, "since"), query.get("conversation", ""), query.get("project", ""))
    view.setup_page = query.get("setup", "")
    if "listed" in query:
        view.listed = number_in(query, "listed")

    async def events() -> AsyncIterator[ServerSentEvent]:
        yield ServerSentEvent(assets.BUILD, event="build")
        with context.store.notifier.listening(EVERYONE, view.conversation) as notified:
            while not context.closing:
                notified.clear()
                if markup := await context.store.read(view.catch_up):
                    # The stream's framing would turn a carriage return into a line break.
                    yield ServerSentEvent(markup.replace("\r", "&#13;"), id=str(view.revision), sep="\n")
                if "once" in query:
                    yield ServerSentEvent("", event="done")
                    return
                await notified.wait()

    return event_response(events())
