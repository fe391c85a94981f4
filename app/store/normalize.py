"""Puts text into the one form that is both indexed and asked for.

SQLite's own tokenizers take a whole Chinese sentence for one word, so words are told apart here, and
SQLite only splits on ASCII spaces and punctuation.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate

LETTER = "[0-9a-z\x80-\U0010ffff]"
# Thai to Khmer, and the Chinese, Japanese and Korean blocks: each character is a word.
_UNSPACED = (
    *(range(0x0E00, 0x0F00), range(0x1000, 0x10A0), range(0x1780, 0x1800)),
    *(range(0x2E80, 0xA000), range(0xAC00, 0xD7B0), range(0x20000, 0x40000)),
)
_HANGUL = range(0xAC00, 0xD7B0)
_VARIATION_SELECTORS = range(0xFE00, 0xFE10)
# Unicode does not count a stroke as an accent.
_STROKED = str.maketrans("øłđħ\u0131", "oldhi")
# It ends with a word, so that no letter is parted from its accent.
_PIECE = re.compile(r".{1,200}\S{0,100}", re.DOTALL)
_HUMP = re.compile("(?<=[a-z])[A-Z][a-z]{2,}")


def _plain(character: str) -> str:
    category = unicodedata.category(character)
    if unicodedata.combining(character) or ord(character) in _VARIATION_SELECTORS:
        return ""
    if category == "So" or (category[0] in "LMN" and any(ord(character) in block for block in _UNSPACED)):
        return f" {character} "
    return character if category[0] in "LMN" else " "


class _Folds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        parts = chr(code) if code in _HANGUL else unicodedata.normalize("NFKD", chr(code))
        folded = self[code] = "".join(map(_plain, parts.casefold().translate(_STROKED)))
        return folded


_FOLDS = _Folds()


def composed(text: str) -> str:
    return text if text.isascii() else "".join(_composed_pieces(text))


def _composed_pieces(text: str) -> Iterator[str]:
    """Normalising is quadratic in a run of accents, and no other thread runs during one call."""
    return (unicodedata.normalize("NFC", piece[0]) for piece in _PIECE.finditer(text))


def fold(text: str) -> str:
    return "".join(piece.translate(_FOLDS) for piece in _composed_pieces(text))


def for_index(text: str) -> str:
    """SQLite folds ASCII itself, and text that is left as it is need not be kept twice."""
    return text if text.isascii() else fold(text)


def humps(text: str) -> str:
    """The later words of camelCase names. Stored triggers call it by this name."""
    return " ".join(dict.fromkeys(_HUMP.findall(text)))


def unfolding(text: str) -> Callable[[int], int]:
    """From an offset in the folded text to that of the character it came from. The text is composed."""
    if text.isascii():
        return lambda offset: offset
    ends = list(accumulate(map(len, map(_FOLDS.__getitem__, map(ord, text)))))
    return lambda offset: bisect_right(ends, offset)
