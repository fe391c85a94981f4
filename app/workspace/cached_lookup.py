"""What was last seen of each project, so that many keystrokes and many tabs share one look."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Generic, TypeVar

from tripod.app.workspace.fuzzy import Searchable
from tripod.app.workspace.git import Branch, read_branch
from tripod.app.workspace.listing import list_paths

Seen = TypeVar("Seen")
_PROJECTS_KEPT = 6


@dataclass
class CachedLookup(Generic[Seen]):
    _look: Callable[[], Seen]
    _looking: asyncio.Lock = field(default_factory=asyncio.Lock)
    # When the last look began, and what it saw.
    _last: tuple[float, Seen] | None = None

    async def fresh(self) -> Seen:
        """From a look that began after this call."""
        return await self._since(time.monotonic())

    async def latest(self) -> Seen:
        return self._last[1] if self._last else await self._since(float("-inf"))

    async def _since(self, moment: float) -> Seen:
        async with self._looking:
            if not self._last or self._last[0] < moment:
                self._last = (time.monotonic(), await asyncio.to_thread(self._look))
            return self._last[1]


@lru_cache(maxsize=_PROJECTS_KEPT)
def paths_of(project: Path) -> CachedLookup[Searchable]:
    return CachedLookup(lambda: Searchable(list_paths(project)))


@lru_cache(maxsize=_PROJECTS_KEPT)
def branch_of(project: Path) -> CachedLookup[Branch | None]:
    return CachedLookup(lambda: read_branch(project))
