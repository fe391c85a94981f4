"""A terminal's latest output, from which a page that joins draws the same screen. It is only in memory."""

import re
from collections import deque
from typing import NamedTuple

MOST_BYTES = 2**20
_PIECE_BYTES = 2**14
_MOST_PIECES = 2000
_MODES_OR_RESET = re.compile(rb"\x1b(?:\[\?([\d;]{1,40})([hl])|c)")
_UNFINISHED = re.compile(rb"\x1b(?:\[(?:\?[\d;]{0,40})?)?\Z")
_ALTERNATE_SCREEN = frozenset((b"47", b"1047", b"1049"))
# Cursor keys, wrapping, the cursor, the mouse, focus and pasting: what a program sets once and relies on.
_LASTING_MODES = frozenset(b"1 7 9 25 66 1000 1002 1003 1004 1006 1016 2004".split())


class Size(NamedTuple):
    columns: int
    rows: int


class _Log:
    """Output, with each change of size in its place."""

    def __init__(self, size: Size) -> None:
        self.is_cut = False
        self._first_size = size
        self._items: deque[bytearray | Size] = deque()
        self._bytes = 0

    def add(self, data: bytes) -> None:
        last = self._items[-1] if self._items else None
        if isinstance(last, bytearray) and len(last) < _PIECE_BYTES:
            last += data
        elif data:
            self._items.append(bytearray(data))
        self._bytes += len(data)
        while self._bytes > MOST_BYTES or len(self._items) > _MOST_PIECES:
            if isinstance(oldest := self._items.popleft(), Size):
                self._first_size = oldest
            else:
                self._bytes, self.is_cut = self._bytes - len(oldest), True

    def resize(self, size: Size) -> None:
        if self._items and isinstance(self._items[-1], Size):
            self._items.pop()
        self._items.append(size)

    def replay(self) -> list[bytes | Size]:
        items = [item if isinstance(item, Size) else bytes(item) for item in self._items]
        # The cut may be inside a character or an escape sequence.
        if self.is_cut and items and isinstance(first := items[0], bytes):
            items[0] = first[first.find(b"\n") + 1 :]
        return [self._first_size, *items]


class Scrollback:
    """A full-screen program's output is kept apart, so that it never pushes out the shell's."""

    def __init__(self, size: Size) -> None:
        self.size = size
        self._main = _Log(size)
        self._alternate: _Log | None = None
        # In the order in which they were last set, since the mouse's modes replace each other.
        self._modes: dict[bytes, bytes] = {}
        self._unfinished = b""

    @property
    def takes_pastes(self) -> bool:
        """Whether the program has asked for pasted text to be marked, as a shell at its prompt does."""
        return self._modes.get(b"2004") == b"h"

    @property
    def needs_redraw(self) -> bool:
        return self._alternate is not None and self._alternate.is_cut

    def add(self, data: bytes) -> None:
        data, start = self._unfinished + data, 0
        unfinished = _UNFINISHED.search(data, max(len(data) - 50, 0))
        end = unfinished.start() if unfinished else len(data)
        for found in _MODES_OR_RESET.finditer(data, 0, end):
            numbers = found[1].split(b";") if found[1] else []
            for number in filter(_LASTING_MODES.__contains__, numbers):
                self._modes.pop(number, None)
                self._modes[number] = found[2]
            if not numbers or not _ALTERNATE_SCREEN.isdisjoint(numbers):
                (self._alternate or self._main).add(data[start : found.start()])
                start = found.end()
                self._alternate = (self._alternate or _Log(self.size)) if found[2] == b"h" else None
            if not numbers:
                self._main, self._modes = _Log(self.size), {}
        (self._alternate or self._main).add(data[start:end])
        self._unfinished = data[end:]

    def resize(self, size: Size) -> None:
        self.size = size
        for log in filter(None, (self._main, self._alternate)):
            log.resize(size)

    def replay(self) -> list[bytes | Size]:
        alternate = [b"\x1b[?1049h", *self._alternate.replay()] if self._alternate else []
        modes = b"".join(b"\x1b[?%b%b" % pair for pair in self._modes.items())
        return [*self._main.replay(), *alternate, modes + self._unfinished]
