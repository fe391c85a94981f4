"""Undo and Keep write a project's files all or not at all, and are on record before the first write."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.core.transcript import Entry
from tripod.app.conversation.model.changes import Changed
from tripod.app.conversation.model.entries import Notice
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.registry import Conversations
from tripod.app.safety.checkpointer import Checkpointer
from tripod.app.safety.vault import Vault
from tripod.app.store.rows import EntryRow
from tripod.app.store.schema import StoreError
from tripod.app.store.snapshot import Snapshot
from tripod.app.store.store import Store
from tripod.app.workspace.checkpoints.pruning import keep
from tripod.app.workspace.checkpoints.restoring import Step, prepare, write_all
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
    vault: Vault

    @asynccontextmanager
    async def alone_in(self, project: Path) -> AsyncIterator[Snapshots]:
        """Refuses beside a turn in the folder, and keeps new ones waiting."""
        async with self.vault.writing:
            with self.conversations.pause_turns(project):
                neighbours = self.conversations.in_folder(project)
                for dialogue in (one.dialogue for one in neighbours if not one.dialogue.leg.is_remote):
                    if dialogue.turns and dialogue.turns.busy:
                        raise Refusal(
                            f"{dialogue.leg.name} is working in this folder, on “{dialogue.status.title}”."
                            " Stop that turn, or wait for it to end."
                        )
                # A turn that has just ended must not take these writes for its own.
                await asyncio.gather(
                    *(one.dialogue.watchers.find(Checkpointer).settled() for one in neighbours)
                )
                async with self.vault.during(project) as snapshots:
                    yield snapshots

    async def prepare(self, snapshots: Snapshots, steps: Sequence[Step]) -> tuple[FileChange, ...]:
        def saved() -> tuple[FileChange, ...]:
            keep(snapshots.folder, changes := prepare(snapshots.versions, steps))
            return tuple(counted(snapshots.versions, change) for change in changes)

        try:
            return await asyncio.to_thread(saved)
        except (CheckpointError, OSError) as error:
            raise Refusal(f"Nothing was changed. {getattr(error, 'strerror', error)}.") from None

    async def apply(self, conversation: Conversation, changed: Changed) -> None:
        """Within `alone_in`. The entry can itself be undone."""
        entry = conversation.dialogue.transcript.add("changes", changed, open=True)
        try:
            await conversation.save()
        except StoreError:
            entry.removed = True
            conversation.dialogue.transcript.close(entry)
            raise
        failure = await self._write(conversation, entry)
        # The files are as the entry says, and the saver goes on trying.
        with suppress(StoreError):
            await conversation.save()
        if failure and entry.removed:
            raise RolledBack(f"Nothing was changed. {failure}.")
        if failure:
            raise Refusal(f"It failed, and some files could not be put back. {failure}.")

    async def recover(self) -> list[tuple[Conversation, Changed]]:
        """Finishes or rolls back what a crash cut short, and gives what was finished."""
        finished = []
        for id, row in await self.store.read(_unfinished):
            if not (conversation := await self.conversations.get(id)):
                continue
            entry = cast(Entry[Changed], Entry.from_row(row))
            # A drive may not be mounted yet. The entry stays open for the next start.
            if not await asyncio.to_thread((project := Path(conversation.dialogue.summary.project)).is_dir):
                continue
            async with self.alone_in(project):
                failure = await self._write(conversation, entry)
            what = "Keep" if entry.body.kept_from else "Undo"
            if not failure:
                notice = Notice(f"{what} was cut short when Tripod stopped, and has now been finished.")
                finished.append((conversation, entry.body))
            else:
                outcome = "has been rolled back" if entry.removed else "could only partly be rolled back"
                text = f"{what} was cut short when Tripod stopped, and {outcome}."
                notice = Notice(text, "warning", hint=f"{failure}.")
            conversation.dialogue.transcript.notify(notice)
            conversation.dialogue.summary = replace(conversation.dialogue.summary, unread=True)
            await conversation.save()
        return finished

    async def _write(self, conversation: Conversation, entry: Entry[Changed]) -> str:
        """Closes the entry with the changes that stand, and gives the reason if it failed."""
        dialogue, changed = conversation.dialogue, entry.body
        versions = self.vault.of(Path(dialogue.summary.project)).versions
        standing, failure = await asyncio.to_thread(write_all, versions, changed.files)
        entry.removed = not standing
        deed = "Left changed by a failure" if failure else changed.deed
        dialogue.transcript.change(entry, replace(changed, files=tuple(standing), deed=deed), open=False)
        if standing:
            told = (
                "The user applied your work to the project, where you now are. These files changed"
                if changed.kept_from
                else "The user undid changes to these files"
            )
            dialogue.status.news += (
                f"{told}, so read them again before you rely on them:\n{_listed(standing)}",
            )
        return failure


def _unfinished(snapshot: Snapshot) -> list[tuple[str, EntryRow]]:
    rows = (
        (summary.id, row) for summary in snapshot.unsettled() for row in snapshot.open_entries(summary.id)
    )
    return [(id, row) for id, row in rows if row.kind == "changes"]


def _listed(changes: list[FileChange]) -> str:
    lines = [
        f"- {change.path} ({'rewritten' if change.new else 'deleted'})" for change in changes[:_MOST_NAMED]
    ]
    return "\n".join(lines + [f"- and {len(changes) - _MOST_NAMED} more"] * (len(changes) > _MOST_NAMED))
