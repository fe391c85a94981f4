"""Reads files and folders, and only from inside the project. Blocks."""

import codecs
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_LARGEST_MB = 5
_NO_SURPRISES = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


class Unreadable(Exception):
    """The message says why, to the user."""


class Missing(Unreadable):
    pass


class NotText(Unreadable):
    pass


def locate(project: Path, path: str) -> Path:
    """Where the path leads once every link is followed."""
    try:
        # A name in the project may begin with a tilde too.
        is_own = os.path.lexists(project / path.partition("/")[0])
        file = Path(os.path.realpath(project / (path if is_own else Path(path).expanduser())))
    except (OSError, RuntimeError, ValueError):
        raise Unreadable("That is not a path.") from None
    if not file.is_relative_to(project):
        raise Unreadable("This file is outside the project, so Tripod does not read it.")
    return file


def read_bytes(project: Path, file: Path) -> bytes:
    try:
        return _read(project, file)
    except (FileNotFoundError, NotADirectoryError):
        raise Missing("There is no such file in the project. It may have been moved or deleted.") from None
    except OSError as error:
        raise Unreadable(f"This file cannot be read: {error.strerror}.") from None


def read_text(project: Path, file: Path) -> str:
    raw = read_bytes(project, file)
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = raw.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    if "\0" in text:
        raise NotText("This is a binary file, so there is no text to show.")
    return text.replace("\r\n", "\n")


def read_lines(project: Path, file: Path) -> list[str]:
    if not (text := read_text(project, file)):
        raise Unreadable("This file is empty.")
    return text.removesuffix("\n").split("\n")


@contextmanager
def opened(project: Path, file: Path) -> Iterator[int]:
    """The descriptor of a file or folder that has been located."""
    descriptor = os.open(project, _NO_SURPRISES)
    try:
        # Step by step, in case a folder on the way has become a link since it was located.
        for name in file.relative_to(project).parts:
            descriptor, parent = os.open(name, _NO_SURPRISES, dir_fd=descriptor), descriptor
            os.close(parent)
        yield descriptor
    finally:
        os.close(descriptor)


def _read(project: Path, file: Path) -> bytes:
    with opened(project, file) as descriptor:
        facts = os.fstat(descriptor)
        if not stat.S_ISREG(facts.st_mode):
            kind = "a folder" if stat.S_ISDIR(facts.st_mode) else "a pipe or a device"
            raise NotText(f"This is {kind}, not a file.")
        if (megabytes := facts.st_size / 2**20) > _LARGEST_MB:
            raise Unreadable(
                f"This file is too large to show: {megabytes:,.1f} MB, and the limit is {_LARGEST_MB} MB."
            )
        return os.read(descriptor, facts.st_size)
