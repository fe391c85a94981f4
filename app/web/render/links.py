"""Where the links and images of Markdown may lead: the web on a click, and the project through Tripod."""

import re
from collections.abc import Iterator
from urllib.parse import urlencode

from markdown_it.token import Token

from tripod.app.branches.changes import IMAGE_TYPES
from tripod.app.web.render.mentions import Mention, mention_in_code, mention_in_link, mentions_in

_SHOWN_IMAGES = IMAGE_TYPES | {"avif": "image/avif", "svg": "image/svg+xml"}
_WEB_ADDRESS = re.compile(r"(https?://|mailto:)", re.IGNORECASE)
_OUTWARD = {"target": "_blank", "rel": "noopener noreferrer"}


def image_type(path: str) -> str:
    return _SHOWN_IMAGES.get(path.rpartition(".")[2].lower(), "")


def with_safe_links(tokens: list[Token], images: str) -> Iterator[Token]:
    """`images` is the address, with a query, that serves the project's. Without one they become links."""
    depth = 0
    for token in tokens:
        depth += token.nesting if token.tag == "a" else 0
        if token.type == "link_open":
            token.attrs = _link_attributes(str(token.attrs["href"]))
            yield token
        elif token.type == "image":
            shown, attributes = _image(token, images)
            yield from [shown] if depth else _linked(shown, attributes)
        elif not depth and token.type == "code_inline" and (whole := mention_in_code(token.content)):
            yield from _linked(token, _to_file(whole))
        elif not depth and token.type == "text":
            written = 0
            for start, end, mention in mentions_in(token.content):
                yield _text(token.content[written:start])
                yield from _linked(_text(token.content[start:end]), _to_file(mention))
                written = end
            yield _text(token.content[written:]) if written else token
        else:
            yield token


Attributes = dict[str, str | int | float]


def _image(token: Token, images: str) -> tuple[Token, Attributes]:
    """What stands for it, and the link around that."""
    address = str(token.attrs["src"])
    if not (images and (mention := mention_in_link(address)) and (kind := image_type(mention.path))):
        return _text(f"Image: {token.content}" if token.content else "Image"), _link_attributes(address)
    source = f"{images}&{urlencode({'file': mention.path}, safe='/')}"
    attributes: Attributes = {"src": source, "alt": token.content or "Image", "title": mention.path}
    # In a tab of its own, an SVG would lose its styles to the content security policy.
    link: Attributes = _to_file(mention) if "svg" in kind else {"href": source, **_OUTWARD}
    return Token("project_image", "img", 0, attrs=attributes), link


def _link_attributes(address: str) -> Attributes:
    if _WEB_ADDRESS.match(address):
        return {"href": address, **_OUTWARD}
    mention = mention_in_link(address)
    return _to_file(mention) if mention else {"title": address}


def _to_file(mention: Mention) -> Attributes:
    return {"class": "file-link", "href": mention.address}


def _linked(label: Token, attributes: Attributes) -> list[Token]:
    return [Token("link_open", "a", 1, attrs=attributes), label, Token("link_close", "a", -1)]


def _text(content: str) -> Token:
    return Token("text", "", 0, content=content)
