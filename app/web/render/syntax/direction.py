"""Marks the blocks that run right to left.

A browser's `dir="auto"` goes by the first letter, and a programmer's sentence often begins with a Latin name.
"""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_LETTER = re.compile(r"[^\W\d_]")
# Parts of a table, which must all run one way.
_FOLLOWERS = ("thead", "tbody", "tr")


def _mark(state: StateCore) -> None:
    if not _RIGHT_TO_LEFT.search(state.src):
        return
    # Each open block, and for each of its words whether that runs right to left.
    blocks: list[tuple[Token, list[bool]]] = []
    for token in state.tokens:
        state.env["budget"].check()
        if token.nesting > 0:
            blocks.append((token, []))
        elif token.nesting < 0:
            opening, words = blocks.pop()
            if words and opening.tag not in _FOLLOWERS:
                opening.attrSet("dir", _direction(words))
            if blocks:
                blocks[-1][1].extend(words)
        elif token.children and blocks:
            text = " ".join(child.content for child in token.children if child.type == "text")
            blocks[-1][1].extend(
                bool(_RIGHT_TO_LEFT.search(word)) for word in text.split() if _LETTER.search(word)
            )


def _direction(words: list[bool]) -> str:
    share = sum(words) / len(words)
    return "rtl" if share > (0.25 if words[0] else 0.5) else "ltr"


def direction_plugin(parser: MarkdownIt) -> None:
    parser.core.ruler.push("direction", _mark)
