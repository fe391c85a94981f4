"""A tool call's changes as numbered, coloured rows with the changed words marked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby, pairwise

from markupsafe import Markup

from tripod.app.web.render import code
from tripod.legs.tools import Change

_CONTEXT = 3
# Comparing can be quadratic, so a change with more differing lines than this is shown as a rewrite.
_MOST_LINES_COMPARED = 4000
_LONGEST_LINE_COMPARED = 500
_LEAST_LIKENESS = 0.5
_WORD = re.compile(r"\w+|\s+|.")

Stretch = tuple[int, int]


@dataclass(frozen=True)
class Row:
    # "same", "removed", "added", or "gap" between hunks.
    kind: str
    old_number: int | None = None
    new_number: int | None = None
    text: str = ""
    changed_words: tuple[Stretch, ...] = ()


@dataclass(frozen=True)
class FileDiff:
    path: str
    rows: tuple[Row, ...]
    rewritten: bool
    note: str = ""

    @property
    def first_changed_line(self) -> int | None:
        return next((row.new_number for row in self.rows if row.kind == "added"), None)

    def count(self, kind: str) -> int:
        return sum(row.kind == kind for row in self.rows)

    def painted(self, start: int = 0, stop: int | None = None) -> Iterator[tuple[Row, Markup]]:
        """Each side is coloured as one text, so that a string over several lines stays a string."""
        rows = self.rows[:stop]
        lexer = code.lexer_for_file(self.path)
        old, new = (
            iter(_lines_of(code.runs("\n".join(row.text for row in rows if row.kind != other), lexer)))
            for other in ("added", "removed")
        )
        for index, row in enumerate(rows):
            before = next(old) if row.kind != "added" else []
            runs = next(new) if row.kind != "removed" else before
            if index >= start:
                yield row, _paint(runs, row.changed_words)


def file_diffs(changes: Sequence[Change]) -> list[FileDiff]:
    diffs = []
    for path, group in groupby(changes, key=lambda change: change.path):
        hunks = list(group)
        compared = [_compare(change) for change in hunks]
        rows = [row for stretches, _ in compared for stretch in stretches for row in (Row("gap"), *stretch)][
            1:
        ]
        rewritten = any(rewritten for _, rewritten in compared)
        diffs.append(FileDiff(path, tuple(rows), rewritten, _note(hunks[0], rewritten)))
    return diffs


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


def _compare(change: Change) -> tuple[list[list[Row]], bool]:
    old, new = _split(change.old or ""), _split(change.new)
    same_start = _common_length(old, new)
    same_end = _common_length(old[same_start:][::-1], new[same_start:][::-1])
    skipped, dropped = max(same_start - _CONTEXT, 0), max(same_end - _CONTEXT, 0)
    old, new = old[skipped : len(old) - dropped], new[skipped : len(new) - dropped]
    rewritten = bool(old and new) and len(old) + len(new) > _MOST_LINES_COMPARED
    whole = [[("replace", 0, len(old), 0, len(new))]]
    groups = whole if rewritten else SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT)

    def number(first: int | None, index: int) -> int | None:
        return None if first is None else first + skipped + index

    def rows(tag: str, i: int, i_end: int, j: int, j_end: int) -> list[Row]:
        if tag == "equal":
            return [
                Row("same", number(change.old_line, i + n), number(change.new_line, j + n), old[i + n])
                for n in range(i_end - i)
            ]
        pairs = () if rewritten else zip(old[i:i_end], new[j:j_end], strict=False)
        words = dict(enumerate(_changed_words(*pair) for pair in pairs))
        return [
            Row("removed", number(change.old_line, i + n), None, line, words.get(n, ((), ()))[0])
            for n, line in enumerate(old[i:i_end])
        ] + [
            Row("added", None, number(change.new_line, j + n), line, words.get(n, ((), ()))[1])
            for n, line in enumerate(new[j:j_end])
        ]

    return [[row for opcode in group for row in rows(*opcode)] for group in groups], rewritten


def _split(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def _common_length(old: Sequence[str], new: Sequence[str]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))


def _changed_words(old: str, new: str) -> tuple[tuple[Stretch, ...], tuple[Stretch, ...]]:
    if max(len(old), len(new)) > _LONGEST_LINE_COMPARED:
        return (), ()
    before, after = _WORD.findall(old), _WORD.findall(new)
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    if matcher.ratio() < _LEAST_LIKENESS:
        return (), ()
    changed = [opcode for opcode in matcher.get_opcodes() if opcode[0] != "equal"]
    return (
        tuple((len("".join(before[:i])), len("".join(before[:i_end]))) for _, i, i_end, _, _ in changed),
        tuple((len("".join(after[:j])), len("".join(after[:j_end]))) for _, _, _, j, j_end in changed),
    )


def _lines_of(runs: Iterator[tuple[str, str]]) -> list[list[tuple[str, str]]]:
    lines: list[list[tuple[str, str]]] = [[]]
    for name, stretch in runs:
        first, *rest = stretch.split("\n")
        lines[-1].append((name, first))
        lines += ([(name, piece)] for piece in rest)
    return lines


def _paint(runs: list[tuple[str, str]], marked: tuple[Stretch, ...]) -> Markup:
    spans, offset = [], 0
    for name, text in runs:
        end = offset + len(text)
        edges = sorted({offset, end, *(edge for pair in marked for edge in pair if offset < edge < end)})
        for start, stop in pairwise(edges):
            changed = any(first <= start < last for first, last in marked)
            spans.append(
                code.span(f"{name} word".strip() if changed else name, text[start - offset : stop - offset])
            )
        offset = end
    return Markup("".join(spans))
