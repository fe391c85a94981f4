"""Chinese, Japanese and Korean put no space where CommonMark looks for the end of emphasis or of a link."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis, strikethrough

_PUNCTUATION = r"\u3000-\u3004\u3008-\u301f\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65"
CJK = r"\u1100-\u11ff\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003ffff"
# Such wide ranges are slow to compile, so that waits for a text which needs them.
_CHARACTER = f"[{CJK}]"
_ADDRESS_END = rf"[{_PUNCTUATION}\u201c\u201d\u2026]|(?<=[A-Za-z0-9*])[{CJK}]"


def end_of_address(text: str, start: int, stop: int) -> int | None:
    """Where the sentence goes on after a bare address, if it does before `stop`."""
    found = re.compile(_ADDRESS_END).search(text, start, stop)
    return found.start() if found else None


def _delimiters(state: StateInline, silent: bool) -> bool:
    start, known = state.pos, len(state.delimiters)
    if state.src[start] not in "*~":
        return False
    if not (emphasis.tokenize(state, silent) or strikethrough.tokenize(state, silent)):
        return False
    before = state.src[start - 1] if start else " "
    after = state.src[state.pos] if state.pos < state.posMax else " "
    if not (before + after).isascii() and re.search(_CHARACTER, before + after):
        for delimiter in state.delimiters[known:]:
            delimiter.open, delimiter.close = not after.isspace(), not before.isspace()
    return True


def cjk_plugin(parser: MarkdownIt) -> None:
    parser.inline.ruler.before("strikethrough", "cjk_delimiters", _delimiters)
