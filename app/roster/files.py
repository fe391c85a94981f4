"""Questions about files, to which any error is a no."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path


def is_file(path: Path) -> bool:
    try:
        return stat.S_ISREG(path.stat().st_mode)
    except (OSError, ValueError):
        return False


def is_executable(path: Path) -> bool:
    return is_file(path) and os.access(path, os.X_OK)


def first_executable(paths: Iterable[Path]) -> Path | None:
    return next(filter(is_executable, paths), None)


def interpreter_line(program: Path) -> bytes:
    """The `#!` line of a script; empty for anything else."""
    try:
        with program.open("rb") as file:
            line = file.readline(256)
    except OSError:
        return b""
    return line if line.startswith(b"#!") else b""


def bytes_under(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            try:
                total += Path(parent, name).lstat().st_size
            except OSError:
                continue
    return total
