"""Large text is stored compressed: every conversation waits while the one writer writes it."""

import zlib

PACKED_FROM = 2**18


def packed(text: str) -> bytes:
    return zlib.compress(text.encode(), 1)


def unpacked(stored: str | bytes) -> str:
    return zlib.decompress(stored).decode() if isinstance(stored, bytes) else stored
