"""The folders in which no turn may start, because Tripod itself is changing their files."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


class Pauses:
    def __init__(self) -> None:
        self._folders: dict[asyncio.Event, Path] = {}

    @contextmanager
    def pause(self, folder: Path) -> Iterator[None]:
        self._folders[ended := asyncio.Event()] = folder
        try:
            yield
        finally:
            del self._folders[ended]
            ended.set()

    def covers(self, project: Path) -> bool:
        return self._over(project) is not None

    async def wait(self, project: Path) -> None:
        while ended := self._over(project):
            await ended.wait()

    def _over(self, project: Path) -> asyncio.Event | None:
        return next((ended for ended, folder in self._folders.items() if overlap(folder, project)), None)
