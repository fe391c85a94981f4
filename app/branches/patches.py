"""One file's diff as git prints it with the whole file as context, cut into hunks."""

import hashlib
from collections.abc import Container
from dataclasses import dataclass

CONTEXT = 3
LARGEST_MEGABYTES = 2
# The user's settings must not change the format, nor run a program.
DIFF = (
    *("-c", "diff.suppressBlankEmpty=false", "-c", f"core.bigFileThreshold={LARGEST_MEGABYTES}m"),
    *("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--no-abbrev"),
    *("--submodule=short", "--ignore-submodules=dirty"),
)
WHOLE_FILE = "--unified=10000000"
_KINDS = {b" ": "same", b"-": "removed", b"+": "added"}


@dataclass
class Line:
    kind: str
    old_number: int | None
    new_number: int | None
    # With its line ending, if it has one.
    data: bytes
    # None for a line that is the same on both sides.
    hunk: int | None = None


@dataclass(frozen=True)
class Patch:
    lines: list[Line]
    is_binary: bool
    # Tells whether hunks that were chosen on the page are still these.
    digest: str

    @property
    def hunks(self) -> set[int]:
        return {line.hunk for line in self.lines if line.hunk is not None}

    def content(self, applied: Container[int]) -> bytes:
        """The old side, with only these hunks applied."""
        kept = (line for line in self.lines if line.kind != ("removed" if line.hunk in applied else "added"))
        return b"".join(line.data for line in kept)


def parse_patch(output: bytes) -> Patch:
    lines: list[Line] = []
    old = new = 0
    in_body = is_binary = False
    hunk, last_change = -1, -(2 * CONTEXT + 2)
    for text in output.split(b"\n"):
        if in_body and (kind := _KINDS.get(text[:1])):
            old, new = old + (kind != "added"), new + (kind != "removed")
            line = Line(
                kind, None if kind == "added" else old, None if kind == "removed" else new, text[1:] + b"\n"
            )
            if kind != "same":
                hunk += len(lines) - last_change > 2 * CONTEXT + 1
                line.hunk, last_change = hunk, len(lines)
            lines.append(line)
        elif in_body and text.startswith(b"\\"):
            lines[-1].data = lines[-1].data[:-1]
        else:
            in_body = text.startswith(b"@@")
            is_binary |= text.startswith(b"Binary files ")
    return Patch(lines, is_binary, hashlib.sha256(output).hexdigest()[:16])
