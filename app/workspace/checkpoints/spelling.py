"""File systems that ignore case or Unicode normalisation, as macOS's does, find one file by several names."""

import os
import unicodedata
from collections import Counter
from collections.abc import Collection
from functools import cache
from pathlib import Path, PurePosixPath


def folded(path: str) -> str:
    return unicodedata.normalize("NFD", path).casefold()


def colliding(paths: Collection[str]) -> set[str]:
    """Those that such a file system could take for another of them."""
    counts = Counter(map(folded, paths))
    return {path for path in paths if counts[folded(path)] > 1} if len(counts) < len(paths) else set()


def misspelled(project: Path, paths: Collection[str]) -> set[str]:
    """Those that no folder lists in just that spelling, although a lookup may find them."""

    @cache
    def names_in(folder: Path) -> set[str]:
        try:
            return set(os.listdir(folder))  # noqa: PTH208 (names are wanted)
        except OSError:
            return set()

    def is_listed(path: PurePosixPath) -> bool:
        return all(part.name in names_in(project / part.parent) for part in (path, *path.parents[:-1]))

    return {path for path in paths if not is_listed(PurePosixPath(path))}
