"""Answers "what has changed since this revision?", once or for as long as the page listens."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from markupsafe import Markup
from sse_starlette import ServerSentEvent
from starlette.requests import Request
from starlette.responses import Response

from tripod.app.conversation.model.status import Status
from tripod.app.store.bell import EVERYONE
from tripod.app.store.rows import Summary
from tripod.app.store.snapshot import Snapshot
from tripod.app.web import assets
from tripod.app.web.events import event_response
from tripod.app.web.inputs import number_in
from tripod.app.web.panel import Panel, panel_of
from tripod.app.web.render.templates import EntryRenderer, parts_by_entry, render

_REGIONS = ("header", "activity", "pending", "controls")


@dataclass
class View:
    """What one page has been shown."""

    panel: Panel
    revision: int
    # A page shows a conversation, or else the chooser for a project.
    conversation: str
    project: str
    # The sidebar's revision, if another: it stays in the page when the conversation changes.
    listed: int | None = None
    _chat: Summary | None = None
    _regions: dict[str, Markup] = field(default_factory=dict)

    def catch_up(self, snapshot: Snapshot) -> str:
        since, self.revision = self.revision, snapshot.revision
        listed, self.listed = since if self.listed is None else self.listed, None
        values = self.panel.page_values(self.project)
        pieces = (
            self._conversation(snapshot, since) if self.conversation else [self._region("roster", values)]
        )
        pieces += (self._region(name, values) for name in ("stored", "storage"))
        if summaries := snapshot.summaries_since(listed):
            pieces.append(render("updates/conversations.html", recent=summaries))
        return "".join(pieces)

    def _conversation(self, snapshot: Snapshot, since: int) -> list[Markup]:
        id, pieces = self.conversation, []
        if row := snapshot.conversation(id, since):
            self._chat = row.summary
            values = self.panel.conversation_values(row.summary, Status.from_json(row.details))
            pieces += [self._region(name, values) for name in _REGIONS]
        elif not self._chat and (row := snapshot.conversation(id)):
            self._chat = row.summary
        rows = snapshot.entries_since(id, since)
        # An entry is drawn with all its parts; parts alone are sent for one that the page has.
        redrawn = {row.id for row in rows}
        grown = [part for part in snapshot.parts_since(id, since) if part.entry not in redrawn]
        if self._chat and (rows or grown):
            entries = EntryRenderer(self._chat).entries(rows, snapshot.parts_of(id, rows))
            pieces.insert(0, render("updates/transcript.html", entries=entries, grown=parts_by_entry(grown)))
        return pieces

    def _region(self, name: str, values: dict[str, object]) -> Markup:
        markup = render(f"regions/{name}.html", **values)
        if self._regions.get(name) == markup:
            return Markup()
        self._regions[name] = markup
        return render("updates/region.html", name=name, markup=markup)


async def stream(request: Request) -> Response:
    panel, query = panel_of(request), request.query_params
    view = View(panel, number_in(query, "since"), query.get("conversation", ""), query.get("project", ""))
    if "listed" in query:
        view.listed = number_in(query, "listed")

    async def events() -> AsyncIterator[ServerSentEvent]:
        yield ServerSentEvent(assets.BUILD, event="build")
        with panel.store.bell.listening(EVERYONE, view.conversation) as rung:
            while not panel.closing:
                rung.clear()
                if markup := await panel.store.read(view.catch_up):
                    # The stream's framing would turn a carriage return into a line break.
                    yield ServerSentEvent(markup.replace("\r", "&#13;"), id=str(view.revision), sep="\n")
                if "once" in query:
                    yield ServerSentEvent("", event="done")
                    return
                await rung.wait()

    return event_response(events())
