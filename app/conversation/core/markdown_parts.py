"""Cuts growing Markdown into parts that can be rendered one at a time.

A cut only has to look right while the text streams: a finished message is rendered whole.
"""

import re
from dataclasses import replace

from tripod.app.store.rows import PartRow

# A part ends at the first block boundary past the first size, or inside a block at the second.
SETTLE_AT = 400
LONGEST_PART = 2400

_FENCE = re.compile(r"( *)(`{3,}(?!.*`)|~{3,})(.*)")
_TABLE_RULE = re.compile(r" {0,3}\|? *:?-+:? *(\| *:?-+:? *)*\|?\s*")
_DETAILS = re.compile(r"^ *<details\b|(</details>) *$", re.IGNORECASE)
_MATHS_CLOSERS = {"$$": "$$", "\\[": "\\]"}
_DRAWN_WHOLE = ("mermaid", "math")
_LONG_TOKEN_CLOSERS = {'"""': '"""', "'''": "'''", "`": "`", "/*": "*/", "<!--": "-->"}
_LONG_TOKEN_EDGE = re.compile("|".join(map(re.escape, (*_LONG_TOKEN_CLOSERS, "*/", "-->"))))
_LONGEST_LEAD = 1000
# So much at once is not a model writing, and cutting it up would hold up every other conversation.
_FLOOD = 1_000_000


def grow(tail: PartRow, text: str) -> list[PartRow]:
    """The parts that the tail becomes; the last is the new tail."""
    parts: list[PartRow] = []
    text, start = tail.text + text, 0
    if len(text) > _FLOOD:
        return [
            replace(tail, text=text, continues="flood", lead=""),
            PartRow(tail.entry, tail.number + 1, ""),
        ]
    while cut := _find_cut(tail.lead, text[start : start + LONGEST_PART + 1]):
        length, continues, lead = cut
        parts.append(replace(tail, text=text[start : start + length]))
        tail = PartRow(tail.entry, tail.number + 1, "", continues, lead[:_LONGEST_LEAD])
        start += length
    return [*parts, replace(tail, text=text[start:])]


def _find_cut(lead: str, text: str) -> tuple[int, str, str] | None:
    """Where to cut, the kind of block left open there, and the Markdown that reopens it."""
    if len(text) <= SETTLE_AT:
        return None
    blocks = _OpenBlock()
    offset, last_line_start = -len(lead), None
    for line in re.findall(r".*\n|.+", lead + text):
        if offset >= SETTLE_AT and blocks.ends_before(line):
            return offset, "", ""
        if offset > 0 and (blocks.fence or not (line[0].isspace() or blocks.maths_closer)):
            last_line_start = (offset, *blocks.reopening())
        if line.endswith("\n"):
            blocks.handle(line)
        offset += len(line)
    if len(text) <= LONGEST_PART:
        return None
    return last_line_start or (
        text.rfind(" ", SETTLE_AT, LONGEST_PART) + 1 or LONGEST_PART,
        *blocks.reopening(),
    )


class _OpenBlock:
    def __init__(self) -> None:
        self.fence: re.Match[str] | None = None
        self.maths_closer = ""
        self._long_tokens = _LongTokens()
        self._details = 0
        self._table_head = ""
        self._previous = "\n"

    def ends_before(self, line: str) -> bool:
        # A list that is numbered 1, 1, 1 would begin again.
        goes_on = line[0].isspace() or "1.".startswith(line[:2])
        is_open = self.fence or self.maths_closer or self._details
        return not is_open and self._previous.isspace() and not goes_on

    def reopening(self) -> tuple[str, str]:
        kind, lead = ("table", self._table_head) if self._table_head else ("text", "")
        if self.fence:
            # Without its language, the rest is neither drawn nor coloured from the middle.
            is_plain = self._long_tokens.is_open or self.fence[3].strip().lower() in _DRAWN_WHOLE
            kind, lead = "fence", (self.fence[2] if is_plain else self.fence[0].lstrip()) + "\n"
        return ("details", "<details>\n\n" * self._details + lead) if self._details else (kind, lead)

    def handle(self, line: str) -> None:
        fence = _FENCE.match(line)
        if self.fence:
            self._long_tokens.handle(line)
            if fence and fence[2].startswith(self.fence[2]) and not fence[3].strip():
                self.fence = None
        elif fence or line.isspace():
            self.fence, self._table_head, self._long_tokens = fence, "", _LongTokens()
        elif self.maths_closer:
            self.maths_closer = "" if self.maths_closer in line else self.maths_closer
        elif not self._table_head and "|" in self._previous and _TABLE_RULE.fullmatch(line):
            self._table_head = self._previous + line
        else:
            self.maths_closer = _MATHS_CLOSERS.get(line.strip(), "")
            for closing in _DETAILS.findall(line) if "<" in line else ():
                self._details = max(self._details + (-1 if closing else 1), 0)
        self._previous = line


class _LongTokens:
    """Follows the strings and comments that can run over several lines, in any language."""

    def __init__(self) -> None:
        self._closer = ""

    @property
    def is_open(self) -> bool:
        return bool(self._closer)

    def handle(self, line: str) -> None:
        for mark in _LONG_TOKEN_EDGE.findall(line):
            if not self._closer:
                self._closer = _LONG_TOKEN_CLOSERS.get(mark, "")
            elif mark == self._closer:
                self._closer = ""
