"""Changes from the hunks of a unified diff, or from what a model gives to `apply_patch`."""

import re
from collections.abc import Iterable
from dataclasses import replace

from tripod.legs.tools import Change, unplaced

_HUNK_HEADER = re.compile(r"^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@.*\n", re.MULTILINE)
_FILE_HEADER = re.compile(r"^[^\S\n]*\*\*\* (Add File|Update File|Delete File|Move to):(.*)$", re.MULTILINE)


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


def changes_from_apply_patch(patch: str) -> tuple[Change, ...]:
    _, *fields = _FILE_HEADER.split(patch)
    changes = []
    for header, path, body in zip(fields[0::3], fields[1::3], fields[2::3], strict=True):
        change = change_from_hunk(path.strip(), 1, 1, body.split("\n"))
        is_whole = header in ("Add File", "Delete File") or not body.strip()
        changes.append(replace(change, old=None) if is_whole else unplaced(change))
    return tuple(changes)
