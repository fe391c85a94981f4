"""Files that only their owner can read. These calls block."""

import os
from pathlib import Path


def owner_only(name: str, flags: int) -> int:
    """An `opener` for `open`."""
    return os.open(name, flags, 0o600)


def write_private(path: Path, text: str) -> None:
    """The file holds either all the old text or all the new."""
    draft = path.with_suffix(".new")
    with open(draft, "w", encoding="utf-8", opener=owner_only) as file:
        file.write(text)
    draft.replace(path)


def not_through_link(name: str, flags: int) -> int:
    """An `opener` for a file that a sandboxed agent could have replaced with a link or a pipe."""
    return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)
