"""What was last seen of each project, so that many keystrokes and many tabs share one look."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Generic, TypeVar

from tripod.app.workspace.file_index import FileIndex, Indexer
from tripod.app.workspace.fuzzy import Searchable
from tripod.app.workspace.git import Branch, read_branch
from tripod.app.workspace.listing import list_paths
from tripod.app.workspace.marks import Marks, read_marks

Seen = TypeVar("Seen")
_PROJECTS_KEPT = 6
_RECENT_LOOKS = 4


@dataclass
class CachedLookup(Generic[Seen]):
    _look: Callable[[], Seen]
    _looking: asyncio.Lock = field(default_factory=asyncio.Lock)
    # When the last look began, and what it saw.
    _last: tuple[float, Seen] | None = None
    _seconds_taken: float = 0

    async def fresh(self) -> Seen:
        """From a look that began after this call."""
        return await self._since(time.monotonic())

    async def recent(self) -> Seen:
        """As good as fresh where looking is quick. Where it is slow, a few looks' time old at most."""
        return await self._since(time.monotonic() - _RECENT_LOOKS * self._seconds_taken)

    async def latest(self) -> Seen:
        return self._last[1] if self._last else await self._since(float("-inf"))

    async def _since(self, moment: float) -> Seen:
        async with self._looking:
            if not self._last or self._last[0] < moment:
                self._last = (time.monotonic(), await asyncio.to_thread(self._look))
                self._seconds_taken = time.monotonic() - self._last[0]
            return self._last[1]


@lru_cache(maxsize=_PROJECTS_KEPT)
def paths_of(project: Path) -> CachedLookup[Searchable]:
    return CachedLookup(lambda: Searchable(list_paths(project)))


@lru_cache(maxsize=_PROJECTS_KEPT)
def branch_of(project: Path) -> CachedLookup[Branch | None]:
    return CachedLookup(lambda: read_branch(project))


@lru_cache(maxsize=_PROJECTS_KEPT)
def files_of(project: Path) -> CachedLookup[FileIndex]:
    return CachedLookup(Indexer(project).look)


@lru_cache(maxsize=_PROJECTS_KEPT)
def marks_of(project: Path) -> CachedLookup[Marks]:
    return CachedLookup(lambda: read_marks(project))
