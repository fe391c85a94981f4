"""Writes what an agent said without letting it drive the terminal."""

import json
import re
import sys
from contextlib import suppress

_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"
_ESCAPE = re.compile(rf"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|{_CONTROL}")
_HIDDEN = re.compile(rf"{_CONTROL}|[\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")


class OutputLost(Exception):
    """The pipe was closed, or the disk is full."""


def harmless(text: str) -> str:
    """Every control character goes, so a sequence that is split between two calls is broken too."""
    return _ESCAPE.sub("", text)


def one_line(text: str) -> str:
    return " ".join(harmless(text).split())


def spelled_out(text: str) -> str:
    """For what the user is to approve, of which nothing may be dropped."""
    return _HIDDEN.sub(lambda found: ascii(found[0])[1:-1], text)


def write(text: str) -> None:
    """A file or a pipe gets the text exactly."""
    if not sys.stdout:
        return
    on_terminal = sys.stdout.isatty()
    encoding = sys.stdout.encoding if on_terminal else "utf-8"
    data = memoryview((harmless(text) if on_terminal else text).encode(encoding, "replace"))
    try:
        # A large write to a pipe can come back short, with no error.
        while data:
            data = data[sys.stdout.buffer.write(data) :]
        sys.stdout.buffer.flush()
    except OSError as error:
        raise OutputLost(error.strerror) from error


def write_json(value: object) -> None:
    write_json_text(json.dumps(value, ensure_ascii=False) + "\n")


def write_json_text(text: str) -> None:
    # JSON lets these controls through.
    write(re.sub(r"[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", text))


def tell(text: str, end: str = "\n") -> None:
    if sys.stderr:
        with suppress(OSError):
            print(harmless(text), end=end, file=sys.stderr, flush=True)
