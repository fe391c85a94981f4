"""Finds TeX, and tells it from prices and shell variables. The page draws it."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from tripod.app.web.render.syntax.cjk import CJK

_MOST_LINES = 200
_INLINE = re.compile(
    r"(?<![/\\])\\\((?P<round>(?:[^\\`]|\\[^()`]){1,2000}+)\\\)"
    r"|(?<![/\\])\\\[(?P<square>(?:[^\\`]|\\[^][`]){1,2000}+)\\\]"
    r"|(?<![A-Za-z0-9$./_\\-])\$\$(?P<double>(?:[^\\`$]|\\[^`]){1,2000}+)\$\$(?![A-Za-z0-9$])"
    r"|(?<![A-Za-z0-9$\\])\$(?!\s)(?P<single>(?:[^\\`$\n]|\\[^`\n]){1,1000}+)(?<!\s)\$"
    r"(?!(?!th\b)[A-Za-z0-9_{$])"
)
_OPENER = re.compile(r"\$\$|\\\[|\\begin\{((?:equation|align|alignat|gather|multline)\*?)\}")
_TEX = re.compile(r"\\[A-Za-z]")
_OPERATOR = re.compile(r"[\\^_=+<>]")
_NOT_MATHS = re.compile(
    "|".join(
        (
            # Quoted, in bold, in the middle of a sentence, or in a link.
            rf'"|\*\*|[{CJK}]|\]\(',
            # The second sign begins something of its own, as in `$a/$(b)`.
            r"(?<![\^_])[-/:=,;(\[~\u2013]$",
            # A variable, or an amount and then words.
            r"^\{[A-Za-z_]\w+[}:]|^[A-Z]{4}|^[A-Z]{2,}_[A-Z]{2}|^[?!@#*|)]$|^[?!@#*).,]",
            r"^[\d.,]+[kKMB]?(/[a-z]{2}|.*\s\(?(\||(or|to|[A-Za-z]{3,})\s))",
        )
    )
)
_WORDS = re.compile(r"[A-Za-z]{3,} [A-Za-z]{2,}")


def maths_at(text: str, start: int, end: int) -> re.Match[str] | None:
    """Its last group is the TeX."""
    if not ((found := _INLINE.match(text, start, end)) and found.lastgroup):
        return None
    tex = found[found.lastgroup]
    match found.lastgroup:
        case "round":
            is_maths = True
        case "square":
            # Otherwise the brackets are only escaped, as in `\[1\]`.
            is_maths = bool(_OPERATOR.search(tex)) or (tex[0].isspace() and tex[-1].isspace())
        case _ if _TEX.search(tex) and not re.match(r"\{?[A-Z_]{4}", tex):
            is_maths = True
        case "double" if tex != tex.strip():
            is_maths = not (_WORDS.search(tex) or re.search(r" (and|or|to|is) ", tex))
        case _:
            is_maths = not (_NOT_MATHS.search(tex) or _WORDS.search(tex))
    return found if is_maths and tex.strip() else None


def _inline(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "$\\" or not (found := maths_at(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        token = state.push("maths", "", 0)
        token.content, token.meta = found[0], {"display": found.lastgroup in ("square", "double")}
    state.pos = found.end()
    return True


def _block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    first = state.bMarks[start] + state.tShift[start]
    if state.is_code_block(start) or not (opener := _OPENER.match(state.src, first)):
        return False
    closer = rf"\end{{{opener[1]}}}" if opener[1] else "$$" if opener[0] == "$$" else r"\]"
    stands_alone = bool(opener[1]) or not state.src[opener.end() : state.eMarks[start]].strip()
    stop, blank, is_closed = start, None, False
    while stop < min(end, start + _MOST_LINES) and not is_closed:
        line = state.src[max(state.bMarks[stop], opener.end()) : state.eMarks[stop]].strip()
        if state.isEmpty(stop):
            blank = blank or stop
        elif stop > start and (state.sCount[stop] < state.blkIndent or "`" in line):
            break
        elif closer in line:
            if line.partition(closer)[2] not in ("", ".", ","):
                return False
            is_closed = True
        stop += 1
    if not stands_alone and (blank or not is_closed):
        return False
    stop = stop if is_closed else blank or stop
    source = state.getLines(start, stop, state.sCount[start], False).strip()
    if not (stands_alone or maths_at(source, 0, len(source))):
        return False
    if not silent:
        token = state.push("maths" if is_closed else "unfinished_maths", "", 0)
        token.content, token.meta, token.block = source, {"display": True}, True
        state.line = stop
    return True


def maths_plugin(parser: MarkdownIt) -> None:
    """A token's content is the source, with its delimiters."""
    parser.inline.ruler.before("escape", "maths", _inline)
    parser.block.ruler.before("table", "maths", _block, {"alt": ["paragraph", "blockquote"]})
