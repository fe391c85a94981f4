"""The few HTML tags that are obeyed. Each becomes a token, so nothing that the agent wrote is passed on."""

import re
from textwrap import dedent

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

_PAIRED = {"b": "strong", "i": "em"} | {name: name for name in ("strong", "em", "code", "kbd", "sub", "sup")}
_TAG = re.compile(rf"<br ?/?>|<(/?)({'|'.join(_PAIRED)})>", re.IGNORECASE)
_ATTRIBUTES = r"(?: [^<>\n]{0,200})?"
_DETAILS = re.compile(rf"<details{_ATTRIBUTES}>(?=[ \t]*(?:$|<summary)|.*</details>)", re.I | re.MULTILINE)
_SUMMARY = re.compile(rf"\s*<summary{_ATTRIBUTES}>(.*?)(?:</summary>|\n\n|\Z)", re.IGNORECASE | re.DOTALL)
_EDGE = re.compile(rf"`[^`]*`|<(/?)details{_ATTRIBUTES}>", re.IGNORECASE)
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_DEEPEST_DETAILS = 4


def _tag(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] != "<" or not (found := _TAG.match(state.src, state.pos, state.posMax)):
        return False
    if not silent and found[2]:
        # Text, unless it turns out to be one of a pair.
        token = state.push("text_special", "", 0)
        token.content, token.meta = found[0], {"tag": _PAIRED[found[2].lower()], "closes": bool(found[1])}
    elif not silent:
        state.push("hardbreak", "br", 0)
    # A line break after it would make two.
    state.pos = found.end() + (not found[2] and state.src.startswith("\n", found.end(), state.posMax))
    return True


def _pair_tags(state: StateCore) -> None:
    for inline in state.tokens:
        # The opening tags that wait for their other half, in each element that is open.
        waiting: list[list[Token]] = [[]]
        for token in inline.children or ():
            if token.nesting > 0:
                waiting.append([])
            elif token.nesting < 0:
                waiting.pop()
            elif not (tag := token.meta.get("tag")):
                continue
            elif not token.meta["closes"]:
                waiting[-1].append(token)
            elif waiting[-1] and waiting[-1][-1].meta["tag"] == tag:
                opening = waiting[-1].pop()
                opening.type, opening.tag, opening.nesting = "tag_open", tag, 1
                token.type, token.tag, token.nesting = "tag_close", tag, -1


def _extent(state: StateBlock, start: int, end: int) -> tuple[list[str], str]:
    """The element's lines, without its closing tag, and what follows that tag on its line."""
    lines: list[str] = []
    depth, fence = 0, ""
    for number in range(start, end):
        state.env["budget"].check()
        if number > start and not state.isEmpty(number) and state.sCount[number] < state.blkIndent:
            break
        line = state.getLines(number, number + 1, state.sCount[start], False)
        if mark := _FENCE.match(line):
            fence = "" if fence and line.strip().startswith(fence) else fence or mark[1]
        for edge in () if fence else _EDGE.finditer(line):
            depth += {"": 1, "/": -1, None: 0}[edge[1]]
            if not depth:
                return [*lines, line[: edge.start()]], line[edge.end() :]
        lines.append(line)
    return lines, ""


def _details(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    depth = state.env.get("details_depth", 0)
    opening = _DETAILS.match(state.src, state.bMarks[start] + state.tShift[start])
    if not opening or depth >= _DEEPEST_DETAILS or state.is_code_block(start):
        return False
    if silent:
        return True
    lines, after = _extent(state, start, end)
    body = "\n".join(lines).partition(">")[2]
    summary = _SUMMARY.match(body)
    state.env["details_depth"] = depth + 1
    state.push("details_open", "details", 1)
    state.push("summary_open", "summary", 1)
    label = state.push("inline", "", 0)
    label.content, label.children = (summary[1].strip() if summary else "") or "Details", []
    state.push("summary_close", "summary", -1)
    _parse_within(state, body[summary.end() :] if summary else body)
    state.push("details_close", "details", -1)
    _parse_within(state, after)
    state.env["details_depth"] = depth
    state.line = start + len(lines)
    return True


def _parse_within(state: StateBlock, text: str) -> None:
    tokens: list[Token] = []
    state.md.block.parse(dedent(text), state.md, state.env, tokens)
    for token in tokens:
        token.level += state.level
    state.tokens += tokens


def tags_plugin(parser: MarkdownIt) -> None:
    parser.inline.ruler.before("autolink", "tag", _tag)
    parser.core.ruler.after("inline", "pair_tags", _pair_tags)
    parser.block.ruler.before("table", "details", _details, {"alt": ["paragraph", "blockquote"]})
