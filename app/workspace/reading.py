"""Reads a text file, and only from inside the project. Blocks."""

import codecs
import os
import stat
from pathlib import Path

_LARGEST_MB = 5
_NO_SURPRISES = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


class Unreadable(Exception):
    """The message says why, to the user."""


class Missing(Unreadable):
    pass


def locate(project: Path, path: str) -> Path:
    """Where the path leads once every link is followed."""
    try:
        file = Path(os.path.realpath(project / Path(path).expanduser()))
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


def read_lines(project: Path, file: Path) -> list[str]:
    raw = read_bytes(project, file)
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = raw.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    if "\0" in text:
        raise Unreadable("This is a binary file, so there is no text to show.")
    if not text:
        raise Unreadable("This file is empty.")
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")


def _read(project: Path, file: Path) -> bytes:
    descriptor = os.open(project, _NO_SURPRISES)
    try:
        # Step by step, in case a folder on the way has become a link since it was located.
        for name in file.relative_to(project).parts:
            descriptor, parent = os.open(name, _NO_SURPRISES, dir_fd=descriptor), descriptor
            os.close(parent)
        facts = os.fstat(descriptor)
        if not stat.S_ISREG(facts.st_mode):
            kind = "a folder" if stat.S_ISDIR(facts.st_mode) else "a pipe or a device"
            raise Unreadable(f"This is {kind}, not a file.")
        if (megabytes := facts.st_size / 2**20) > _LARGEST_MB:
            raise Unreadable(
                f"This file is too large to show: {megabytes:,.1f} MB, and the limit is {_LARGEST_MB} MB."
            )
        with os.fdopen(descriptor, "rb", closefd=False) as opened:
            return opened.read(_LARGEST_MB * 2**20)
    finally:
        os.close(descriptor)
