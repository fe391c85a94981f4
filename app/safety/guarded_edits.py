"""Guarded: an edit is decided by whether it can be undone."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tripod.app.safety.checkpointer import Checkpointer
from tripod.app.workspace.checkpoints.versions import CheckpointError
from tripod.app.workspace.edit_policy import EditLimits, Forbidden
from tripod.app.workspace.repository import RepositoryError, caution
from tripod.legs.gate import Intent


@dataclass(frozen=True)
class EditDecision:
    allowed: bool
    reason: str
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class GuardedEdits:
    bounds: EditLimits
    checkpointer: Checkpointer

    async def writes_only_notes(self, intent: Intent) -> bool:
        paths = intent.call.paths
        return bool(paths) and await asyncio.to_thread(
            lambda: all(self.checkpointer.notes.is_note(path, intent.folder) for path in paths)
        )

    async def files_of(self, intent: Intent) -> list[str]:
        """Raises Forbidden."""
        folder = self.bounds.project / Path(intent.folder)
        return await asyncio.to_thread(self.bounds.files_of, intent.call.paths, folder)

    async def cover(self, intent: Intent) -> None:
        """Makes what goes ahead under another setting as undoable as it can."""
        await self.checkpointer.before_acting(intent.id, intent.call)
        with suppress(Forbidden, CheckpointError):
            if self.checkpointer.enabled:
                await self.checkpointer.protect(intent.id, await self.files_of(intent), copy_all=False)

    async def rule_on(self, intent: Intent) -> EditDecision:
        try:
            files = await self.files_of(intent)
        except Forbidden as why:
            return EditDecision(False, str(why))
        failure, notices = await self.checkpointer.before_acting(intent.id, intent.call), []
        try:
            if where := await asyncio.to_thread(caution, self.bounds.project):
                notices.append(f"Guarded let an edit through {where}.")
        except RepositoryError as error:
            failure = failure or str(error)
        try:
            copied = await self.checkpointer.protect(intent.id, files, copy_all=bool(failure))
        except CheckpointError as error:
            return EditDecision(False, f"no copy of {', '.join(files)} could be saved. {error}")
        if failure:
            notices.append(f"{failure}, so Guarded saves a copy of each file before it is edited.")
        return EditDecision(True, "A copy was saved" if copied else "A checkpoint covers it", tuple(notices))
