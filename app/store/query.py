"""What the user typed, as words to look for. Nothing in it is ever FTS5 syntax."""

import re
from dataclasses import dataclass
from itertools import islice

from tripod.app.store.normalize import LETTER, composed, fold, unfolding

Marks = tuple[tuple[int, int], ...]

_LONGEST_QUERY = 400
_TERM = re.compile(r'"[^"]+"|\S+')
_SNIPPET_LENGTH = 160
_LEAD_IN = 28
_LONGEST_EXAMINED = 50_000
_MOST_MATCHES_EXAMINED = 5000


@dataclass(frozen=True)
class Query:
    # All must be there. Each is words in a row: `foo-bar`, a path, or what was in quotes.
    phrases: tuple[tuple[str, ...], ...]

    @staticmethod
    def typed(text: str) -> "Query":
        phrases = (tuple(fold(term).split()) for term in _TERM.findall(text[:_LONGEST_QUERY]))
        return Query(tuple(dict.fromkeys(filter(None, phrases))))

    def __bool__(self) -> bool:
        return bool(self.phrases)

    def expression(self, *, unfinished: bool) -> str:
        ending = "*" if unfinished else ""
        phrases = " ".join(f'"{" ".join(words)}"{ending}' for words in self.phrases)
        return f"{{words humps}}: ({phrases})"

    def snippet(self, text: str) -> tuple[str, Marks]:
        """One line from around the first match, and where in that line the matches are."""
        line = " ".join(composed(self._examined(text)).split())
        marks = self._marks(line)
        first = marks[0][0] if marks else 0
        start = 0
        if first > _LEAD_IN:
            start = line.find(" ", first - _LEAD_IN, first) + 1 or first - _LEAD_IN
        end = start + _SNIPPET_LENGTH
        before, after = "…" if start else "", "…" if end < len(line) else ""
        shift = len(before) - start
        shown = tuple((low + shift, min(high, end) + shift) for low, high in marks if low < end)
        return before + line[start:end] + after, shown

    def _examined(self, text: str) -> str:
        """Of a long text, only the part where the first word is spelled as asked, or else the start."""
        if len(text) <= _LONGEST_EXAMINED:
            return text
        found = self.phrases and re.search(re.escape(self.phrases[0][0]), text, re.IGNORECASE)
        start = max(found.start() - _SNIPPET_LENGTH, 0) if found else 0
        return ("…" if start else "") + text[start : start + _LONGEST_EXAMINED]

    def _marks(self, line: str) -> Marks:
        if not self:
            return ()
        folded, place = fold(line), unfolding(line)
        phrases = sorted((" +".join(map(re.escape, words)) for words in self.phrases), key=len, reverse=True)
        marks: list[tuple[int, int]] = []
        for match in islice(re.finditer("|".join(phrases), folded), _MOST_MATCHES_EXAMINED):
            low, high = place(match.start()), place(match.end() - 1) + 1
            if marks and (low < marks[-1][1] or low > marks[0][0] + _SNIPPET_LENGTH):
                break
            mid_word = match.start() and re.match(LETTER, folded[match.start() - 1])
            if not mid_word or (line[low].isupper() and line[low - 1].islower()):
                marks.append((low, high))
        return tuple(marks)
