"""Footnotes, left where they were written and under their own labels, so that they can stream."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.footnote.index import footnote_ref

_NUMBERED = re.compile(r"\[\^[1-9]\d?\](?![+*{])")


def _numbered(state: StateInline, silent: bool) -> bool:
    """Its note may be still to come. Any other label needs one, since `[^a-z]` is a pattern."""
    return bool(_NUMBERED.match(state.src, state.pos)) and footnote_ref(state, silent, always_match=True)


def footnotes_plugin(parser: MarkdownIt) -> None:
    footnote_plugin(parser, inline=False, move_to_end=False)
    parser.inline.ruler.after("footnote_ref", "numbered_footnote", _numbered)
