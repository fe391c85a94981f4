"""Turns each `path:line` in text that is already markup into a link."""

import re
from html import unescape
from itertools import accumulate, islice

from markupsafe import Markup, escape

from tripod.app.web.render.environment import TEMPLATES
from tripod.app.web.render.mentions import LONGEST_SEARCHED, mentions_in

_TAG = re.compile(r"(<[^>]*>)")
_MOST_LINKS = 2000


def with_file_links(markup: str) -> Markup:
    """A plain string is escaped first. A link keeps the colour that it begins in."""
    if len(markup) > LONGEST_SEARCHED:
        return escape(markup)
    pieces = _TAG.split(escape(markup))
    texts = [unescape(str(piece)) for piece in pieces[0::2]]
    whole = "".join(texts)
    if not (found := list(islice(mentions_in(whole), _MOST_LINKS))):
        return escape(markup)
    anchor = TEMPLATES.get_template("files/link.html").module.anchor  # type: ignore[attr-defined]
    written = 0
    for index, end_of_text in enumerate(accumulate(map(len, texts))):
        parts = []
        while found and found[0][0] < end_of_text:
            start, end, mention = found.pop(0)
            parts += [escape(whole[written:start]), anchor(mention.address, whole[start:end])]
            written = end
        pieces[2 * index] = "".join((*parts, escape(whole[written:end_of_text])))
        written = max(written, end_of_text)
    return Markup("".join(pieces))
