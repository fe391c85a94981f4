"""Compares lines or words in bounded time."""

from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher

# Comparing takes a bit of memory, and a 64th of a step, for each pair of items.
_MOST_PAIRS = 10**8


class Matcher(SequenceMatcher[str]):
    """difflib's opcodes and hunks, without its search, which is cubic on repetitive text."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        # It takes a twentieth of Tripod's start.
        from rapidfuzz.distance import LCSseq

        super().__init__()
        self.a, self.b = old, new
        start, end = common_ends(old, new)
        old_rest, new_rest = old[start : len(old) - end], new[start : len(new) - end]
        blocks = [Match(0, 0, start)]
        # Otherwise all between the common ends counts as replaced.
        if len(old_rest) * len(new_rest) <= _MOST_PAIRS:
            found = LCSseq.editops(old_rest, new_rest).as_matching_blocks()
            blocks += (Match(start + block.a, start + block.b, block.size) for block in found)
        blocks.append(Match(len(old) - end, len(new) - end, end))
        self._blocks = [*(block for block in blocks if block.size), Match(len(old), len(new), 0)]

    def get_matching_blocks(self) -> list[Match]:
        return self._blocks


def common_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many items they share at the start, and then at the end."""
    start = _common_length(old, new)
    return start, _common_length(old[start:][::-1], new[start:][::-1])


def unified_hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    """The lines of a unified diff, without the two that name the files."""
    for hunk in Matcher(old, new).get_grouped_opcodes():
        yield f"@@ -{_range(hunk[0][1], hunk[-1][2])} +{_range(hunk[0][3], hunk[-1][4])} @@"
        for tag, old_start, old_end, new_start, new_end in hunk:
            yield from ((" " if tag == "equal" else "-") + line for line in old[old_start:old_end])
            yield from ("+" + line for line in new[new_start:new_end] if tag != "equal")


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (start < end)},{end - start}"


def _common_length(old: Sequence[str], new: Sequence[str]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))
