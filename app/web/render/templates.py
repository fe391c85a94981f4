"""Fills templates. Markdown and diffs take time, so call these off the event loop."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from tripod.app.branches.record import BranchRecord
from tripod.app.budget import one_response
from tripod.app.conversation.model.entries import read_body
from tripod.app.conversation.model.states import is_blank, is_offered
from tripod.app.safety.approver import NAMES
from tripod.app.store.rows import EntryRow, PartRow, Summary
from tripod.app.web import assets
from tripod.app.web.folds import is_step
from tripod.app.web.render import words
from tripod.app.web.render.code import highlight
from tripod.app.web.render.diffs import file_diffs
from tripod.app.web.render.environment import TEMPLATES
from tripod.app.web.render.file_links import with_file_links
from tripod.app.web.render.markdown import growing_markdown, markdown
from tripod.app.web.render.terminal import terminal
from tripod.app.web.surroundings import Answered
from tripod.app.workspace import attachments

_log = logging.getLogger(__name__)

TEMPLATES.globals.update(
    static=assets.PREFIX,
    build=assets.BUILD,
    now=time.time,
    first_diff_rows=12,
    approval_names=NAMES,
    is_blank=is_blank,
    is_offered=is_offered,
    branch_of=lambda chat: BranchRecord.from_json(chat.worktree) if chat.worktree else None,
    largest_attachment=attachments.LARGEST_BYTES,
)
TEMPLATES.filters.update(
    markdown=markdown,
    growing_markdown=growing_markdown,
    highlight=highlight,
    terminal=terminal,
    with_file_links=with_file_links,
    file_diffs=file_diffs,
    duration=words.duration,
    moment=words.moment,
    tokens=words.tokens,
    size=words.size,
    money=words.money,
    last_lines=words.last_lines,
    short_path=words.short_path,
    folder_name=words.folder_name,
    exact=words.exact,
    tool_file=words.tool_file,
    tool_verb=words.tool_verb,
    tool_subject=words.tool_subject,
)


def render(template: str, **values: object) -> Markup:
    with one_response():
        return Markup(TEMPLATES.get_template(template).render(values))


@lru_cache(maxsize=500)
def _sidebar_row(chat: Summary, current: bool) -> Markup:
    return render("sidebar_row.html", chat=chat, current=current)


TEMPLATES.globals["sidebar_row"] = _sidebar_row


def parts_by_entry(parts: Iterable[PartRow]) -> dict[int, list[PartRow]]:
    return {entry: list(group) for entry, group in groupby(parts, key=lambda part: part.entry)}


class Marker(NamedTuple):
    """A line among the entries that is not one."""

    position: float
    parent: int
    markup: Markup


@dataclass(frozen=True)
class EntryRenderer:
    chat: Summary
    answered: Mapping[int, Answered] = field(default_factory=dict)

    @one_response()
    def entries(self, rows: Sequence[EntryRow], parts: Sequence[PartRow]) -> Markup:
        """Side by side, for a page that puts each one into its parent."""
        grouped = parts_by_entry(parts)
        return Markup("").join(self._entry(row, grouped.get(row.id, []), Markup()) for row in rows)

    @one_response()
    def nested(
        self, rows: Sequence[EntryRow], parts: Sequence[PartRow], markers: Iterable[Marker] = ()
    ) -> Markup:
        grouped = parts_by_entry(parts)
        drawn: dict[int, list[tuple[float, Markup]]] = defaultdict(list)
        for marker in markers:
            drawn[marker.parent].append((marker.position, marker.markup))

        def joined(parent: int) -> Markup:
            return Markup("").join(markup for _, markup in sorted(drawn[parent], key=lambda one: one[0]))

        for row in reversed(rows):
            markup = self._entry(row, grouped.get(row.id, []), joined(row.id))
            drawn[row.parent].insert(0, (row.position, markup))
        return joined(0)

    def _entry(self, row: EntryRow, parts: list[PartRow], children: Markup) -> Markup:
        values = {
            "chat": self.chat,
            "entry": row,
            "children": children,
            "answered": self.answered.get(row.id),
        }
        if row.removed:
            return render("entries/removed.html", **values)
        try:
            body = read_body(row)
            return render(
                f"entries/{row.kind}.html", body=body, parts=parts, is_step=is_step(row, body), **values
            )
        except Exception as error:
            # One entry that cannot be drawn must not cost the rest of the conversation.
            _log.exception("Cannot render entry %s of %s", row.id, self.chat.id)
            return render("entries/fault.html", error=repr(error), **values)
