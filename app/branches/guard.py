"""Finds the sandbox that applies to a folder's git."""

from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

from tripod.app.sandbox.starter import Starter


class SandboxGuard:
    """For one piece of work, since it remembers what it found."""

    def __init__(self, find: Callable[[], Awaitable[Starter | None]]) -> None:
        self._find = find
        self._found: list[Starter | None] = []
        self._variables: dict[tuple[Path, str], Mapping[str, str]] = {}

    async def variables(self, folder: Path, environment: Mapping[str, str]) -> Mapping[str, str]:
        if not (sandbox := await self._sandbox()):
            return {}
        # They are numbered after the settings that the environment has already.
        if (key := (folder, environment.get("GIT_CONFIG_COUNT", ""))) not in self._variables:
            self._variables[key] = await sandbox.variables(folder, environment)
        return self._variables[key]

    async def prefix(self) -> tuple[str, ...]:
        return await sandbox.prefix() if (sandbox := await self._sandbox()) else ()

    async def _sandbox(self) -> Starter | None:
        self._found = self._found or [await self._find()]
        return self._found[0]
