"""Which changes the user means, and putting those files back."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.changes import Changed
from tripod.app.conversation.model.context_change import ContextChange
from tripod.app.conversation.model.entries import Message, read_body
from tripod.app.conversation.model.errors import Refusal
from tripod.app.safety.checkpointer import Checkpointers
from tripod.app.safety.snapshot_registry import SnapshotRegistry
from tripod.app.safety.stored_turns import with_origins
from tripod.app.safety.transactions import Transactions
from tripod.app.store import queries
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import EntryRow
from tripod.app.store.schema import StoreError
from tripod.app.store.store import Store
from tripod.app.workspace.checkpoints.restoring import RestoreStep, combined, plan_undo


@dataclass(frozen=True)
class Scope:
    """One entry of changes, or all since a message, or else the whole conversation; perhaps for one file.

    A `rewind` entry stands for the turns that it took back.
    """

    entry: int = 0
    since: int = 0
    path: str = ""

    def rows(self, db: ReadTransaction, conversation: str) -> list[EntryRow]:
        if not (start := db.entry(conversation, self.entry or self.since)) and (self.entry or self.since):
            raise Refusal("There is no such entry.")
        if start and self.entry and start.kind == "rewind":
            turns = {
                row.turn
                for row in queries.entries_after(db, conversation, 0, "user")
                if isinstance(message := read_body(row), Message) and message.abandoned_at == start.position
            }
            return [row for row in queries.entries_after(db, conversation, 0, "changes") if row.turn in turns]
        if start and self.entry:
            return [start]
        return queries.entries_after(db, conversation, start.position if start else 0, "changes")

    def as_one(self, bodies: Sequence[Changed]) -> Changed:
        files = combined(file for body in bodies for file in body.files)
        own = {file.path for file in files}
        others = combined(file for body in bodies for file in body.others if file.path not in own)
        if self.path:
            return Changed(
                tuple(file for file in files if file.path == self.path),
                others=tuple(file for file in others if file.path == self.path),
            )
        return Changed(
            tuple(files),
            tuple(sorted({path for body in bodies for path in body.uncovered})),
            next((body.problem for body in bodies if body.problem), ""),
            bodies[0].deed if self.entry and bodies else "",
            tuple(others),
        )


@dataclass(frozen=True)
class Undo:
    conversation: Conversation
    store: Store
    checkpointers: Checkpointers

    @property
    def snapshot_registry(self) -> SnapshotRegistry:
        return self.checkpointers.snapshot_registry

    async def changes(self, scope: Scope) -> Changed:
        id, leg = self.conversation.id, self.conversation.leg
        await self.checkpointers.of(self.conversation).settled()
        await self.conversation.save()
        versions = self.snapshot_registry.of(self.conversation.project).versions

        def read(db: ReadTransaction) -> Changed:
            rows = scope.rows(db, id)
            return scope.as_one([with_origins(db, id, row, leg, versions) for row in rows])

        return await self.store.read(read)

    async def plan(self, changed: Changed) -> list[RestoreStep]:
        versions = self.snapshot_registry.of(self.conversation.project).versions
        return await asyncio.to_thread(plan_undo, versions, (*changed.files, *changed.others))

    async def undo(self, scope: Scope, listed: Mapping[str, str], transactions: Transactions) -> None:
        """`listed` has each chosen file's version as it was when the user was shown the plan."""
        async with transactions.alone_in(self.conversation.project) as snapshots:
            changed = await self.changes(scope)
            steps = [step for step in await self.plan(changed) if step.path in listed and not step.obstacle]
            if stale := listed.keys() - {step.path for step in steps if step.now == listed[step.path]}:
                raise Refusal(
                    f"{min(stale)} has changed since it was listed, so nothing was undone. Look again."
                )
            if not steps:
                raise Refusal("No file is chosen.")
            action = (
                "You undid that"
                if changed.deed
                else "You went back to a message"
                if scope.since
                else "You undid changes"
            )
            files = await transactions.prepare(snapshots, steps)
            await transactions.apply(self.conversation, Changed(files, deed=action))
            # The files are undone all the same.
            with suppress(StoreError):
                await self._update_rewinds()

    async def _update_rewinds(self) -> None:
        """Each offers to undo its turns' files only while there is something to undo."""
        id = self.conversation.id
        for row in await self.store.read(lambda db: queries.entries_after(db, id, 0, "rewind")):
            if isinstance(body := read_body(row), ContextChange) and body.left_status:
                changed = bool(await self.plan(await self.changes(Scope(row.id))))
                if changed != body.changed_files:
                    await self.conversation.set_rewind_files(row.id, changed=changed)
