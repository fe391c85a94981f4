"""Finds bare addresses in text, for the Markdown parser."""

import re
from functools import cached_property
from typing import Any

from linkify_it import LinkifyIt  # type: ignore[import-untyped]

from tripod.app.web.render.syntax.cjk import end_of_address

_LONGEST_HOST = 100
_MAY_HOLD_ADDRESS = re.compile("//|:(?<=mailto:)", re.IGNORECASE)


class _Linkify(LinkifyIt):  # type: ignore[misc]
    def test_schema_at(self, text: str, name: str, position: int) -> int:
        length = int(super().test_schema_at(text, name, position))
        # With a word straight after its host or port, the library sees no address at all.
        end = None if text.isascii() else end_of_address(text, position, position + (length or _LONGEST_HOST))
        if end is None:
            return length
        start = max(position - len(name) - 1, 0)
        return int(super().test_schema_at(text[start:end], name, position - start))


class AddressFinder:
    """The library's finder is slow to make, and often unused, so it is made on first use."""

    @cached_property
    def _linkify(self) -> _Linkify:
        # Otherwise `main.py` and `README.md` become links to Paraguay and Moldova.
        return _Linkify(options={"fuzzy_link": False, "fuzzy_email": False})

    def pretest(self, text: str) -> bool:
        """The library's own test takes longer than the rest of the parsing."""
        return bool(_MAY_HOLD_ADDRESS.search(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._linkify, name)
