"""Every project's snapshots, and the turns that are changing each project now."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from tripod.app.conversation.pauses import overlap
from tripod.app.safety.work_period import WorkPeriod
from tripod.app.workspace.checkpoints.pruning import prune
from tripod.app.workspace.checkpoints.snapshots import Snapshots

_FIRST_PRUNING_SECONDS = 120
_PRUNING_SECONDS = 6 * 3600
_PROJECTS_REMEMBERED = 8


async def _never(project: Path) -> list[tuple[float, float]]:
    return []


class SnapshotRegistry:
    def __init__(self, home: Path, enabled: bool) -> None:
        self.enabled = enabled
        self._home = home
        self._projects: dict[Path, Snapshots] = {}
        self._periods: dict[WorkPeriod, Path] = {}
        self._pruning = asyncio.Lock()
        # Held by an undo or a Keep, so that Tripod can wait for it before it stops.
        self.writing = asyncio.Lock()
        self.folder_locks: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)
        # When something ran in the user's terminals near a project.
        self.terminal_times: Callable[[Path], Awaitable[list[tuple[float, float]]]] = _never

    def of(self, project: Path) -> Snapshots:
        known = project in self._projects
        self._projects[project] = self._projects.pop(project) if known else Snapshots(self._home, project)
        # Each holds its project's list of files.
        for old in set(list(self._projects)[:-_PROJECTS_REMEMBERED]) - set(self._periods.values()):
            del self._projects[old]
        return self._projects[project]

    def join(self, project: Path, period: WorkPeriod) -> None:
        for other, its_project in self._periods.items():
            if overlap(project, its_project) and other.owner != period.owner:
                other.alongside.append(period)
                period.alongside.append(other)
        self._periods[period] = project

    def leave(self, period: WorkPeriod) -> None:
        self._periods.pop(period, None)
        period.alongside.clear()

    async def until_usable(self) -> None:
        """After `join`, which keeps the next pruning away."""
        async with self._pruning:
            pass

    @asynccontextmanager
    async def during(self, project: Path) -> AsyncIterator[Snapshots]:
        self.join(project, period := WorkPeriod())
        try:
            await self.until_usable()
            yield self.of(project)
        finally:
            self.leave(period)

    async def keep_pruning(self) -> None:
        await asyncio.sleep(_FIRST_PRUNING_SECONDS)
        while True:
            for folder in await asyncio.to_thread(lambda: list(self._home.glob("checkpoints/*"))):
                await self._prune(folder)
            await asyncio.sleep(_PRUNING_SECONDS)

    def close(self) -> None:
        for snapshots in self._projects.values():
            snapshots.abandoned = True

    async def _prune(self, folder: Path) -> None:
        if all(self.of(project).folder != folder for project in self._periods.values()):
            async with self._pruning:
                await asyncio.to_thread(prune, folder)
                self._projects = {path: one for path, one in self._projects.items() if one.folder != folder}
