"""Moves a conversation that began in the user's checkout to a branch, with the changes that it made."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tripod.app.branches import refs
from tripod.app.branches.changes import digest
from tripod.app.branches.checkout import Checkout
from tripod.app.branches.creating import BranchRequest, Creator
from tripod.app.branches.git import CommandError, Git
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.changes import Changed
from tripod.app.conversation.model.errors import Refusal
from tripod.app.history.handover import Handover
from tripod.app.safety.transactions import Transactions
from tripod.app.safety.undo import Scope, Undo
from tripod.app.settings.approvals import Approvals
from tripod.app.workspace.checkpoints.restoring import RestoreStep, prepare, write_all
from tripod.app.workspace.checkpoints.span import CHANGED_EARLY
from tripod.app.workspace.checkpoints.versions import LINK, CheckpointError, Origin, Versions
from tripod.app.workspace.git import uncommitted


@dataclass(frozen=True)
class MovePlan:
    # The uncommitted files that only this conversation changed, and those that hold other work too.
    own: list[RestoreStep]
    mixed: list[RestoreStep]
    # The user's other uncommitted files, which stay where they are.
    others: list[str]

    @property
    def digest(self) -> str:
        return digest(*(part for step in (*self.own, *self.mixed) for part in (step.path, step.now)))


async def plan_move(undo: Undo, checkout: Checkout) -> MovePlan:
    conversation, git = undo.conversation, checkout.git.at(undo.conversation.project)
    if conversation.status.home:
        raise Refusal("This conversation already works in a worktree.")
    changed = await undo.changes(Scope())
    dirty = await asyncio.to_thread(uncommitted, conversation.project)
    versions = undo.snapshot_registry.of(conversation.project).versions
    steps = [one for one in await undo.plan(Changed(changed.files)) if one.path in dirty and not one.obstacle]
    own = [
        step
        for step in steps
        if step.origin in (Origin.OWN, Origin.COMMAND)
        # The last commit settles what the file held before.
        and step.warning in ("", CHANGED_EARLY)
        and await _was_committed(git, versions, step)
    ]
    return MovePlan(
        own, [step for step in steps if step not in own], sorted(dirty - {step.path for step in steps})
    )


@dataclass(frozen=True)
class Mover:
    creator: Creator
    transactions: Transactions

    async def move(
        self, undo: Undo, checkout: Checkout, name: str, shown: str, *, copy: bool
    ) -> Conversation:
        """With `copy`, the user's checkout stays as it is. Gives the conversation that carries on."""
        source, transactions = undo.conversation, self.transactions
        request = BranchRequest(
            "new", name, prompt=source.summary.title, sandboxed=source.status.approvals is Approvals.SANDBOXED
        )
        record = await self.creator.create(source.project, request, source.id)
        handover = Handover(transactions.store, transactions.conversations)
        try:
            async with transactions.alone_in(source.project) as snapshots:
                if (plan := await plan_move(undo, checkout)).digest != shown:
                    raise Refusal(
                        "Its files have changed since they were listed, so nothing was moved. Look again."
                    )
                if plan.mixed and not copy:
                    names = refs.some_of([step.path for step in plan.mixed])
                    raise Refusal(f"Moving would touch your own uncommitted work in {names}. Copy instead.")
                await asyncio.to_thread(_copy, snapshots.versions, record.folder, (*plan.own, *plan.mixed))
                successor = await handover.move(source, record.folder, record.origin)
                successor.mark(used=True)
                # On record before the files leave the checkout, so a crash finds them in one place or both.
                await handover.announce(
                    source, successor, f"Moved to the branch {record.name}, and carried on in"
                )
                await successor.save()
                if plan.own and not copy:
                    files = await transactions.prepare(snapshots, plan.own)
                    await transactions.apply(source, Changed(files, deed=f"You moved these to {record.name}"))
        except Refusal:
            await self.creator.take_back_if_unused(record)
            raise
        return successor


async def _was_committed(git: Git, versions: Versions, step: RestoreStep) -> bool:
    """Whether the file was as in the last commit before the conversation changed it."""
    reading = "blob" if step.wanted.startswith(LINK) else "--filters"
    try:
        committed = await git.output("cat-file", reading, f"HEAD:./{step.path}")
    except CommandError:
        return not step.wanted
    return bool(step.wanted) and committed == await asyncio.to_thread(versions.content, step.wanted)


def _copy(versions: Versions, folder: Path, steps: Sequence[RestoreStep]) -> None:
    there = Versions(folder, versions.objects)
    try:
        writes = [
            RestoreStep(one.path, there.current(one.path), versions.current(one.path, save=True))
            for one in steps
        ]
        _, failure = write_all(there, prepare(there, writes))
    except CheckpointError as error:
        failure = str(error)
    if failure:
        raise Refusal(f"Nothing was moved. {failure}.")
