"""The parts of a transcript that a page is sent, and the gaps between them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from tripod.app.store import queries
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import EntryRow
from tripod.app.web.folds import Fold, fold_of

ENTRIES_A_PAGE = 40
END = 2**62
_EITHER_SIDE = ENTRIES_A_PAGE // 2
_OPENING_LINES, _LINES_AROUND_ENTRY, _CHARACTERS_A_LINE = 100, 2, 100


@dataclass(frozen=True)
class Gap:
    """The positions on either side of entries that the page does not have."""

    after: int
    before: int
    parent: int = 0


@dataclass
class Stretch:
    """Neighbouring entries, in the transcript's order, with the lines of the folds that begin among them."""

    rows: list[EntryRow] = field(default_factory=list)
    folds: list[Fold] = field(default_factory=list)
    # What is left of the part that was asked for.
    rest: Gap | None = None


@dataclass(frozen=True)
class EntryPage:
    rows: list[EntryRow]
    folds: list[Fold]
    # The position that there may be more entries before.
    older: int | None
    gap: Gap | None = None


class Pager:
    def __init__(self, db: ReadTransaction, conversation: str, unfolded: Collection[int] = ()) -> None:
        """`unfolded` has the turns that the page shows whole."""
        self.unfolded = set(unfolded)
        self._db = db
        self._conversation = conversation
        self._folds: dict[int, Fold | None] = {}

    def read(self, gap: Gap, limit: int, *, upwards: bool) -> Stretch:
        stretch = Stretch()
        for row, fold, edge in self._walk(gap, limit, upwards):
            stretch.rows += [row] if row else []
            stretch.folds += [fold] if fold else []
            if len(stretch.rows) + len(stretch.folds) >= limit:
                stretch.rest = (
                    Gap(gap.after, edge, gap.parent) if upwards else Gap(edge, gap.before, gap.parent)
                )
                break
        stretch.rows.sort(key=lambda row: row.position)
        return stretch

    def first_page(self, around: EntryRow | None) -> EntryPage:
        newest = self.read(Gap(0, END), ENTRIES_A_PAGE, upwards=True)
        if len(rows := _first_screens(newest.rows)) < len(newest.rows):
            top = rows[0].position
            newest = Stretch(rows, [fold for fold in newest.folds if fold.first >= top], Gap(0, top))
        if not (around and newest.rest and around.position < newest.rest.before):
            return EntryPage(newest.rows, newest.folds, newest.rest.before if newest.rest else None)
        above = self.read(Gap(0, around.position), _EITHER_SIDE, upwards=True)
        below = self.read(Gap(around.position - 1, newest.rest.before), _EITHER_SIDE, upwards=False)
        return EntryPage(
            above.rows + below.rows + newest.rows,
            above.folds + below.folds + newest.folds,
            above.rest.before if above.rest else None,
            below.rest,
        )

    def with_children(
        self, rows: list[EntryRow], wanted: Collection[EntryRow] = ()
    ) -> tuple[list[EntryRow], list[Gap]]:
        """Each is followed by the latest that are nested in it, and by any of `wanted`."""
        all_rows: list[EntryRow] = []
        gaps: list[Gap] = []
        for row in rows:
            all_rows.append(row)
            if row.kind in ("tool", "run"):
                latest = self.read(Gap(0, END, row.id), ENTRIES_A_PAGE, upwards=True)
                others = sorted(
                    (one for one in wanted if one.parent == row.id and one not in latest.rows),
                    key=lambda one: one.position,
                )
                children, inner_gaps = self.with_children(others + latest.rows, wanted)
                all_rows += children
                gaps += (*filter(None, [latest.rest]), *inner_gaps)
        return all_rows, gaps

    def fold_around(self, row: EntryRow) -> Fold | None:
        if row.parent or row.kind in ("user", "changes"):
            return None
        if row.turn not in self._folds:
            self._folds[row.turn] = fold_of(self._db, self._conversation, row.turn, row.position)
        return fold if (fold := self._folds[row.turn]) and fold.covers(row) else None

    def _walk(
        self, gap: Gap, limit: int, upwards: bool
    ) -> Iterator[tuple[EntryRow | None, Fold | None, int]]:
        """Each entry or fold's line, with the position up to which everything has been given."""
        after, before = gap.after, gap.before
        while rows := queries.between(
            self._db, self._conversation, after, before, limit, last_first=upwards, parent=gap.parent
        ):
            for row in rows:
                fold = self.fold_around(row)
                if fold and fold.turn not in self.unfolded:
                    yield from self._walk_fold(
                        fold, max(after, fold.first - 1), min(before, fold.last + 1), upwards
                    )
                    after, before = (after, fold.first) if upwards else (fold.last, before)
                    break
                yield row, fold if fold and fold.first == row.position else None, row.position
                after, before = (after, row.position) if upwards else (row.position, before)
            else:
                if len(rows) < limit:
                    return

    def _walk_fold(
        self, fold: Fold, after: int, before: int, upwards: bool
    ) -> Iterator[tuple[EntryRow | None, Fold | None, int]]:
        if not upwards and after < fold.first:
            yield None, fold, fold.first
        for id in reversed(fold.kept) if upwards else fold.kept:
            if (row := self._db.entry(self._conversation, id)) and after < row.position < before:
                yield row, None, row.position
        if upwards and after < fold.first:
            yield None, fold, fold.first


def _first_screens(rows: list[EntryRow]) -> list[EntryRow]:
    """Long answers fill the screen sooner, and each takes time to render and lay out."""
    lines = 0
    for count, row in enumerate(reversed(rows), 1):
        if row.kind == "agent":
            lines += row.body.count("\\n") + len(row.body) // _CHARACTERS_A_LINE
        if lines + count * _LINES_AROUND_ENTRY >= _OPENING_LINES:
            return rows[-count:]
    return rows
