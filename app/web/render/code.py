"""Syntax colouring."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from pathlib import PurePath

from markupsafe import Markup, escape
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Token
from pygments.util import ClassNotFound

from tripod.app.budget import Budget, allowance

# Colouring takes about 1.5 ms a kilobyte.
_LONGEST_COLOURED = 200_000
# A lexer's regular expression can be quadratic in a line's length, and cannot be interrupted.
_LONGEST_LINE = 2000
# Some lexers are quadratic on odd text, which is then left plain.
_GRACE_SECONDS, _SECONDS_A_CHARACTER = 0.05, 15e-6
# Some lexers know a comment or a string only once they have seen its end.
_LINES_AHEAD = 2000
_KEEP_TEXT_EXACT = {"stripnl": False, "ensurenl": False}
# The first match wins.
_CLASSES = (
    (Token.Comment, "c"),
    (Token.Keyword.Constant, "n"),
    (Token.Keyword.Type, "t"),
    (Token.Keyword, "k"),
    (Token.Operator.Word, "k"),
    (Token.Literal.String, "s"),
    (Token.Literal.Number, "n"),
    (Token.Name.Function, "f"),
    (Token.Name.Decorator, "f"),
    (Token.Name.Attribute, "f"),
    (Token.Name.Class, "t"),
    (Token.Name.Builtin, "t"),
    (Token.Name.Tag, "t"),
    (Token.Generic.Inserted, "s"),
    (Token.Generic.Deleted, "d"),
    (Token.Generic.Heading, "k"),
    (Token.Generic.Subheading, "f"),
)


@lru_cache(maxsize=256)
def lexer_named(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, **_KEEP_TEXT_EXACT) if language else None
    except ClassNotFound:
        return None


def lexer_for_file(path: str) -> Lexer | None:
    file = PurePath(path)
    return _lexer_for_name(f"file{file.suffix}" if file.suffix else file.name)


@lru_cache(maxsize=256)
def _lexer_for_name(name: str) -> Lexer | None:
    try:
        return get_lexer_for_filename(name, None, **_KEEP_TEXT_EXACT)
    except ClassNotFound:
        return None


def runs(text: str, lexer: Lexer | None, seconds: float = 0, ahead: str = "") -> Iterator[tuple[str, str]]:
    """The text as (class, piece) pairs that join to exactly the text. The lexer may look at what is ahead."""
    is_modest = len(text) <= _LONGEST_COLOURED and max(map(len, text.split("\n"))) <= _LONGEST_LINE
    tokens = list(_in_time(text, ahead, lexer, seconds or allowance())) if lexer and is_modest else []
    if "".join(piece for _, piece in tokens) != text:
        yield "", text
        return
    for kind, piece in tokens:
        yield _class_of(kind), piece


def first_lines(path: str, lines: Sequence[str], count: int) -> list[list[tuple[str, str]]]:
    """The runs of a file's first lines. From anywhere else, a string's end could pass for its start."""
    rest = takewhile(lambda line: len(line) <= _LONGEST_LINE, lines[count : count + _LINES_AHEAD])
    ahead = "\n".join(("", *rest, ""))
    return split_into_lines(runs("\n".join(lines[:count]), lexer_for_file(path), ahead=ahead))


def split_into_lines(pairs: Iterator[tuple[str, str]]) -> list[list[tuple[str, str]]]:
    lines: list[list[tuple[str, str]]] = [[]]
    for name, text in pairs:
        first, *rest = text.split("\n")
        lines[-1].append((name, first))
        lines += ([(name, piece)] for piece in rest)
    return lines


def _in_time(text: str, ahead: str, lexer: Lexer, seconds: float) -> Iterator[tuple[tuple[str, ...], str]]:
    budget = Budget(min(_GRACE_SECONDS + len(text) * _SECONDS_A_CHARACTER, seconds))
    left = len(text)
    for kind, piece in lexer.get_tokens(text + ahead):
        if budget.is_spent or left <= 0:
            return
        yield kind, piece[:left]
        left -= len(piece)


@lru_cache(maxsize=512)
def _class_of(kind: tuple[str, ...]) -> str:
    return next((name for family, name in _CLASSES if kind[: len(family)] == family), "")


def span(classes: str, text: str) -> str:
    return f'<span class="{classes}">{escape(text)}</span>' if classes else str(escape(text))


def highlight(text: str, language: str, seconds: float = 0) -> Markup:
    coloured = runs(text, lexer_named(language), seconds)
    return Markup("".join(span(name, piece) for name, piece in coloured))
