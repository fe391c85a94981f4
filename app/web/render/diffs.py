"""A tool call's changes as numbered, coloured rows with the changed words marked."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise

from markupsafe import Markup

from tripod.app.budget import Budget, allowance
from tripod.app.diffing import Matcher, common_ends
from tripod.app.web.render import code
from tripod.legs.tools import Change

_CONTEXT = 3
# A change with more differing lines than this is shown as a rewrite.
_MOST_LINES_COMPARED = 4000
# Past these, for one side of a change and for all of a call, lines are shown as one block of plain text.
_MOST_ROWS_A_SIDE, _MOST_ROWS = 5000, 20_000
# Enough for a card's preview.
_FEWEST_ROWS_A_SIDE = 20
_LONGEST_LINE_COMPARED = 500
_LEAST_LIKENESS = 0.5
_WORD = re.compile(r"\w+|\s+|.")

TextRange = tuple[int, int]


@dataclass(frozen=True)
class Row:
    # "same", "removed", "added", or "gap" between hunks.
    kind: str
    old_number: int | None = None
    new_number: int | None = None
    text: str = ""
    # The old line and the new one that took its place, in both of their rows.
    pair: tuple[str, str] | None = None
    # More than one in a block of plain text.
    lines: int = 1


@dataclass(frozen=True)
class FileDiff:
    path: str
    rows: tuple[Row, ...]
    rewritten: bool
    note: str = ""
    # The file's lines before and after, from its first. Without them, nothing is coloured.
    sides: tuple[Sequence[str], Sequence[str]] = ((), ())

    @property
    def first_changed_line(self) -> int | None:
        return next((row.new_number for row in self.rows if row.kind == "added"), None)

    def count(self, kind: str) -> int:
        return sum(row.lines for row in self.rows if row.kind == kind)

    def lines_after(self, shown: int) -> int:
        return sum(row.lines for row in self.rows[shown:])

    def painted(self, start: int = 0, stop: int | None = None) -> Iterator[tuple[Row, Markup]]:
        rows = self.rows[start:stop]
        single = [row for row in rows if row.lines == 1]
        last_old = max((row.old_number or 0 for row in single if row.kind == "removed"), default=0)
        last_new = max((row.new_number or 0 for row in single), default=0)
        old, new = (
            dict(enumerate(code.first_lines(self.path, lines, last), 1)) if lines and last else {}
            for lines, last in zip(self.sides, (last_old, last_new), strict=True)
        )
        marking = Budget(allowance() / 4)
        for row in rows:
            runs = old.get(row.old_number or 0) if row.kind == "removed" else new.get(row.new_number or 0)
            words = _changed_words(*row.pair) if row.pair and not marking.is_spent else ((), ())
            yield (
                row,
                _paint(runs if runs and row.lines == 1 else [("", row.text)], words[row.kind == "added"]),
            )


def file_diffs(changes: Sequence[Change]) -> list[FileDiff]:
    diffs, room = [], _MOST_ROWS
    for path, group in groupby(changes, key=lambda change: change.path):
        hunks = list(group)
        rows: list[Row] = []
        rewritten = False
        for change in hunks:
            groups, is_rewrite = _compare(change, room - len(rows))
            rows += (row for group in groups for row in (Row("gap"), *group))
            rewritten |= is_rewrite
        room -= len(rows)
        diffs.append(FileDiff(path, tuple(rows[1:]), rewritten, _note(hunks[0], rewritten), _sides(hunks)))
    return diffs


def _sides(hunks: Sequence[Change]) -> tuple[Sequence[str], Sequence[str]]:
    first, *others = hunks
    if others or (first.old_line, first.new_line) != (1, 1):
        return (), ()
    return _split(first.old or ""), _split(first.new)


def _note(change: Change, rewritten: bool) -> str:
    if rewritten:
        return "Full rewrite: too large to compare"
    if change.overwrites:
        return (
            "Overwritten; the old text was not reported"
            if change.old is None
            else "Against its last known text"
        )
    return ""


def _compare(change: Change, room: int) -> tuple[list[list[Row]], bool]:
    old, new = _split(change.old or ""), _split(change.new)
    skipped, dropped = (max(same - _CONTEXT, 0) for same in common_ends(old, new))
    old, new = old[skipped : len(old) - dropped], new[skipped : len(new) - dropped]
    most = max(min(room // 2, _MOST_ROWS_A_SIDE), _FEWEST_ROWS_A_SIDE)
    rewritten = bool(old and new) and len(old) + len(new) > min(_MOST_LINES_COMPARED, 2 * most)
    whole = [[("replace", 0, len(old), 0, len(new))]]
    groups = whole if rewritten else Matcher(old, new).get_grouped_opcodes(_CONTEXT)

    def number(first: int | None, index: int) -> int | None:
        return None if first is None else first + skipped + index

    def rows(tag: str, i: int, i_end: int, j: int, j_end: int) -> list[Row]:
        if tag == "equal":
            return [
                Row("same", number(change.old_line, i + n), number(change.new_line, j + n), old[i + n])
                for n in range(i_end - i)
            ]
        pairs = {} if rewritten else dict(enumerate(zip(old[i:i_end], new[j:j_end], strict=False)))
        return [
            Row("removed", number(change.old_line, i + n), None, text, pairs.get(n), lines)
            for n, (text, lines) in enumerate(_at_most(most, old[i:i_end]))
        ] + [
            Row("added", None, number(change.new_line, j + n), text, pairs.get(n), lines)
            for n, (text, lines) in enumerate(_at_most(most, new[j:j_end]))
        ]

    return [[row for opcode in group for row in rows(*opcode)] for group in groups], rewritten


def _at_most(most: int, lines: list[str]) -> Iterator[tuple[str, int]]:
    """That many lines one by one, and then the rest as one text. Each comes with its count of lines."""
    yield from ((line, 1) for line in lines[:most])
    if rest := lines[most:]:
        yield "\n".join(rest), len(rest)


def _split(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def _changed_words(old: str, new: str) -> tuple[tuple[TextRange, ...], tuple[TextRange, ...]]:
    if max(len(old), len(new)) > _LONGEST_LINE_COMPARED:
        return (), ()
    before, after = _WORD.findall(old), _WORD.findall(new)
    matcher = Matcher(before, after)
    if matcher.ratio() < _LEAST_LIKENESS:
        return (), ()
    changed = [opcode for opcode in matcher.get_opcodes() if opcode[0] != "equal"]
    old_at, new_at = (list(accumulate(map(len, words), initial=0)) for words in (before, after))
    return (
        tuple((old_at[i], old_at[i_end]) for _, i, i_end, _, _ in changed),
        tuple((new_at[j], new_at[j_end]) for _, _, _, j, j_end in changed),
    )


def _paint(runs: list[tuple[str, str]], marked: tuple[TextRange, ...]) -> Markup:
    # In order, so an offset is inside a mark when an odd number of these come before it.
    edges = [edge for start, stop in marked if start < stop for edge in (start, stop)]
    spans, offset = [], 0
    for name, text in runs:
        end, first = offset + len(text), bisect_right(edges, offset)
        cuts = (offset, *edges[first : bisect_left(edges, end)], end)
        for passed, (start, stop) in enumerate(pairwise(cuts), first):
            if start < stop:
                classes = f"{name} word".strip() if passed % 2 else name
                spans.append(code.span(classes, text[start - offset : stop - offset]))
        offset = end
    return Markup("".join(spans))
