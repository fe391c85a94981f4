"""The installs that the user has started from the page."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tripod.app.roster.atomic import Progress
from tripod.app.roster.installs import InstallError

_INTERRUPTED = "Tripod stopped during the install, so it did not finish. Nothing half-made is used."
_CANCELLED = "The install was cancelled."

Install = Callable[[Progress], Awaitable[None]]


@dataclass(frozen=True)
class InstallState:
    # The latest line while it runs, and then why it did not finish.
    progress: str = ""
    problem: str = ""


class Installs:
    def __init__(self, folder: Path, changed: Callable[[], None]) -> None:
        # Has an empty file for each install that is under way, for the next start to find.
        self._folder = folder
        self._changed = changed
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._states = {file.name: InstallState(problem=_INTERRUPTED) for file in folder.glob("*")}

    def state_of(self, key: str) -> InstallState:
        """Any thread may call it."""
        return self._states.get(key, InstallState())

    def start(self, key: str, install: Install) -> None:
        if key not in self._tasks:
            self._set(key, InstallState(progress="Starting the install…"))
            self._tasks[key] = task = asyncio.create_task(self._run(key, install))
            task.add_done_callback(lambda _: self._tasks.pop(key))

    async def cancel(self, key: str) -> None:
        if (task := self._tasks.get(key)) and not task.cancelling():
            task.cancel()
            await asyncio.wait([task])
            if task.cancelled():
                await self._end(key, _CANCELLED)

    async def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _run(self, key: str, install: Install) -> None:
        problem = ""
        try:
            await asyncio.to_thread(self._mark, key)
            await install(lambda line: self._set(key, InstallState(progress=line)))
        except InstallError as error:
            problem = str(error)
        # Anything that escaped would leave it installing for ever.
        except Exception as error:
            problem = f"The install failed: {error!r}"
        await self._end(key, problem)

    def _mark(self, key: str) -> None:
        self._folder.mkdir(exist_ok=True)
        (self._folder / key).touch()

    async def _end(self, key: str, problem: str) -> None:
        with suppress(OSError):
            await asyncio.to_thread((self._folder / key).unlink)
        self._set(key, InstallState(problem=problem))

    def _set(self, key: str, state: InstallState) -> None:
        self._states[key] = state
        self._changed()
