"""Undo and Keep write a project's files all or not at all, and are on record before the first write."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.changes import Changed
from tripod.app.conversation.model.entries import Notice, read_body
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.events import Place
from tripod.app.conversation.registry import Conversations
from tripod.app.safety.checkpointer import Checkpointers
from tripod.app.safety.snapshot_registry import SnapshotRegistry
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import EntryRow
from tripod.app.store.schema import StoreError
from tripod.app.store.store import Store
from tripod.app.workspace.checkpoints.pruning import keep
from tripod.app.workspace.checkpoints.restoring import RestoreStep, prepare, write_all
from tripod.app.workspace.checkpoints.snapshots import Snapshots
from tripod.app.workspace.checkpoints.texts import counted
from tripod.app.workspace.checkpoints.versions import CheckpointError, FileChange

_MOST_NAMED = 100


class RolledBack(Refusal):
    """No file is changed."""


@dataclass(frozen=True)
class Transactions:
    store: Store
    conversations: Conversations
    checkpointers: Checkpointers

    @property
    def snapshot_registry(self) -> SnapshotRegistry:
        return self.checkpointers.snapshot_registry

    @asynccontextmanager
    async def alone_in(self, project: Path, *, interruptible: bool = False) -> AsyncIterator[Snapshots]:
        """Refuses beside a turn in the folder, and keeps new ones waiting.

        Unless the work is `interruptible`, other folders' writes and Tripod's shutdown wait for it too.
        """
        registry = self.snapshot_registry
        async with registry.folder_locks[project], nullcontext() if interruptible else registry.writing:
            with self.conversations.pause_turns(project):
                neighbours = self.conversations.in_folder(project)
                for one in neighbours:
                    if one.is_in_turn and not one.leg.is_remote:
                        raise Refusal(
                            f"{one.leg.name} is working in this folder, on “{one.status.title}”."
                            " Stop that turn, or wait for it to end."
                        )
                # A turn that has just ended must not take these writes for its own.
                await asyncio.gather(*(self.checkpointers.of(one).settled() for one in neighbours))
                async with self.snapshot_registry.during(project) as snapshots:
                    yield snapshots

    async def prepare(self, snapshots: Snapshots, steps: Sequence[RestoreStep]) -> tuple[FileChange, ...]:
        def saved() -> tuple[FileChange, ...]:
            keep(snapshots.folder, changes := prepare(snapshots.versions, steps))
            return tuple(counted(snapshots.versions, change) for change in changes)

        try:
            return await asyncio.to_thread(saved)
        except (CheckpointError, OSError) as error:
            raise Refusal(f"Nothing was changed. {getattr(error, 'strerror', error)}.") from None

    async def apply(self, conversation: Conversation, changed: Changed) -> None:
        """Within `alone_in`. The entry can itself be undone."""
        conversation.set_changes(place := conversation.reserve_changes(), changed, open=True)
        try:
            await conversation.save()
        except StoreError:
            conversation.set_changes(place, changed, removed=True)
            raise
        failure, is_unchanged = await self._write(conversation, place, changed)
        # The files are as the entry says, and the writer goes on trying.
        with suppress(StoreError):
            await conversation.save()
        if failure and is_unchanged:
            raise RolledBack(f"Nothing was changed. {failure}.")
        if failure:
            raise Refusal(f"It failed, and some files could not be put back. {failure}.")

    async def recover(self) -> list[tuple[Conversation, Changed]]:
        """Finishes or rolls back what a crash cut short, and gives what was finished."""
        finished = []
        for id, row in await self.store.read(_unfinished):
            if not (conversation := await self.conversations.get(id)):
                continue
            changed = cast(Changed, read_body(row))
            # A drive may not be mounted yet. The entry stays open for the next start.
            if not await asyncio.to_thread(conversation.project.is_dir):
                continue
            async with self.alone_in(conversation.project):
                failure, is_unchanged = await self._write(conversation, Place(row.id, row.turn), changed)
            what = "Keep" if changed.kept_from else "Undo"
            if not failure:
                notice = Notice(f"{what} was cut short when Tripod stopped, and has now been finished.")
                finished.append((conversation, changed))
            else:
                outcome = "has been rolled back" if is_unchanged else "could only partly be rolled back"
                text = f"{what} was cut short when Tripod stopped, and {outcome}."
                notice = Notice(text, "warning", hint=f"{failure}.")
            conversation.notify(notice)
            conversation.mark_unread()
            await conversation.save()
        return finished

    async def _write(self, conversation: Conversation, place: Place, changed: Changed) -> tuple[str, bool]:
        """Closes the entry with the changes that remain. Gives why it failed, and whether none remains."""
        versions = self.snapshot_registry.of(conversation.project).versions
        standing, failure = await asyncio.to_thread(write_all, versions, changed.files)
        action = "Left changed by a failure" if failure else changed.deed
        conversation.set_changes(
            place, replace(changed, files=tuple(standing), deed=action), removed=not standing
        )
        if standing:
            told = (
                "The user applied your work to the project, where you now are. These files changed"
                if changed.kept_from
                else "The user undid changes to these files"
            )
            conversation.add_context(
                f"{told}, so read them again before you rely on them:\n{_listed(standing)}"
            )
        return failure, not standing


def _unfinished(db: ReadTransaction) -> list[tuple[str, EntryRow]]:
    rows = ((summary.id, row) for summary in db.unsettled() for row in db.open_entries(summary.id))
    return [(id, row) for id, row in rows if row.kind == "changes"]


def _listed(changes: list[FileChange]) -> str:
    lines = [
        f"- {change.path} ({'rewritten' if change.new else 'deleted'})" for change in changes[:_MOST_NAMED]
    ]
    return "\n".join(lines + [f"- and {len(changes) - _MOST_NAMED} more"] * (len(changes) > _MOST_NAMED))
