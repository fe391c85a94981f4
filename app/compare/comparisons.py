"""Starts conversations in worktrees, keeps one's work, and clears the rest away."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from tripod.app.branches import refs
from tripod.app.branches.creating import BranchRequest
from tripod.app.branches.git import printable
from tripod.app.branches.ignored import edited_ignored
from tripod.app.branches.keeping import bring_commits, require_own_commits
from tripod.app.branches.names import name_from
from tripod.app.branches.service import Branches
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model import notices
from tripod.app.conversation.model.changes import Changed
from tripod.app.conversation.model.entries import Notice
from tripod.app.conversation.model.errors import Refusal, require_local
from tripod.app.conversation.model.states import MID_TURN, State
from tripod.app.conversation.model.status import Status
from tripod.app.conversation.registry import Conversations
from tripod.app.history.handover import Handover
from tripod.app.safety.safety import Safety
from tripod.app.safety.transactions import RolledBack
from tripod.app.safety.undo import Scope, Undo
from tripod.app.settings.approvals import Approvals
from tripod.app.store import queries
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import Summary
from tripod.app.store.schema import StoreError
from tripod.app.store.store import Store
from tripod.app.workspace.checkpoints.restoring import RestoreStep
from tripod.app.workspace.checkpoints.versions import CheckpointError, FileChange
from tripod.app.workspace.git import uncommitted
from tripod.app.workspace.worktrees import (
    Worktree,
    can_have_branches,
    copy_folder,
    match_source,
    unsettled_worktrees,
)
from tripod.legs.leg import Leg

MOST_CONTENDERS = 6


@dataclass(frozen=True)
class Contender:
    leg: Leg
    # By option, such as the model.
    chosen: dict[str, str] = field(default_factory=dict)
    approvals: Approvals | None = None


def has_worktree(conversation: Conversation) -> bool:
    worktree = conversation.status.worktree
    return worktree is not None and not worktree.removed


def worktree_of(conversation: Conversation) -> Worktree:
    if not (worktree := conversation.status.worktree) or worktree.removed:
        raise Refusal("That conversation has no worktree now.")
    return worktree


@dataclass
class Comparisons:
    home: Path
    store: Store
    conversations: Conversations
    safety: Safety
    branches: Branches
    # One git at a time in each worktree's snapshots, and one decision at a time about any.
    _looking: defaultdict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
    _deciding: asyncio.Lock = field(default_factory=asyncio.Lock)

    def __post_init__(self) -> None:
        self.branches.commands.around = self._noting_writes

    def is_busy(self, conversation: Conversation) -> bool:
        is_checking = conversation.status.shell_running or self.branches.checker_of(conversation).is_running
        is_starting = conversation.state is State.STARTING and conversation.has_work
        return is_checking or is_starting or conversation.state in MID_TURN

    async def recover(self) -> None:
        """Settles the undo, Keep or worktree that Tripod was in the middle of when it last stopped."""
        for successor, changed in await self.branches.transactions.recover():
            if (chosen := await self.conversations.get(changed.kept_from)) and has_worktree(chosen):
                # The worktree may have changed since the Keep, so it stays until the user removes it.
                await self._conclude(chosen, successor, kept=[])
        for worktree in await asyncio.to_thread(unsettled_worktrees, self.home):
            occupants = await self._find(queries.under_folder, worktree.folder)
            await asyncio.to_thread(
                worktree.mark_settled if any(map(has_worktree, occupants)) else worktree.remove
            )
        for record in self.branches.records:
            if record.compared and not any(
                map(has_worktree, await self._find(queries.in_project, str(record.folder)))
            ):
                await asyncio.to_thread(record.worktree.remove)
                await self.branches.creator.forget(record)

    async def close(self) -> None:
        """Waits for a Keep, a removal or an undo that has begun."""
        async with self._deciding, self.safety.snapshot_registry.writing:
            pass

    async def begin(
        self, project: Path, entrants: Sequence[Contender], prompt: str = ""
    ) -> list[Conversation]:
        if not 0 < len(entrants) <= MOST_CONTENDERS:
            raise Refusal(f"Choose from 1 to {MOST_CONTENDERS} agents or models.")
        for entrant in entrants:
            require_local(entrant.leg, "working in a worktree")
        worktrees: list[Worktree] = []
        default = self.safety.rules.default_for(str(project))
        try:
            for entrant in entrants:
                sandboxed = (entrant.approvals or default) is Approvals.SANDBOXED
                worktrees.append(
                    await self._create(project, f"{name_from(entrant.leg.id)} {prompt}", sandboxed)
                )
        except (CheckpointError, Refusal) as error:
            for worktree in worktrees:
                await self._delete(worktree)
            raise Refusal(f"No worktree could be made. {str(error).removesuffix('.')}.") from None
        comparison, begun = secrets.token_hex(6), []
        for entrant, worktree in zip(entrants, worktrees, strict=True):
            approvals = entrant.approvals or default
            status = Status(
                worktree=worktree, home=worktree.origin, chosen=entrant.chosen, approvals=approvals
            )
            conversation = self.conversations.draft(
                entrant.leg, worktree.project, status, comparison=comparison
            )
            begun.append(conversation)
            if record := self.branches.records.of(conversation):
                self.branches.setup.begin(conversation, record)
            await conversation.wake()
            await asyncio.to_thread(worktree.mark_settled)
        return begun

    async def contenders(self, comparison: str) -> list[Conversation]:
        return await self._find(queries.in_comparison, comparison)

    async def changes(self, conversation: Conversation) -> tuple[list[FileChange], list[str]]:
        """Those that can be kept, and the files that cannot. Raises CheckpointError."""
        worktree = worktree_of(conversation)
        edited: list[str] = []
        for occupant in await self._occupants(conversation):
            record = await Undo(occupant, self.store, self.safety.checkpointers).changes(Scope())
            edited += (*(change.path for change in record.files), *record.uncovered)
        branch = self.branches.records.of(conversation)
        ignored = await asyncio.to_thread(edited_ignored, branch) if branch else None
        async with self._looking[conversation.id]:
            return await asyncio.to_thread(worktree.changes, edited, ignored)

    async def commits(self, conversation: Conversation) -> tuple[int, str]:
        """How many it has made, and why Keep would not bring them."""
        records, worktree = self.branches.records, conversation.status.worktree
        if not (worktree and worktree.start and (worktree.root / ".git").is_file()):
            return 0, ""
        project, own = (
            records.guarded(records.git_in(path, worktree.origin), conversation.project, conversation)
            for path in (Path(worktree.source), worktree.root)
        )
        count = int(await own.ask("rev-list", "--count", f"{worktree.start}..HEAD", "--") or 0)
        record = records.of(conversation)
        try:
            if await refs.commit_of(own, "HEAD") != worktree.start:
                await require_own_commits(project, own, worktree.start, record.brought if record else ())
        except Refusal as reason:
            return count, str(reason)
        return count, ""

    async def keep(self, chosen: Conversation) -> Conversation:
        """Gives the conversation that carries on in the project, and that can undo this."""
        async with self._deciding:
            worktree = worktree_of(chosen)
            if not await asyncio.to_thread(Path(worktree.origin).is_dir):
                raise Refusal(f"The project folder {worktree.origin} no longer exists.")
            successor, changes = await self._apply(chosen, worktree)
            await self._conclude(chosen, successor, changes)
            return successor

    async def discard(self, conversation: Conversation, *, agreed: bool) -> None:
        async with self._deciding:
            if not await self._remove(conversation, unless_more_than=None if agreed else []):
                raise Refusal("It has work that is not in the project. Look at it again.")

    async def _create(self, project: Path, named_for: str, sandboxed: bool) -> Worktree:
        if not await asyncio.to_thread(can_have_branches, project):
            return await asyncio.to_thread(copy_folder, self.home, project)
        request = BranchRequest(
            "new", prompt=named_for, with_uncommitted=True, compared=True, sandboxed=sandboxed
        )
        record = await self.branches.creator.create(project, request)
        git = self.branches.records.git_of(record)
        start = await refs.commit_of(git, "HEAD")
        await self.branches.records.update(
            record, brought=tuple(map(printable, await refs.uncommitted_in(git)))
        )
        try:
            return await asyncio.to_thread(match_source, self.home, replace(record.worktree, start=start))
        except CheckpointError:
            await self.branches.creator.forget(record)
            raise

    async def _delete(self, worktree: Worktree) -> None:
        await asyncio.to_thread(worktree.remove)
        if record := self.branches.records.at(worktree.project):
            await self.branches.creator.forget(record)

    @asynccontextmanager
    async def _noting_writes(self, conversation: Conversation) -> AsyncIterator[None]:
        """What only the project's setup or check wrote is not the agent's work."""
        turn, agents = conversation.turn, await self._changed_files(conversation)
        yield
        after = await self._changed_files(conversation)
        # Once another turn has begun, there is no telling who wrote what.
        if (
            agents is not None
            and after
            and turn == conversation.turn
            and (worktree := conversation.status.worktree)
        ):
            written = {path: version for path, version in after.items() if path not in agents}
            conversation.set_worktree(
                replace(worktree, by_check=tuple((dict(worktree.by_check) | written).items()))
            )
            await conversation.save()

    async def _changed_files(self, conversation: Conversation) -> dict[str, str] | None:
        with suppress(CheckpointError, Refusal):
            return {change.path: change.new for change in (await self.changes(conversation))[0]}
        return None

    async def _bring_commits(self, chosen: Conversation, worktree: Worktree) -> Notice | None:
        if not (worktree.root / ".git").is_file():
            return None
        records = self.branches.records
        project, own = (
            records.guarded(records.git_in(path, worktree.origin), chosen.project, chosen)
            for path in (Path(worktree.source), worktree.root)
        )
        try:
            if obstacle := (await self.commits(chosen))[1]:
                raise Refusal(obstacle)
            count = await bring_commits(project, own, chosen.leg.name)
        except Refusal as reason:
            return Notice("Its files were kept, but not its commits.", "warning", output=str(reason))
        text = f"Its {'commit is' if count == 1 else f'{count} commits are'} now on your branch."
        return Notice(text, hint="Undo puts the files back, and leaves the commits.") if count else None

    async def _apply(self, chosen: Conversation, worktree: Worktree) -> tuple[Conversation, list[FileChange]]:
        project, transactions = Path(worktree.origin), self.branches.transactions
        with self.conversations.pause_turns(worktree.root):
            if await self._is_in_use(chosen):
                raise Refusal("An agent is still working in that worktree. Stop it, or wait for it to end.")
            async with transactions.alone_in(project) as snapshots:
                try:
                    changes, _ = await self.changes(chosen)
                    steps, conflicts = await asyncio.to_thread(
                        worktree.plan_keeping, changes, snapshots.versions
                    )
                except (CheckpointError, OSError) as error:
                    raise Refusal(f"Nothing was applied. {error}.") from None
                if conflicts:
                    raise Refusal(
                        f"Nothing was applied. The project has conflicting changes in {', '.join(conflicts)}."
                        " Undo those, or ask the agent to make the same changes, and keep it again."
                    )
                await _require_untouched(project, changes, steps)
                files = await transactions.prepare(snapshots, steps)
                successor = await Handover(self.store, self.conversations).move(chosen, project)
                successor.mark(used=True)
                action = f"You kept {chosen.leg.name}'s work"
                try:
                    await transactions.apply(successor, Changed(files, deed=action, kept_from=chosen.id))
                except (RolledBack, StoreError):
                    await successor.update_marks(deleted=True)
                    raise
        return successor, changes

    async def _conclude(self, chosen: Conversation, successor: Conversation, kept: list[FileChange]) -> None:
        """Clears away the worktrees that hold nothing more."""
        status, comparison, left = chosen.status, chosen.summary.comparison, 0
        chosen.set_worktree(replace(worktree_of(chosen), kept=True))
        if notice := await self._bring_commits(chosen, worktree_of(chosen)):
            successor.notify(notice)
        if (plan := status.plan) and plan.open_steps:
            successor.set_plan(plan.steps, is_tripods=plan.is_tripods)
        for other in filter(has_worktree, await self.contenders(comparison)):
            with suppress(Refusal):
                await self._remove(other, unless_more_than=kept if other is chosen else [])
            if (worktree := other.status.worktree) and worktree.branch:
                successor.notify(_commits_notice(other, worktree))
            left += has_worktree(other)
        if left:
            text = (
                f"{left} {'worktrees' if left > 1 else 'worktree'} may have work that is not in the project."
            )
            successor.notify(Notice(text, link=comparison, link_text="Look, or discard", link_to="compare"))
        await successor.save()
        await Handover(self.store, self.conversations).announce(chosen, successor, "Kept, and carried on in")

    async def _occupants(self, owner: Conversation) -> list[Conversation]:
        """Its forks and children work in the same folder."""
        return await self._find(queries.in_project, owner.summary.project)

    async def _find(
        self, query: Callable[[ReadTransaction, str], list[Summary]], value: str
    ) -> list[Conversation]:
        found = await self.store.read(lambda db: query(db, value))
        return list(filter(None, [await self.conversations.get(summary.id) for summary in found]))

    async def _is_in_use(self, owner: Conversation) -> bool:
        return any(map(self.is_busy, await self._occupants(owner)))

    async def _is_spare(self, conversation: Conversation, kept: list[FileChange]) -> bool:
        try:
            if await self._is_in_use(conversation) or await self.changes(conversation) != (kept, []):
                return False
            # Asked again, since a message can arrive while the changes are read.
            return not await self._is_in_use(conversation)
        except (CheckpointError, Refusal):
            return False

    async def _remove(self, conversation: Conversation, *, unless_more_than: list[FileChange] | None) -> bool:
        """Says whether it is gone."""
        if not (worktree := conversation.status.worktree) or worktree.removed:
            return True
        occupants = await self._occupants(conversation)
        if unless_more_than is not None and not await self._is_spare(conversation, unless_more_than):
            return False
        for occupant in occupants:
            await occupant.end_everything("Its worktree was removed first.", notices.STOPPED)
            await occupant.agent_gone()
            await self.safety.checkpointers.of(occupant).settled()
        await self.branches.remover.terminals.close_under(conversation.project)
        if record := self.branches.records.of(conversation):
            try:
                await self.branches.remover.tear_down(conversation, record)
            except Refusal as reason:
                conversation.notify(Notice(str(reason), "warning"))
        async with self._looking.pop(conversation.id, asyncio.Lock()):
            try:
                branch = await asyncio.to_thread(worktree.save_commits)
            except CheckpointError as error:
                raise Refusal(f"The worktree was not removed. {error}.") from None
            # Removing it may be how the user frees a full disk.
            with suppress(OSError):
                await asyncio.to_thread(worktree.mark_unsettled)
            conversation.set_worktree(worktree := replace(worktree, removed=True, branch=branch))
            if branch:
                conversation.notify(_commits_notice(conversation, worktree))
            # Saved first, or after a crash the half-deleted files would look like the agent's changes.
            with suppress(StoreError):
                await conversation.save()
            await self._delete(worktree)
        for occupant in occupants:
            occupant.mark(read=True)
            await occupant.update_marks(archived=True)
        return True


async def _require_untouched(
    project: Path, changes: Sequence[FileChange], steps: Sequence[RestoreStep]
) -> None:
    """What was uncommitted when the comparison began was given to the agents. What came later was not."""
    given = {change.path: change.old for change in changes}
    dirty = await asyncio.to_thread(uncommitted, project)
    if touched := [step.path for step in steps if step.path in dirty and step.now != given[step.path]]:
        raise Refusal(
            f"Nothing was applied. It would touch your uncommitted work in {refs.some_of(touched)}."
            " Commit or stash that, and keep it again."
        )


def _commits_notice(owner: Conversation, worktree: Worktree) -> Notice:
    return Notice(f"The commits made in {owner.leg.name}'s worktree are on the branch {worktree.branch}.")
