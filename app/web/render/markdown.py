"""An agent's Markdown as HTML that holds no markup of the agent's choosing, and fetches nothing remote."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_block import StateBlock, fence
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict
from markupsafe import Markup
from mdit_py_plugins.tasklists import tasklists_plugin

from tripod.app.budget import Budget, OverBudget, allowance, budget_plugin
from tripod.app.web.render.code import highlight
from tripod.app.web.render.environment import TEMPLATES
from tripod.app.web.render.file_links import with_file_links
from tripod.app.web.render.links import with_safe_links
from tripod.app.web.render.syntax.addresses import AddressFinder
from tripod.app.web.render.syntax.cjk import cjk_plugin
from tripod.app.web.render.syntax.direction import direction_plugin
from tripod.app.web.render.syntax.footnotes import footnotes_plugin
from tripod.app.web.render.syntax.literals import literals_plugin
from tripod.app.web.render.syntax.maths import maths_plugin
from tripod.app.web.render.syntax.tables import tables_plugin
from tripod.app.web.render.syntax.tags import tags_plugin

# Past any of these, a message is shown whole as plain text.
_CHARACTERS_A_SECOND = 4_000_000
DEEPEST_NESTING = 40
_MOST_COLUMNS = 100
_MOST_OPEN_BRACKETS = 200
_TABLE_RULE = re.compile(r"^(?=[^\n]*\|)[-:|> \t]{3,}+$", re.MULTILINE)
_SPARE_CELLS = 1000
# Not the bracket of a terminal's colour code, which is never closed.
_BRACKET_OR_BREAK = re.compile(r"(?<!\x1b)\[|\]|\n\n")
_LONG = 20_000


def markdown(text: str, images: str = "") -> Markup:
    """`images` is as for `with_safe_links`."""
    return (_cached if len(text) <= _LONG else _cached_long)(text, allowance(), images)


def growing_markdown(text: str, images: str = "") -> Markup:
    """For text that will not be seen again as it is."""
    return _rendered(text, allowance(), images)


def adapted_markdown(text: str, images: str, adapt: Callable[[list[Token]], None]) -> Markup:
    """`adapt` may change each run of inline tokens, before its links are made safe."""
    return _rendered(text, allowance(), images, adapt=adapt)


def _rendered(text: str, seconds: float, images: str, **more: object) -> Markup:
    """Parsing has that long, and then colouring has as long again."""
    if len(text) <= _CHARACTERS_A_SECOND * seconds and not _is_slow_to_parse(text):
        with suppress(OverBudget):
            tokens = _PARSER.parse(text, {"budget": Budget(seconds), "text": text, "images": images, **more})
            if _is_faithful(tokens, len(text)):
                colouring = {"budget": Budget(seconds), "seconds": seconds}
                return Markup(_PARSER.renderer.render(tokens, _PARSER.options, colouring))
    return Markup(TEMPLATES.get_template("plain_text.html").render(text=text))


def _is_slow_to_parse(text: str) -> bool:
    """Whether it has one of the shapes that take the parser a hundred times longer than prose."""
    cells = 0
    for block in text.split("\n\n") if "|" in text else ():
        columns = max((rule.count("|") for rule in _TABLE_RULE.findall(block)), default=0)
        # The parser pads each short row to the table's width.
        cells += columns * block.count("\n")
        if columns > _MOST_COLUMNS or cells > len(text) + _SPARE_CELLS:
            return True
    depth = 0
    for mark in _BRACKET_OR_BREAK.findall(text):
        depth = depth + 1 if mark == "[" else max(depth - 1, 0) if mark == "]" else 0
        if depth > _MOST_OPEN_BRACKETS:
            return True
    return False


def _is_faithful(tokens: list[Token], length: int) -> bool:
    """The parser drops what is nested too deep, and repeats a reference's address at every use."""
    inline = (child for token in tokens for child in token.children or ())
    attributes = sum(len(str(value)) for child in inline for value in child.attrs.values())
    return attributes < 50 * length and all(token.level < DEEPEST_NESTING - 1 for token in tokens)


_cached = lru_cache(maxsize=400)(_rendered)
_cached_long = lru_cache(maxsize=16)(_rendered)


def _code(_: RendererHTML, tokens: Sequence[Token], index: int, options: OptionsDict, env: EnvType) -> str:
    token = tokens[index]
    language = next(iter(token.info.split()), "")
    code: str = token.content
    drawn_as = language.lower() if token.meta.get("is_closed") and code.strip() else ""
    if drawn_as == "math":
        return _macro("maths", f"$$\n{code}$$", True)
    if not env["budget"].is_spent:
        code = with_file_links(highlight(code, language.lower(), env["seconds"]))
    template = TEMPLATES.get_template("code_block.html")
    return template.render(language=language, code=code, is_diagram=drawn_as == "mermaid")


def _fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Also notes whether it is closed, since half of a diagram is not worth drawing."""
    if (found := fence(state, start, end, silent)) and not silent:
        token = state.tokens[-1]
        lines = token.content.count("\n") + (token.content[-1:] not in ("", "\n"))
        token.meta["is_closed"] = state.line - start > lines + 1
    return found


def _macro(name: str, *arguments: object) -> str:
    return str(getattr(TEMPLATES.get_template("formatting.html").module, name)(*arguments))


def _formatting(
    _: RendererHTML, tokens: Sequence[Token], index: int, options: OptionsDict, env: EnvType
) -> str:
    match (token := tokens[index]).type:
        case "maths":
            return _macro("maths", token.content, token.meta["display"])
        case "unfinished_maths":
            return TEMPLATES.get_template("plain_text.html").render(text=token.content)
        case "footnote_ref":
            return _macro("note_mark", token.meta["label"])
        case "footnote_reference_open":
            return _macro("note_start", token.meta["label"], token.attrs.get("dir"))
        case _:
            return _macro("note_end")


def _make_inert(state: StateCore) -> None:
    for token in state.tokens:
        state.env["budget"].check()
        # The content security policy forbids the inline style that aligns a column.
        if style := token.attrs.pop("style", None):
            token.attrSet("class", str(style).replace("text-align:", "align-"))
        if token.type == "table_open":
            # A wide one scrolls, which must work from the keyboard too.
            token.attrSet("tabindex", "0")
        if token.children:
            if adapt := state.env.get("adapt"):
                adapt(token.children)
            token.children = list(with_safe_links(token.children, state.env["images"]))


def _task_box(
    _: RendererHTML, tokens: Sequence[Token], index: int, options: OptionsDict, env: EnvType
) -> str:
    """HTML is switched off, so the only inline HTML is the task list plugin's unlabelled checkbox."""
    return TEMPLATES.get_template("task_box.html").render(done="checked" in tokens[index].content)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """A link to a `file:` address goes to the viewer, never to the browser."""
        return url.startswith("file:///") or super().validateLink(url)

    def normalizeLinkText(self, link: str) -> str:
        """An address is shown as it was written, not decoded."""
        return link


def _parser() -> MarkdownIt:
    # Agents write for a terminal, where a line break is a line break.
    parser = _Parser("js-default", {"linkify": True, "breaks": True, "maxNesting": DEEPEST_NESTING}).use(
        tasklists_plugin
    )
    parser.linkify = AddressFinder()
    parser.block.ruler.at("fence", _fence, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    for plugin in (
        *(budget_plugin, maths_plugin, tags_plugin, tables_plugin),
        *(footnotes_plugin, literals_plugin, cjk_plugin, direction_plugin),
    ):
        parser.use(plugin)
    for kind in (
        "maths",
        "unfinished_maths",
        "footnote_ref",
        "footnote_reference_open",
        "footnote_reference_close",
    ):
        parser.add_render_rule(kind, _formatting)
    parser.core.ruler.push("make_inert", _make_inert)
    parser.add_render_rule("html_inline", _task_box)
    parser.add_render_rule("fence", _code)
    parser.add_render_rule("code_block", _code)
    # Its rules are compiled on first use, which is not safe across threads.
    parser.render("> - *a* b\n\nd\ne", {"budget": Budget(math.inf), "images": ""})
    return parser


_PARSER = _parser()
