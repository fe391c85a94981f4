"""Keeps the characters of names, paths and log lines that happen to look like Markdown."""

import re
from types import SimpleNamespace

from markdown_it import MarkdownIt, helpers
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_block import StateBlock, reference
from markdown_it.rules_inline import StateInline

_LITERAL = re.compile(
    # `__init__`, `2*x*y`, `src/**/*.py`, and the rest of `C:\me\.config`.
    r"(?<![A-Za-z0-9_])__[a-z][a-z0-9]*+(?:_[a-z0-9]++)*+__(?!_)"
    r"|(?<=[A-Za-z0-9])\*(?=[A-Za-z0-9(])|(?<=\))\*(?=[A-Za-z0-9(])|(?<=[A-Za-z0-9])\*\*(?=\d)"
    r"|(?<=/)\*\*?(?=/|\.\w)"
    r"|(?<=[\u4e00-\u9fff])\*(?=[\u4e00-\u9fff\d])|(?<=\d)\*(?=[\u4e00-\u9fff])"
    r"|(?<=\b[A-Z]:)(?:\\[\w.$~-]++)++"
    # `*.log,*.tmp`, and both ends of `/* a comment */`.
    r"""|(?<![^\s,;|({="'])\*(?=\.\w)|(?<=[,;|])\*(?=[_-]\w)"""
    r"|(?<=/)(?<![\w*]/)\*++(?:[^*`\n]{0,300}+\*++(?=/))?|(?<!\S)\*\*?(?=/(?![\w*.]))"
)
_PATH_WITH_SPACES = re.compile(r"""(?=[^)\n]{0,300} )[^\s()<>"':][^\n()<>"':]{1,300}\.\w{1,8}(:\d+)?(?=\))""")
_LABEL = re.compile(r"\[([^][]{1,999}+)\]")
_CODE_OR_USE = re.compile(rf"`++[^`]*+`++|{_LABEL.pattern}(?![:(])")
_ADDRESS_OR_PATH = re.compile(
    r":\s*+(?:<[^<>\n/.]*+[/.]|mailto:|#\w|[.~]{0,2}/\S|[A-Za-z][\w.+-]++:?/|\S{1,300}\.[A-Za-z])"
)


def _literal(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "_*\\" or not (
        found := _LITERAL.match(state.src, state.pos, state.posMax)
    ):
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


def _used_reference(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A definition is not shown, so a line like `[ERROR]: failed` is one only if a link needs it."""
    label = _LABEL.match(state.src, state.bMarks[start] + state.tShift[start])
    if not (label and _ADDRESS_OR_PATH.match(state.src, label.end())):
        return False
    if "used_labels" not in state.env:
        uses = filter(None, _CODE_OR_USE.findall(state.env["text"]))
        state.env["used_labels"] = set(map(normalizeReference, uses))
    name = normalizeReference(label[1])
    is_needed = name in state.env["used_labels"] and name not in state.env.get("references", ())
    return is_needed and reference(state, start, end, silent)


def _destination(text: str, start: int, end: int) -> object:
    if found := _PATH_WITH_SPACES.match(text, start, end):
        return SimpleNamespace(ok=True, pos=found.end(), str=found[0])
    return helpers.parseLinkDestination(text, start, end)


def literals_plugin(parser: MarkdownIt) -> None:
    """Parsing then needs the whole `text` in its environment."""
    parser.inline.ruler.before("escape", "literal", _literal)
    parser.block.ruler.at("reference", _used_reference)
    parser.helpers = SimpleNamespace(**vars(helpers) | {"parseLinkDestination": _destination})  # type: ignore[assignment]
