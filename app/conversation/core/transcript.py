"""The entries that can still change, and the changes to them that are not stored yet."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from tripod.app.conversation.core import markdown_parts
from tripod.app.conversation.model.changes import Changed
from tripod.app.conversation.model.entries import (
    Body,
    Kind,
    Notice,
    Prose,
    read_body,
    searchable_text,
    write_body,
)
from tripod.app.conversation.model.events import Place
from tripod.app.store.rows import Changes, EntryRow, PartRow, SessionRow, SpendingRow, TurnRow
from tripod.legs.tools import Image

Shape = TypeVar("Shape", bound=Body)


@dataclass(eq=False)
class Entry(Generic[Shape]):
    id: int
    position: int
    kind: str
    turn: int
    source_id: str
    open: bool
    body: Shape
    parent: int = 0
    removed: bool = False

    @staticmethod
    def from_row(row: EntryRow) -> "Entry[Body]":
        return Entry(
            row.id,
            row.position,
            row.kind,
            row.turn,
            row.source_id,
            row.open,
            read_body(row),
            row.parent,
            row.removed,
        )


@dataclass
class _Growth:
    tail: PartRow
    settled: list[str] = field(default_factory=list)
    arrived: list[str] = field(default_factory=list)


class Transcript:
    def __init__(self, now: Callable[[], float], last_position: int = 0, last_turn: int = 0) -> None:
        self.now = now
        self.turn = last_turn
        self.last_position = last_position
        # The last entry under each parent; 0 is the top level.
        self.last_under: dict[int, int] = {}
        self.characters_streamed = 0
        self.is_replaying = False
        self._changed: dict[int, Callable[[], EntryRow]] = {}
        self._growing: dict[int, _Growth] = {}
        self._changes = Changes()

    def add(
        self, kind: Kind, body: Shape, *, open: bool = False, source_id: str = "", parent: int = 0
    ) -> Entry[Shape]:
        # An entry's id is its first position, so one counter serves both.
        self.last_position = id = self.last_position + 1
        self.last_under[parent] = id
        entry = Entry(id, id, kind, self.turn, source_id, open, body, parent)
        self.change(entry, body, open=open)
        return entry

    def reserve(self) -> Place:
        """Nothing is shown there until `set_changes`."""
        self.last_position += 1
        return Place(self.last_position, self.turn)

    def set_changes(self, place: Place, changed: Changed, *, open: bool, removed: bool) -> None:
        entry = Entry(place.id, place.id, "changes", place.turn, "", open, changed, removed=removed)
        self.change(entry, changed, open=open)

    def keep_images(self, entry: Entry[Shape], images: Iterable[Image]) -> None:
        for number, image in enumerate(images):
            self._changes.images[entry.id, number] = (image.mime_type, image.data)

    def notify(self, notice: Notice) -> None:
        self.add("notice", notice)

    def change(self, entry: Entry[Shape], body: Shape, *, open: bool, bulk: str = "") -> None:
        entry.body, entry.open = body, open
        self._changed[entry.id] = lambda: _row(entry)
        if bulk:
            self._changes.bulk[entry.id] = bulk
        if not open and (text := searchable_text(body)):
            self._changes.searchable[entry.id] = text

    def close(self, entry: Entry[Shape]) -> None:
        self.change(entry, entry.body, open=False)

    def move_to_end(self, entry: Entry[Shape]) -> None:
        self.last_position += 1
        entry.position = self.last_position
        self.last_under[entry.parent] = entry.id
        self.change(entry, entry.body, open=entry.open)

    def extend(self, entry: Entry[Prose], text: str) -> None:
        if entry.id not in self._growing:
            self._growing[entry.id] = _Growth(PartRow(entry.id, 0, ""))
        self._growing[entry.id].arrived.append(text)
        self.characters_streamed += len(text)

    def finish(self, entry: Entry[Prose], *, forgotten: bool = False, is_late: bool = False) -> None:
        growth = self._growing.pop(entry.id, None)
        text = "".join((*growth.settled, growth.tail.text, *growth.arrived)) if growth else ""
        time = 0 if is_late or self.is_replaying else self.now()
        self.change(entry, Prose(text, forgotten=forgotten, time=time), open=False)

    def discard(self, entry: Entry[Prose]) -> None:
        self._growing.pop(entry.id, None)
        entry.removed = True
        self.change(entry, Prose(), open=False)

    def begin_turn(self) -> TurnRow:
        self.turn += 1
        turn = self._changes.turns[self.turn] = TurnRow(self.turn, self.now())
        return turn

    def end_turn(self, turn: TurnRow, outcome: str) -> None:
        self._changes.turns[turn.number] = replace(turn, ended=self.now(), outcome=outcome)

    def note_session(self, session: SessionRow) -> None:
        self._changes.sessions[session.id] = session

    def note_spending(self, row: SpendingRow) -> None:
        self._changes.spending.append(row)

    def drain_changes(self) -> Changes:
        changes, self._changes = self._changes, Changes()
        changes.entries = {id: row() for id, row in self._changed.items()}
        self._changed.clear()
        for growth in self._growing.values():
            if growth.arrived:
                *settled, growth.tail = parts = markdown_parts.grow(growth.tail, "".join(growth.arrived))
                growth.settled += (part.text for part in settled)
                growth.arrived.clear()
                changes.parts |= {(part.entry, part.number): part for part in parts}
        return changes


def _row(entry: Entry[Shape]) -> EntryRow:
    body = write_body(entry.body)
    return EntryRow(
        entry.id,
        entry.position,
        entry.kind,
        entry.turn,
        entry.source_id,
        entry.open,
        body,
        entry.parent,
        entry.removed,
    )
