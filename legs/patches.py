"""Changes from the hunks of a unified diff."""

import re
from collections.abc import Iterable

from tripod.legs.tools import Change

_HUNK_HEADER = re.compile(r"^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@.*\n", re.MULTILINE)


def change_from_hunk(path: str, old_line: int, new_line: int, lines: Iterable[str]) -> Change:
    marked = [(line[:1], line[1:] + "\n") for line in lines]
    old = "".join(text for mark, text in marked if mark in (" ", "-"))
    new = "".join(text for mark, text in marked if mark in (" ", "+"))
    return Change(path, old, new, max(old_line, 1), max(new_line, 1))


def changes_from_patch(path: str, patch: str) -> tuple[Change, ...]:
    _, *fields = _HUNK_HEADER.split(patch)
    return tuple(
        change_from_hunk(path, int(old_line), int(new_line), body.split("\n"))
        for old_line, new_line, body in zip(fields[0::3], fields[1::3], fields[2::3], strict=True)
    )
