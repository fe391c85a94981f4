"""As much of a file, around one line, as a page can show at once."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from tripod.app.web.render.code import first_lines, span

_MOST_LINES = 2000
_LONGEST_LINE = 1000


@dataclass(frozen=True)
class Excerpt:
    lines: dict[int, Markup]
    total: int


def excerpt(path: str, lines: Sequence[str], around: int) -> Excerpt:
    start = max(min(around - _MOST_LINES // 2, len(lines) - _MOST_LINES), 0)
    # A browser would break the line at a carriage return.
    lines = [line.replace("\r", "␍") for line in lines]
    rows = first_lines(path, lines, start + _MOST_LINES)[start:]
    return Excerpt({number: _shortened(row) for number, row in enumerate(rows, start + 1)}, len(lines))


def _shortened(runs: list[tuple[str, str]]) -> Markup:
    spans, room = [], _LONGEST_LINE
    for name, text in runs:
        spans.append(span(name, text[:room]) if room > 0 else "")
        room -= len(text)
    return Markup("".join(spans) + (f" … {-room:,} more characters" if room < 0 else ""))
