"""Which changes the user means, and putting those files back."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.dialogue import MID_TURN
from tripod.app.conversation.entries import Changed, Notice, read_body
from tripod.app.conversation.refusal import Refusal
from tripod.app.safety.checkpointer import Checkpointer
from tripod.app.safety.shift import Act, Shift
from tripod.app.safety.vault import Vault
from tripod.app.store.snapshot import Snapshot
from tripod.app.store.store import Store
from tripod.app.workspace.checkpoints.pruning import keep
from tripod.app.workspace.checkpoints.restoring import Step, carry_out, combined, plan_undo
from tripod.app.workspace.checkpoints.snapshots import Snapshots
from tripod.app.workspace.checkpoints.texts import counted
from tripod.app.workspace.checkpoints.versions import CheckpointError, FileChange

_MOST_NAMED = 100


@dataclass(frozen=True)
class Scope:
    """One entry of changes, or all since a message, or else the whole conversation; perhaps for one file."""

    entry: int = 0
    since: int = 0
    path: str = ""

    def changes(self, snapshot: Snapshot, conversation: str) -> Changed:
        if not (start := snapshot.entry(conversation, self.entry or self.since)) and (
            self.entry or self.since
        ):
            raise Refusal("There is no such entry.")
        where = "kind = 'changes' AND position > ? ORDER BY position"
        rows = (
            [start]
            if start and self.entry
            else snapshot.entries(conversation, where, start.position if start else 0)
        )
        bodies = [body for body in map(read_body, rows) if isinstance(body, Changed)]
        files = combined(file for body in bodies for file in body.files if self.path in ("", file.path))
        if self.path:
            return Changed(tuple(files))
        return Changed(
            tuple(files),
            tuple(sorted({path for body in bodies for path in body.uncovered})),
            next((body.problem for body in bodies if body.problem), ""),
            bodies[0].deed if self.entry and bodies else "",
        )


@dataclass(frozen=True)
class Undoing:
    conversation: Conversation
    store: Store
    vault: Vault

    async def changes(self, scope: Scope) -> Changed:
        await self.conversation.dialogue.watchers.find(Checkpointer).settled()
        await self.conversation.save()
        return await self.store.read(lambda snapshot: scope.changes(snapshot, self.conversation.id))

    async def plan(self, changed: Changed) -> list[Step]:
        return await asyncio.to_thread(plan_undo, self.vault.of(self._project).versions, changed.files)

    async def undo(self, scope: Scope, listed: Mapping[str, str]) -> None:
        """`listed` has each chosen file's version as it was when the user was shown the plan."""
        self._refuse_mid_turn()
        changed = await self.changes(scope)
        steps = [step for step in await self.plan(changed) if step.path in listed and not step.obstacle]
        if stale := listed.keys() - {step.path for step in steps if step.now == listed[step.path]}:
            raise Refusal(f"{min(stale)} has changed since it was listed, so nothing was undone. Look again.")
        if not steps:
            raise Refusal("No file is chosen.")
        self._refuse_mid_turn()
        deed = (
            "You undid that"
            if changed.deed
            else "You went back to a message"
            if scope.since
            else "You undid changes"
        )
        await self.apply(steps, deed, "The user undid changes to these files")

    async def apply(self, steps: list[Step], deed: str, told: str, *, all_or_none: bool = False) -> None:
        """Writes the files, as an entry that can itself be undone."""
        shift = Shift(acts={"undo": Act(0, {step.path for step in steps})})
        async with self.vault.during(self._project, shift) as snapshots:
            try:
                done, failures = await asyncio.to_thread(_write, snapshots, steps, all_or_none)
            except (CheckpointError, OSError) as error:
                raise Refusal(f"Nothing was changed. {error}.") from None
        dialogue = self.conversation.dialogue
        if done:
            dialogue.transcript.add("changes", Changed(tuple(done), deed=deed))
            dialogue.status.news += (f"{told}, so read them again before you rely on them:\n{_listed(done)}",)
        if failures:
            dialogue.transcript.notify(
                Notice("Some files could not be written.", "warning", output="\n".join(failures))
            )
        await self.conversation.save()

    @property
    def _project(self) -> Path:
        return Path(self.conversation.dialogue.summary.project)

    def _refuse_mid_turn(self) -> None:
        if self.conversation.dialogue.state in MID_TURN:
            raise Refusal("Stop the turn before you undo, or wait for it to end.")


def _write(snapshots: Snapshots, steps: list[Step], all_or_none: bool) -> tuple[list[FileChange], list[str]]:
    keep(snapshots.folder, (FileChange(step.path, step.now, step.wanted) for step in steps))
    done, failures = carry_out(snapshots.versions, steps)
    if failures and all_or_none:
        carry_out(snapshots.versions, plan_undo(snapshots.versions, done))
        raise CheckpointError(failures[0])
    return [counted(snapshots.versions, change) for change in done], failures


def _listed(changes: list[FileChange]) -> str:
    lines = [
        f"- {change.path} ({'rewritten' if change.new else 'deleted'})" for change in changes[:_MOST_NAMED]
    ]
    return "\n".join(lines + [f"- and {len(changes) - _MOST_NAMED} more"] * (len(changes) > _MOST_NAMED))
