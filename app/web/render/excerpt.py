"""As much of a file, around one line, as a page can show at once."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from tripod.app.web.render.code import lexer_for_file, runs, span, split_into_lines

_MOST_LINES = 2000
_LONGEST_LINE = 1000


@dataclass(frozen=True)
class Excerpt:
    lines: dict[int, Markup]
    total: int


def excerpt(path: str, lines: Sequence[str], around: int) -> Excerpt:
    start = max(min(around - _MOST_LINES // 2, len(lines) - _MOST_LINES), 0)
    text = "\n".join(_shortened(line) for line in lines[start : start + _MOST_LINES])
    rows = split_into_lines(runs(text, lexer_for_file(path)))
    painted = ([span(*run) for run in row] for row in rows)
    numbered = {number: Markup("".join(spans)) for number, spans in enumerate(painted, start + 1)}
    return Excerpt(numbered, len(lines))


def _shortened(line: str) -> str:
    extra = len(line) - _LONGEST_LINE
    # A browser would break the line at a carriage return.
    return line[:_LONGEST_LINE].replace("\r", "␍") + (f" … {extra:,} more characters" if extra > 0 else "")
