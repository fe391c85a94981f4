"""Finds TeX, and tells it from prices and shell variables. The page draws it."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from tripod.app.web.render.syntax.cjk import CJK

_MOST_LINES = 200
_BEGIN = (
    r"\\begin\{(?P<name>"
    r"(?:equation|align|alignat|gather|multline|[pbBvV]?matrix)\*?|[dr]?cases|aligned|gathered|split|array"
    r")\}"
)
_INLINE = re.compile(
    r"(?<![/\\])\\\((?P<round>(?:[^\\`]|\\[^()`]){1,2000}+)\\\)"
    r"|(?<![/\\])\\\[(?P<square>(?:[^\\`]|\\[^][`]){1,2000}+)\\\]"
    r"|(?<![A-Za-z0-9$./_\\-])\$\$(?P<double>(?:[^\\`$]|\\[^`]){1,2000}+)\$\$(?![A-Za-z0-9$])"
    r"|(?<![A-Za-z0-9$\\])\$(?P<single>(?:[^\\`$\n]|\\[^`\n]){1,1000}+)\$(?!(?!th\b)[A-Za-z0-9_{$])"
    rf"|(?P<environment>{_BEGIN}[^`]{{1,2000}}?\\end\{{(?P=name)\}})"
)
_OPENER = re.compile(rf"\$\$|\\\[|{_BEGIN}")
_LAST_OPENER = re.compile(rf"(?<![A-Za-z0-9$./_\\-])(?:{_OPENER.pattern})(?=[ \t]*+$)")
_TEX = re.compile(r"\\[A-Za-z]")
# Not `\n`, or the folder in `C:\tmp`.
_CERTAIN_TEX = re.compile(r"(?<!\b[A-Z]:)\\[A-Za-z]{2}")
_COMMAND = re.compile(r"\\[A-Za-z]++\*?(?:\{[^{}]*+\})?|\\.")
# A quotation mark that is not a prime, or an amount and then words.
_SHELL_OR_PRICE = re.compile(
    r""""|(?<![^\s,(=])'|' (and|or|to|is|[a-z]{3,}) |^[\d.,]+[kKMB]?.*\s\(?(or|to|[A-Za-z]{3,})\s"""
)
_ENDINGS = ("", ".", ",")
_OPERATOR = re.compile(r"[\\^_=+<>]")
_NOT_MATHS = re.compile(
    "|".join(
        (
            # Quoted, in bold, in the middle of a sentence, or in a link.
            rf'"|\*\*|[{CJK}]|\]\(',
            # The second sign begins something of its own, as in `$a/$(b)`.
            r"(?<![\^_])[-/:=,;(\[~\u2013]$",
            # The first sign is in brackets of its own, as in `($5) vs (10$)`.
            r"^[^(\[]*\)",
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
        case "round" | "environment":
            is_maths = True
        case "square":
            # Otherwise the brackets are only escaped, as in `\[1\]`.
            is_maths = bool(_OPERATOR.search(tex)) or (tex[0].isspace() and tex[-1].isspace())
        case "single" if _is_other_use_of_dollars(tex, text[found.end() : found.end() + 1]):
            is_maths = False
        case _ if _TEX.search(tex) and not re.match(r"\{?[A-Z_]{4}", tex):
            is_maths = True
        case "double" if tex != tex.strip():
            is_maths = not (_WORDS.search(tex) or re.search(r" (and|or|to|is) ", tex))
        case _:
            is_maths = not (_NOT_MATHS.search(tex) or _WORDS.search(tex))
    return found if is_maths and tex.strip() else None


def _is_other_use_of_dollars(tex: str, following: str) -> bool:
    """The signs of it that count even where there is a backslash."""
    plain = _COMMAND.sub("~", tex)
    if tex != tex.strip():
        if not _CERTAIN_TEX.search(tex) or re.search("[A-Za-z]{3}", plain):
            return True
    elif following in ("(", "@", "#") and not _CERTAIN_TEX.search(tex):
        return True
    return bool(_SHELL_OR_PRICE.search(plain))


def _inline(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "$\\" or not (found := maths_at(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        token = state.push("maths", "", 0)
        token.content, token.meta = found[0], {"display": found.lastgroup not in ("round", "single")}
    state.pos = found.end()
    return True


def _closer(opener: re.Match[str]) -> str:
    return rf"\end{{{opener['name']}}}" if opener["name"] else "$$" if opener[0] == "$$" else r"\]"


def _is_in_formula(state: StateBlock, line: int, position: int) -> bool:
    """Whether the paragraph so far has a delimiter that is still open."""
    before = state.src[state.bMarks[max(min(state.line, line), line - _MOST_LINES)] : position]
    pairs = ((r"\(", r"\)"), (r"\[", r"\]"))
    return before.count("$$") % 2 == 1 or any(
        before.rfind(left) > before.rfind(right) for left, right in pairs
    )


def _extent(
    state: StateBlock, opener: re.Match[str], start: int, end: int
) -> tuple[int, int | None, str | None]:
    """The line after it, its first blank line, and what follows the closer, if there is one."""
    closer, blank = _closer(opener), None
    for number in range(start, last := min(end, start + _MOST_LINES)):
        line = state.src[max(state.bMarks[number], opener.end()) : state.eMarks[number]].strip()
        if state.isEmpty(number):
            blank = blank or number
        elif number > start and (state.sCount[number] < state.blkIndent or "`" in line):
            return number, blank, None
        elif closer in line:
            return number + 1, blank, line.partition(closer)[2]
    return last, blank, None


def _push_block(state: StateBlock, kind: str, source: str, stop: int) -> None:
    token = state.push(kind, "", 0)
    token.content, token.meta, token.block = source, {"display": True}, True
    state.line = stop


def _block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    first = state.bMarks[start] + state.tShift[start]
    if state.is_code_block(start) or not (opener := _OPENER.match(state.src, first)):
        return False
    if opener["name"] and _is_in_formula(state, start, first):
        return False
    stands_alone = bool(opener["name"]) or not state.src[opener.end() : state.eMarks[start]].strip()
    stop, blank, after = _extent(state, opener, start, end)
    is_closed = after is not None
    if after not in (None, *_ENDINGS) or (not stands_alone and (blank or not is_closed)):
        return False
    stop = stop if is_closed else blank or stop
    source = state.getLines(start, stop, state.sCount[start], False).strip()
    if not (stands_alone or maths_at(source, 0, len(source))):
        return False
    if not silent:
        _push_block(state, "maths" if is_closed else "unfinished_maths", source, stop)
    return True


def _block_after_text(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    first = state.bMarks[start] + state.tShift[start]
    opener = _LAST_OPENER.search(state.src, first + 1, state.eMarks[start])
    if not opener or _is_in_formula(state, start, opener.start()):
        return False
    stop, blank, after = _extent(state, opener, start, end)
    if after not in _ENDINGS:
        return False
    source = f"{opener[0]}\n{state.getLines(start + 1, stop, state.blkIndent, False).rstrip()}"
    # Across paragraphs, the signs are more likely two uses of the shell's `$$`.
    if not maths_at(source, 0, len(source)) or (blank and not _CERTAIN_TEX.search(source)):
        return False
    if not silent:
        _push_text(state, start, state.src[first : opener.start()].rstrip())
        _push_block(state, "maths", source, stop)
    return True


def _push_text(state: StateBlock, line: int, text: str) -> None:
    """Adds it to the paragraph that this line interrupted, if there is one."""
    match state.tokens[-2:]:
        case [inline, close] if close.type == "paragraph_close" and inline.map and inline.map[1] == line:
            inline.content += f"\n{text}"
        case _:
            state.push("paragraph_open", "p", 1).map = [line, line + 1]
            inline = state.push("inline", "", 0)
            inline.content, inline.map, inline.children = text, [line, line + 1], []
            state.push("paragraph_close", "p", -1)


def maths_plugin(parser: MarkdownIt) -> None:
    """A token's content is the source, with its delimiters."""
    parser.inline.ruler.before("escape", "maths", _inline)
    parser.block.ruler.before("table", "maths", _block, {"alt": ["paragraph", "blockquote"]})
    parser.block.ruler.before("lheading", "maths_after_text", _block_after_text, {"alt": ["paragraph"]})
