"""Fuzzy search in a list of names or paths."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from frizbee import Haystacks, Matcher

_LONGEST_QUERY = 300


@dataclass(frozen=True)
class Found:
    text: str
    matched: frozenset[int] = frozenset()

    def segments(self, start: int = 0, stop: int | None = None) -> list[tuple[bool, str]]:
        """That slice of the text, cut where it starts and stops matching."""
        groups = groupby(range(len(self.text))[start:stop], self.matched.__contains__)
        return [(matches, "".join(self.text[at] for at in places)) for matches, places in groups]


class Searchable:
    """Equally good matches keep the order of `texts`."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        self._whole = Haystacks(texts)
        self._names = Haystacks([text[name_start(text) :] for text in texts])

    def search(self, query: str, limit: int) -> list[Found]:
        if not query or len(query) > _LONGEST_QUERY:
            return [] if query else [Found(text) for text in self.texts[:limit]]
        matcher = Matcher(query, max_items=limit, casing="ignore")
        # Finding the names that begin with it costs a tenth as much, and is enough if they fill the list.
        beginning = Matcher(query, max_items=limit, casing="ignore", matching="prefix").match_list(
            self._names
        )
        if len(beginning) == limit:
            texts = (self.texts[match.index] for match in beginning)
            return [Found(text, _matched(matcher, text, name_start(text))) for text in texts]
        # People mostly type a file's own name, so a match there wins a tie with one along its folders.
        ranked = [
            (-match.score, not in_name, match.index)
            for in_name, haystacks in ((True, self._names), (False, self._whole))
            if not (in_name and "/" in query[:-1])
            for match in matcher.match_list(haystacks)
        ]
        best: dict[int, Found] = {}
        for _, in_folders, index in sorted(ranked):
            text = self.texts[index]
            if index not in best and len(best) < limit:
                best[index] = Found(text, _matched(matcher, text, 0 if in_folders else name_start(text)))
        return list(best.values())


def name_start(path: str) -> int:
    return path.rfind("/", 0, -1) + 1


def _matched(matcher: Matcher, text: str, start: int) -> frozenset[int]:
    match = matcher.match_one_indices(text[start:], 0)
    # It counts in bytes.
    offsets = match.indices if match else ()
    return frozenset(start + len(text[start:].encode()[:at].decode(errors="ignore")) for at in offsets)
