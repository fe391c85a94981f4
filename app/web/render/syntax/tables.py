"""Tables that lose nothing: a `|` in code or maths stays in its cell, and surplus cells join the last."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit, getLine, table

from tripod.app.budget import Budget
from tripod.app.web.render.syntax.maths import maths_at

# The parser has already replaced any in the text. It is as long as a `|`, so every offset holds.
_HIDDEN = "\0"
_CODE_OR_OPENER = re.compile(r"(?<![`\\])(`{1,9}+)(?!`).{1,1000}?(?<!`)\1(?!`)|\$|\\\(")
_BARE_BAR = re.compile(r"(?<!\\)\|")


def _hide_bars(line: str, budget: Budget) -> str:
    pieces: list[str] = []
    written = 0
    for found in _CODE_OR_OPENER.finditer(line):
        budget.check()
        if found.start() < written:
            continue
        if found[1]:
            hidden = _BARE_BAR.sub(_HIDDEN, found[0])
        elif maths := maths_at(line, found.start(), len(line)):
            hidden = maths[0].replace("|", _HIDDEN)
        else:
            continue
        pieces += (line[written : found.start()], hidden)
        written = found.start() + len(hidden)
    return "".join((*pieces, line[written:]))


def _with_bars_hidden(state: StateBlock) -> str:
    known: dict[str, str] = state.env.setdefault("bars_hidden", {})
    if state.src not in known:
        lines = (
            _hide_bars(line, state.env["budget"]) if "|" in line else line for line in state.src.split("\n")
        )
        known[state.src] = "\n".join(lines)
    return known[state.src]


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    source = state.src
    if source.find("|", state.bMarks[start], state.eMarks[start]) < 0:
        return False
    try:
        for attempt in (_with_bars_hidden(state), source):
            state.src, first = attempt, len(state.tokens)
            if table(state, start, end, silent):
                _restore(state, first)
                return True
        return False
    finally:
        state.src = source


def _restore(state: StateBlock, first: int) -> None:
    cells = []
    for token in state.tokens[first:]:
        if token.type == "inline":
            cells.append(token)
        elif token.type == "tr_close":
            assert cells[0].map
            written = escapedSplit(getLine(state, cells[0].map[0]).strip().removeprefix("|"))
            if "".join(written[len(cells) :]).strip():
                cells[-1].content = "|".join(written[len(cells) - 1 :]).removesuffix("|").strip()
            for cell in cells:
                cell.content = cell.content.replace(_HIDDEN, "|")
            cells = []


def tables_plugin(parser: MarkdownIt) -> None:
    parser.block.ruler.at("table", _table, {"alt": ["paragraph", "reference"]})
