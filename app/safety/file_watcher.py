"""Looks at files between a turn's calls, so that a change which a later call covers up is still seen."""

import asyncio
import glob
import math
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from tripod.app.conversation.services import Spawn
from tripod.app.safety.work_period import Observation, Operation, WorkPeriod
from tripod.app.workspace.checkpoints.snapshots import Snapshots
from tripod.app.workspace.checkpoints.span import Span
from tripod.app.workspace.checkpoints.versions import CheckpointError
from tripod.app.workspace.command_writes import Write

_FOLLOWING_SECONDS = 0.1
_LARGEST_HELD, _MOST_HELD = 2**20, 16 * 2**20


class FileWatcher:
    def __init__(self, snapshots: Snapshots, period: WorkPeriod, span: Span, spawn: Spawn) -> None:
        self._snapshots, self._period, self._span, self._spawn = snapshots, period, span, spawn
        # When each file had last changed as it was last read.
        self._read: dict[str, float | None] = {}
        self._held = 0
        self._followed: set[Operation] = set()
        self._wanted_at = 0.0
        self._project_look: asyncio.Task[None] | None = None
        self._looks: set[asyncio.Task[None]] = set()

    def look_at_project(self) -> None:
        """Requests that come during a look share the next one."""
        self._wanted_at = time.time()
        if self._span.before and (not self._project_look or self._project_look.done()):
            self._project_look = self._track(self._spawn(self._keep_looking()))

    def look_at(self, paths: Iterable[str]) -> asyncio.Task[None]:
        return self._track(self._spawn(self._look(lambda: self._inside(paths))))

    def look_at_files_of(self, operation: Operation) -> asyncio.Task[None]:
        def paths() -> Iterable[str]:
            named = (path for write in operation.writes() for path in (write.path, write.destination) if path)
            return self._inside((*operation.edited, *named))

        return self._track(self._spawn(self._look(paths)))

    def follow(self, operation: Operation) -> None:
        """Watches the files that a command writes in one step, for as long as it runs."""
        if operation.call.command and operation not in self._followed:
            self._followed.add(operation)
            self._spawn(self._follow(operation))

    async def settled(self) -> None:
        if self._looks:
            await asyncio.wait(self._looks)

    async def _follow(self, operation: Operation) -> None:
        command, writes = "", []
        while operation.ended == math.inf:
            if command != operation.call.command:
                command = operation.call.command
                writes = list(filter(_is_one_unknown_step, await asyncio.to_thread(operation.writes)))
            if writes:
                await self.look_at(path for write in writes for path in _targets(write))
            await asyncio.sleep(_FOLLOWING_SECONDS)

    def _track(self, task: asyncio.Task[None]) -> asyncio.Task[None]:
        self._looks.add(task)
        task.add_done_callback(self._looks.discard)
        return task

    async def _keep_looking(self) -> None:
        while (wanted_at := self._wanted_at) and (before := self._span.before):
            self._wanted_at = 0
            await self._look(lambda: self._snapshots.differing_from(before), wanted_at)

    async def _look(self, paths: Callable[[], Iterable[str]], wanted_at: float = 0) -> None:
        wanted_at = wanted_at or time.time()

        def look() -> None:
            with suppress(CheckpointError, OSError):
                for path in paths():
                    self._read_if_changed(path, wanted_at)

        await asyncio.to_thread(look)

    def _read_if_changed(self, path: str, wanted_at: float) -> None:
        snapshots = self._snapshots
        changed = snapshots.changed_at(path)
        if self._read.get(path, 0) == changed or (changed and changed < self._period.began):
            return
        with suppress(CheckpointError):
            version, data = snapshots.versions.read(path)
            self._read[path] = changed
            # A deletion has only its folder's time, which a later call can have moved on.
            moment = snapshots.changed_by(path) if version else min(snapshots.changed_by(path), wanted_at)
            fits = len(data) <= min(_LARGEST_HELD, _MOST_HELD - self._held)
            self._held += len(data) if fits else 0
            self._period.observations.append(Observation(path, version, moment, data if fits else None))

    def _inside(self, paths: Iterable[str]) -> list[str]:
        project = self._snapshots.project
        files = (Path(os.path.realpath(project / path)) for path in paths if "\0" not in path)
        return [str(file.relative_to(project)) for file in files if file.is_relative_to(project)]


def _targets(write: Write) -> Iterable[str]:
    is_pattern = write.is_glob and not write.destination
    return glob.iglob(write.path) if is_pattern else [write.destination or write.path]  # noqa: PTH207 (it is absolute)


def _is_one_unknown_step(write: Write) -> bool:
    is_redirect = write.action in ("write", "append")
    return write.action in ("change", "move", "copy") or (
        is_redirect and write.text is None and not write.is_streamed
    )
