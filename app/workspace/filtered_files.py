"""Whether a file under a repository's own git filter has changed, without running the filter. Blocks."""

import hashlib
import re
from collections.abc import Container
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

_MOST_READ, _LARGEST_READ = 2000, 2**20
# One file of `git ls-files -z --stage --debug`: its object, its path, and its size when it was staged.
_RECORD = re.compile(r"\d{6} (\w+) 0\t([^\0]+)\0(?:.*\n)*?  size: (\d+)\t")


def unchanged_files(project: Path, listed: str, modified: Container[str]) -> set[str]:
    """Those that have the size that git recorded, and the contents that they had when first seen with it."""
    unchanged = set()
    for number, (id, path, size) in enumerate(_RECORD.findall(listed)):
        if number >= _MOST_READ and path not in modified:
            continue
        with suppress(OSError):
            facts = (file := project / path).lstat()
            if facts.st_size % 2**32 != int(size):
                continue
            digest = _digest(file, facts.st_ctime_ns) if facts.st_size <= _LARGEST_READ else b""
            if _first_seen(project, id).setdefault(path, digest) == digest:
                unchanged.add(path)
    return unchanged


@lru_cache(maxsize=4 * _MOST_READ)
def _digest(file: Path, changed: int) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()


@lru_cache(maxsize=4 * _MOST_READ)
def _first_seen(project: Path, id: str) -> dict[str, bytes]:
    return {}
