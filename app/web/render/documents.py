"""A Markdown file as HTML. It is as inert as a message, but has a file's line breaks and relative links."""

import posixpath
import re
from collections.abc import Sequence
from functools import partial
from urllib.parse import quote

from markdown_it.token import Token
from markupsafe import Markup

from tripod.app.web.render.markdown import adapted_markdown

_NOT_A_PATH = re.compile(r"[a-z][a-z0-9+.-]*:|//|$", re.IGNORECASE)


def document(lines: Sequence[str], images: str, path: str) -> Markup:
    """`path` is the file's, within the project."""
    lines = list(lines)
    if lines[0] == "---" and "---" in lines[1:] and ":" in lines[1]:
        lines[lines.index("---", 1)], lines[0] = "````", "````yaml"
    return adapted_markdown("\n".join(lines), images, partial(_adapt, path))


def _adapt(path: str, tokens: Sequence[Token]) -> None:
    folder, own_name = posixpath.split(quote(path))
    for token in tokens:
        if token.type == "softbreak":
            token.type, token.content = "text", "\n"
        name = {"link_open": "href", "image": "src"}.get(token.type)
        if name and not _NOT_A_PATH.match(address := str(token.attrs[name])):
            address = own_name + address if address.startswith("#") else address
            token.attrs[name] = posixpath.normpath(posixpath.join(folder, address)).lstrip("/")
