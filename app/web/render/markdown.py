"""An agent's Markdown as HTML that holds no markup of the agent's choosing, and fetches nothing."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from linkify_it import LinkifyIt  # type: ignore[import-untyped]
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict
from markupsafe import Markup
from mdit_py_plugins.tasklists import tasklists_plugin

from tripod.app.budget import Budget, OverBudget, allowance, budget_plugin
from tripod.app.web.render.code import highlight
from tripod.app.web.render.environment import TEMPLATES
from tripod.app.web.render.file_links import with_file_links
from tripod.app.web.render.mentions import Mention, mention_in_code, mention_in_link, mentions_in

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
_WEB_ADDRESS = re.compile(r"(https?://|mailto:)", re.IGNORECASE)
_MAY_HOLD_ADDRESS = re.compile("//|:(?<=mailto:)", re.IGNORECASE)
_OUTWARD = {"target": "_blank", "rel": "noopener noreferrer"}


def markdown(text: str) -> Markup:
    return (_cached if len(text) <= _LONG else _cached_long)(text, allowance())


def growing_markdown(text: str) -> Markup:
    """For text that will not be seen again as it is."""
    return _rendered(text, allowance())


def _rendered(text: str, seconds: float) -> Markup:
    """Parsing has that long, and then colouring has as long again."""
    if len(text) <= _CHARACTERS_A_SECOND * seconds and not _is_slow_to_parse(text):
        with suppress(OverBudget):
            tokens = _PARSER.parse(text, {"budget": Budget(seconds)})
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
    if not env["budget"].is_spent:
        code = with_file_links(highlight(code, language.lower(), env["seconds"]))
    return TEMPLATES.get_template("code_block.html").render(language=language, code=code)


def _make_inert(state: StateCore) -> None:
    for token in state.tokens:
        state.env["budget"].check()
        # The content security policy forbids the inline style that aligns a column.
        if style := token.attrs.pop("style", None):
            token.attrSet("class", str(style).replace("text-align:", "align-"))
        if token.children:
            token.children = [new for child in token.children for new in _without_image(child)]
            for link in (child for child in token.children if child.type == "link_open"):
                link.attrs = _link_attributes(str(link.attrs["href"]))
            token.children = list(_with_mentions_linked(token.children))


def _link_attributes(address: str) -> dict[str, str | int | float]:
    if _WEB_ADDRESS.match(address):
        return {"href": address, **_OUTWARD}
    mention = mention_in_link(address)
    return _to_file(mention) if mention else {"title": address}


def _to_file(mention: Mention) -> dict[str, str | int | float]:
    return {"class": "file-link", "href": mention.address}


def _with_mentions_linked(tokens: list[Token]) -> Iterator[Token]:
    depth = 0
    for token in tokens:
        depth += token.nesting if token.tag == "a" else 0
        if not depth and token.type == "code_inline" and (whole := mention_in_code(token.content)):
            yield from _linked(token, whole)
        elif not depth and token.type == "text":
            written = 0
            for start, end, mention in mentions_in(token.content):
                yield _text(token.content[written:start])
                yield from _linked(_text(token.content[start:end]), mention)
                written = end
            yield _text(token.content[written:]) if written else token
        else:
            yield token


def _linked(label: Token, mention: Mention) -> list[Token]:
    return [Token("link_open", "a", 1, attrs=_to_file(mention)), label, Token("link_close", "a", -1)]


def _text(content: str) -> Token:
    return Token("text", "", 0, content=content)


def _without_image(token: Token) -> list[Token]:
    if token.type != "image":
        return [token]
    address = token.attrs["src"]
    label = _text(f"Image: {token.content}" if token.content else "Image")
    return [Token("link_open", "a", 1, attrs={"href": address}), label, Token("link_close", "a", -1)]


def _task_box(
    _: RendererHTML, tokens: Sequence[Token], index: int, options: OptionsDict, env: EnvType
) -> str:
    """HTML is switched off, so the only inline HTML is the task list plugin's unlabelled checkbox."""
    return TEMPLATES.get_template("task_box.html").render(done="checked" in tokens[index].content)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """A link to a `file:` address goes to the viewer, never to the browser."""
        return url.startswith("file:///") or super().validateLink(url)


class _Linkify(LinkifyIt):  # type: ignore[misc]
    def pretest(self, text: str) -> bool:
        """The library's own test takes longer than the rest of the parsing."""
        return bool(_MAY_HOLD_ADDRESS.search(text))


def _parser() -> MarkdownIt:
    # Agents write for a terminal, where a line break is a line break.
    parser = _Parser("js-default", {"linkify": True, "breaks": True, "maxNesting": DEEPEST_NESTING}).use(
        tasklists_plugin
    )
    # Otherwise `main.py` and `README.md` become links to Paraguay and Moldova.
    parser.linkify = _Linkify(options={"fuzzy_link": False, "fuzzy_email": False})
    parser.use(budget_plugin)
    parser.core.ruler.push("make_inert", _make_inert)
    parser.add_render_rule("html_inline", _task_box)
    parser.add_render_rule("fence", _code)
    parser.add_render_rule("code_block", _code)
    # Its rules are compiled on first use, which is not safe across threads.
    parser.render("> - *a* http://b.c\n\nd\ne", {"budget": Budget(math.inf)})
    return parser


_PARSER = _parser()
