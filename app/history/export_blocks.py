"""Pieces of Markdown that keep what they hold from spilling into what follows, or acting in a preview."""

import re
from contextlib import suppress

from markdown_it import MarkdownIt

from tripod.app.budget import Budget, OverBudget, allowance, budget_plugin
from tripod.app.diffing import Matcher
from tripod.legs.wire import Json


class _AnyLinks(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Another program's preview may follow a link that this parser would drop."""
        return True


_LINE_END = re.compile(r"\r\n|\r|\n")
_BLOCKS = (
    MarkdownIt("commonmark", {"html": False, "inline_definitions": True}).disable("inline").use(budget_plugin)
)
_PREVIEW = _AnyLinks("commonmark", {"inline_definitions": True}).enable("table").use(budget_plugin)
_MAY_ACT = re.compile(r"<|!\[|\][(:]")
_ODD_SCHEME = re.compile(r"(?!https?:|mailto:)[^/#?]*:(?!\d+(:\d+)?$)", re.IGNORECASE)
_LONGEST_EXAMINED = 20_000
_LONGEST_PARSED = 4_000_000


def fenced(text: str, language: str = "") -> str:
    fence = _backticks(text, 3)
    body = text.removesuffix("\n")
    return f"{fence}{language}\n{body}\n{fence}" if text else ""


def code(text: str) -> str:
    text = _LINE_END.sub(" ", text)
    ticks, space = _backticks(text, 1), " " * ("`" in text)
    return f"{ticks}{space}{text}{space}{ticks}" if text else ""


def plain(text: str) -> str:
    """One line that reads as it was written."""
    return re.sub(r"[\\`*\[\]<]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def quoted(text: str) -> str:
    return "\n".join(f"> {line}" if line else ">" for line in _LINE_END.split(text)) if text else ""


def prose(text: str) -> str:
    """As written, but a block that a preview would run or fetch is fenced, and an open fence is closed."""
    text = text.strip("\n")
    if not (_MAY_ACT.search(text) or "```" in text or "~~~" in text):
        return text
    if len(text) <= _LONGEST_PARSED:
        with suppress(OverBudget):
            return _made_safe(text, Budget(allowance()))
    return fenced(text, "markdown")


def _made_safe(text: str, budget: Budget) -> str:
    lines, pieces, written = _LINE_END.split(text), [], 0
    tokens = _BLOCKS.parse(f"{text}\n\nafter", {"budget": budget})
    for token in tokens:
        if token.map and not token.level and token.type not in ("fence", "code_block"):
            start, end = token.map
            if _acts(block := "\n".join(lines[start:end]), budget):
                pieces += [*lines[written:start], fenced(block, "markdown")]
                written = end
    closing = [tokens[-1].markup] if tokens[-1].type == "fence" else []
    return "\n".join((*pieces, *lines[written:], *closing))


def _acts(block: str, budget: Budget) -> bool:
    if not _MAY_ACT.search(block):
        return False
    if len(block) > _LONGEST_EXAMINED:
        return True
    parsed = _PREVIEW.parse(block, {"budget": budget})
    tokens = (each for token in parsed for each in (token, *(token.children or ())))
    return any(
        token.type in ("html_block", "html_inline", "image")
        # An image whose address another block gives.
        or (token.type == "text" and "![" in token.content)
        or _ODD_SCHEME.match(str(token.attrs.get("href") or token.meta.get("url", "")))
        for token in tokens
    )


def diff(change: Json) -> str:
    old, new = _lines(change["old"] or ""), _lines(change["new"])
    path = _LINE_END.sub(" ", change["path"])
    created = change["old"] is None and not change["overwrites"]
    lines = [f"--- {'/dev/null' if created else path}\n", f"+++ {path}\n"]
    for hunk in Matcher(old, new).get_grouped_opcodes():
        was = _span(change["old_line"], hunk[0][1], hunk[-1][2])
        now = _span(change["new_line"], hunk[0][3], hunk[-1][4])
        lines.append(f"@@ -{was} +{now} @@\n" if was and now else "@@\n")
        for tag, old_start, old_end, new_start, new_end in hunk:
            lines += ((" " if tag == "equal" else "-") + line for line in old[old_start:old_end])
            lines += ("+" + line for line in new[new_start:new_end] if tag != "equal")
    # A fragment may end anywhere in a line.
    unended = "\n" if change["new_line"] is None else "\n\\ No newline at end of file\n"
    return fenced("".join(line if line.endswith("\n") else line + unended for line in lines), "diff")


def _lines(text: str) -> list[str]:
    return re.findall(r".*\n|.+", text)


def _span(first: int | None, start: int, end: int) -> str:
    return "" if first is None else f"{first + start - (start == end)},{end - start}"


def _backticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])
