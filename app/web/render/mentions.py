"""Finds where text names a file. It goes by the look of the words, and never asks the disk."""

import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from urllib.parse import unquote, urlencode

LONGEST_SEARCHED = 1_000_000
_MOST_CANDIDATES = 10_000
# Without a folder in front, only these tell `main.py` from `os.path` and `example.com:80`.
_SUFFIXES = re.compile(
    r"\.(astro|bash|bzl|c|cabal|cc|cfg|cjs|clj|cljs|cmake|conf|cpp|cs|css|csv|cu|cxx|dart|el|elm|erb|erl|ex"
    r"|exs|feature|fish|fs|go|gradle|graphql|groovy|h|hcl|hh|hpp|hs|htm|html|ini|ipynb|java|jinja|jl|js|json"
    r"|jsonc|jsonl|jsx|kt|kts|less|lisp|lock|lua|m|md|mdx|mjs|mk|ml|mli|mm|mod|mts|nim|nix|php|pl|pm|proto"
    r"|ps1|py|pyi|pyx|r|R|rb|rkt|rs|rst|sass|scala|scm|scss|sh|sol|sql|svelte|svg|swift|tex|tf|toml|ts|tsv"
    r"|tsx|txt|vim|vue|xml|yaml|yml|zig|zsh)"
)
_WHOLE_NAMES = re.compile(r"(Make|Docker|Gem|Rake|[Jj]ust)file|\.(gitignore|gitattributes|editorconfig|env)")
_ANY_SUFFIX = re.compile(r"\.[A-Za-z]\w{0,11}")
_PATH = r"(?P<path>[\w.~/@+-]{1,300}+)"
_PLACE = r"(?::|#L)(?P<line>\d{1,9})(?::(?P<column>\d{1,9})|[-\u2013]L?\d{1,9})?"
_IN_PROSE = (
    re.compile(rf"(?<![\w.~/@+-]){_PATH}{_PLACE}(?!\w)"),
    # As Python's tracebacks, and the TypeScript compiler, put it.
    re.compile(r'(?<=File )"(?P<path>[^"\n]{1,300})", line (?P<line>\d{1,9})'),
    re.compile(rf"(?<![\w.~/@+-]){_PATH}\((?P<line>\d{{1,9}}),(?P<column>\d{{1,9}})\)(?=:)"),
)
_HAS_A_PLACE = re.compile(r"(?::|#L|, line |\()\d")
_IN_CODE = re.compile(rf"(?P<path>[\w.~/@+\[\]()-]{{1,300}}+)(?:{_PLACE})?")
_IN_LINK = re.compile(rf"(?:file://)?(?P<path>[^:#?\x00-\x1f]{{1,1000}}+)(?:{_PLACE}|#(?P<heading>.*))?")


@dataclass(frozen=True)
class Mention:
    path: str
    line: int = 0
    column: int = 0
    heading: str = ""

    @property
    def address(self) -> str:
        """Relative to the conversation's page, which knows the project."""
        fields = {"file": self.path, "line": self.line, "column": self.column, "heading": self.heading}
        return "?" + urlencode({name: value for name, value in fields.items() if value}, safe="/")


def mentions_in(text: str) -> Iterator[tuple[int, int, Mention]]:
    """Each `path:line`, with where it starts and ends, as far as the limits go."""
    if len(text) > LONGEST_SEARCHED or not _HAS_A_PLACE.search(text):
        return
    end = 0
    candidates = heapq.merge(*(form.finditer(text) for form in _IN_PROSE), key=re.Match.start)
    for found in islice(candidates, _MOST_CANDIDATES):
        if found.start() >= end and _looks_like_a_file(found["path"]):
            end = found.end()
            yield found.start(), end, _mention(found)


def mention_in_code(code: str) -> Mention | None:
    found = _IN_CODE.fullmatch(code)
    return _mention(found) if found and _looks_like_a_file(found["path"]) else None


def mention_in_link(address: str) -> Mention | None:
    if not (found := _IN_LINK.fullmatch(unquote(address))):
        return None
    path = found["path"]
    # Otherwise it is more likely an address on some server, or one like `tel:123`.
    plain_name = not path.startswith("/") and not found["line"]
    return _mention(found) if plain_name or _looks_like_a_file(path) else None


def _mention(found: re.Match[str]) -> Mention:
    parts = found.groupdict("")
    line, column = (int(parts.get(name) or 0) for name in ("line", "column"))
    return Mention(parts["path"], line, column, parts.get("heading", ""))


def _looks_like_a_file(path: str) -> bool:
    _, slash, name = path.rpartition("/")
    stem, dot, suffix = name.rpartition(".")
    if path.startswith("//"):
        return False
    suffixes = _ANY_SUFFIX if slash else _SUFFIXES
    return bool(_WHOLE_NAMES.fullmatch(name) or ((stem or slash) and suffixes.fullmatch(dot + suffix)))
