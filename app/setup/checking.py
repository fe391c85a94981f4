"""Runs doctor's checks for the page, a few at a time, and keeps what they found."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from tripod.app.doctor.check import Check
from tripod.app.roster.atomic import Progress

_AT_ONCE = 2
_KEPT_SECONDS = 600

Examine = Callable[[Progress], Awaitable[list[Check]]]


@dataclass(frozen=True)
class CheckState:
    # What was examined. Checks of anything else are out of date.
    subject: object = None
    checks: tuple[Check, ...] = ()
    # Empty unless they are running.
    progress: str = ""
    began: float = field(default_factory=time.time)

    @property
    def is_due(self) -> bool:
        """A login can expire, or be made in a terminal."""
        return self.subject is None or time.time() - self.began > _KEPT_SECONDS


class Checks:
    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._states: dict[str, CheckState] = {}
        self._latest: dict[str, asyncio.Task[None]] = {}
        self._turn = asyncio.Semaphore(_AT_ONCE)

    def state_of(self, key: str, subject: object) -> CheckState:
        """Any thread may call it."""
        state = self._states.get(key)
        return state if state and state.subject == subject else CheckState()

    def start(self, key: str, subject: object, examine: Examine) -> None:
        """One that is running ends first, since what it finds may be out of date."""
        if earlier := self._latest.get(key):
            _cancel_once(earlier)
        self._set(key, CheckState(subject, progress="Waiting to be checked…"))
        self._latest[key] = asyncio.create_task(self._run(key, subject, examine, earlier))

    def forget(self, key: str) -> None:
        if key in self._latest and self._latest[key].done():
            self._states.pop(key, None)
            self._changed()

    async def close(self) -> None:
        for task in self._latest.values():
            _cancel_once(task)
        await asyncio.gather(*self._latest.values(), return_exceptions=True)

    async def _run(
        self, key: str, subject: object, examine: Examine, earlier: asyncio.Task[None] | None
    ) -> None:
        if earlier:
            await asyncio.wait([earlier])
        async with self._turn:
            checks = await examine(lambda line: self._set(key, replace(self._states[key], progress=line)))
        self._set(key, CheckState(subject, tuple(checks)))

    def _set(self, key: str, state: CheckState) -> None:
        self._states[key] = state
        self._changed()


def _cancel_once(task: asyncio.Task[None]) -> None:
    """A second cancellation would cut short the ending of its processes."""
    if not task.cancelling():
        task.cancel()
