"""A patch as the rows of a unified or a side-by-side diff. Blocks."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, zip_longest

from markupsafe import Markup

from tripod.app.branches.patches import CONTEXT, Line, Patch
from tripod.app.web.render.diffs import FileDiff, Row

MOST_ROWS = 5000
_MORE_CONTEXT = 20


@dataclass(frozen=True)
class Cell:
    row: Row
    code: Markup
    # Whether it ends the file without a line ending.
    is_unended: bool


@dataclass(frozen=True)
class Gap:
    lines: int
    # The ranges of the patch's lines that a request for more context adds.
    reveals: str


@dataclass(frozen=True)
class Block:
    """A gap, or else rows. A hunk's rows have its number."""

    gap: Gap | None = None
    hunk: int | None = None
    cells: tuple[Cell, ...] = ()

    @property
    def pairs(self) -> Iterator[tuple[Cell | None, Cell | None]]:
        for is_same, group in groupby(self.cells, lambda cell: cell.row.kind == "same"):
            cells = list(group)
            if is_same:
                yield from zip(cells, cells, strict=True)
            else:
                yield from zip_longest(
                    *([one for one in cells if one.row.kind == kind] for kind in ("removed", "added"))
                )


def blocks_of(path: str, patch: Patch, revealed: Container[int]) -> tuple[list[Block], int]:
    """Also gives how many rows are left out at the end."""
    lines = patch.lines
    hunks = {
        near: line.hunk
        for index, line in enumerate(lines)
        if line.hunk is not None
        for near in range(index - CONTEXT, index + CONTEXT + 1)
    }
    wanted = [index for index in range(len(lines)) if index in hunks or index in revealed]
    shown = wanted[:MOST_ROWS]
    old, new = ([_text(line) for line in lines if line.kind != other] for other in ("added", "removed"))
    rows = _rows([lines[index] for index in shown])
    painted = FileDiff(path, rows, rewritten=False, sides=(old, new)).painted()
    cells = {
        index: Cell(row, code, not lines[index].data.endswith(b"\n"))
        for index, (row, code) in zip(shown, painted, strict=True)
    }
    blocks, end = [], shown[-1] + 1 if len(wanted) > len(shown) else len(lines)
    for (is_shown, hunk), group in groupby(range(end), lambda index: (index in cells, hunks.get(index))):
        run = list(group)
        if is_shown:
            blocks.append(Block(hunk=hunk, cells=tuple(cells[index] for index in run)))
        else:
            edges = [run[:_MORE_CONTEXT]] * (run[0] > 0) + [run[-_MORE_CONTEXT:]] * (run[-1] < end - 1)
            blocks.append(Block(Gap(len(run), ",".join(f"{edge[0]}-{edge[-1]}" for edge in edges))))
    return blocks, len(wanted) - len(shown)


def _rows(lines: list[Line]) -> tuple[Row, ...]:
    rows: list[Row] = []
    for _, group in groupby(lines, lambda line: line.kind == "same"):
        run = [Row(one.kind, one.old_number, one.new_number, _text(one)) for one in group]
        sides = (
            [index for index, row in enumerate(run) if row.kind == kind] for kind in ("removed", "added")
        )
        for old, new in zip(*sides, strict=False):
            pair = (run[old].text, run[new].text)
            run[old], run[new] = replace(run[old], pair=pair), replace(run[new], pair=pair)
        rows += run
    return tuple(rows)


def _text(line: Line) -> str:
    # The highlighter would take a lone carriage return for the end of a line.
    return line.data.decode(errors="replace").removesuffix("\n").removesuffix("\r").replace("\r", "\u240d")
