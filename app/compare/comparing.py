"""Starts conversations in worktrees, keeps one's work, and clears the rest away."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tripod.app.compare.checking import Checker
from tripod.app.conversation import notices
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.conversations import Conversations
from tripod.app.conversation.dialogue import MID_TURN, State
from tripod.app.conversation.entries import Notice
from tripod.app.conversation.refusal import Refusal, require_local
from tripod.app.conversation.status import Approvals
from tripod.app.history.carrying import Carrier
from tripod.app.safety.checkpointer import Checkpointer
from tripod.app.safety.safety import Safety
from tripod.app.safety.shift import Shift
from tripod.app.safety.undoing import Scope, Undoing
from tripod.app.store.store import Store
from tripod.app.workspace.checkpoints.versions import CheckpointError, FileChange
from tripod.app.workspace.worktrees import Worktree, create_worktree
from tripod.legs.leg import Leg

MOST_CONTENDERS = 6


@dataclass(frozen=True)
class Entrant:
    leg: Leg
    # By option, such as the model.
    chosen: dict[str, str] = field(default_factory=dict)
    approvals: Approvals | None = None


def is_busy(conversation: Conversation) -> bool:
    dialogue = conversation.dialogue
    is_checking = dialogue.status.shell_running or dialogue.watchers.find(Checker).is_due
    return (
        is_checking or dialogue.state in MID_TURN or (dialogue.state is State.STARTING and dialogue.has_work)
    )


def has_worktree(conversation: Conversation) -> bool:
    worktree = conversation.dialogue.status.worktree
    return worktree is not None and not worktree.removed


def worktree_of(conversation: Conversation) -> Worktree:
    if not (worktree := conversation.dialogue.status.worktree) or worktree.removed:
        raise Refusal("That conversation has no worktree now.")
    return worktree


@dataclass
class Comparing:
    home: Path
    check: str
    store: Store
    conversations: Conversations
    safety: Safety
    # One git at a time in each worktree's snapshots, and one decision at a time about any.
    _looking: defaultdict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
    _deciding: asyncio.Lock = field(default_factory=asyncio.Lock)

    def outfit(self, conversation: Conversation) -> None:
        conversation.dialogue.watchers.append(
            Checker(conversation, self.check, self.changes, self.store.bell)
        )

    async def begin(self, project: Path, entrants: Sequence[Entrant]) -> list[Conversation]:
        if not 0 < len(entrants) <= MOST_CONTENDERS:
            raise Refusal(f"Choose from 1 to {MOST_CONTENDERS} agents or models.")
        for entrant in entrants:
            require_local(entrant.leg, "working in a worktree")
        worktrees: list[Worktree] = []
        try:
            for _ in entrants:
                worktrees.append(await asyncio.to_thread(create_worktree, self.home, project))
        except CheckpointError as error:
            await asyncio.gather(*(asyncio.to_thread(worktree.remove) for worktree in worktrees))
            raise Refusal(f"No worktree could be made. {error}.") from None
        comparison, begun = secrets.token_hex(6), []
        for entrant, worktree in zip(entrants, worktrees, strict=True):
            begun.append(conversation := self.conversations.draft(entrant.leg, worktree.project))
            dialogue, status = conversation.dialogue, conversation.dialogue.status
            dialogue.summary = replace(dialogue.summary, comparison=comparison, used=True)
            status.worktree, status.home, status.chosen = worktree, worktree.origin, entrant.chosen
            status.approvals = entrant.approvals or self.safety.rules.default_for(str(project))
            await conversation.wake()
        return begun

    async def contenders(self, comparison: str) -> list[Conversation]:
        return await self._where("comparison = ? AND NOT deleted ORDER BY rowid", comparison)

    async def changes(self, conversation: Conversation) -> tuple[list[FileChange], list[str]]:
        """Those that can be kept, and the files that cannot. Raises CheckpointError."""
        worktree = worktree_of(conversation)
        edited: list[str] = []
        for dweller in await self._dwellers(conversation):
            record = await Undoing(dweller, self.store, self.safety.vault).changes(Scope())
            edited += (*(change.path for change in record.files), *record.uncovered)
        async with self._looking[conversation.id]:
            return await asyncio.to_thread(worktree.changes, edited)

    async def keep(self, chosen: Conversation) -> Conversation:
        """Gives the conversation that carries on in the project, and that can undo this."""
        async with self._deciding:
            worktree = worktree_of(chosen)
            if await self._is_in_use(chosen):
                raise Refusal("An agent is still working in that worktree. Stop it, or wait for it to end.")
            project, vault = Path(worktree.origin), self.safety.vault
            if not await asyncio.to_thread(project.is_dir):
                raise Refusal(f"The project folder {project} no longer exists.")
            async with vault.during(project, Shift()) as snapshots:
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
                carrier = Carrier(self.store, self.conversations)
                heir = await carrier.move(chosen, project)
                told = "The user applied your work to the project, where you now are. These files changed"
                deed = f"You kept {chosen.dialogue.leg.name}'s work"
                await Undoing(heir, self.store, vault).apply(steps, deed, told, all_or_none=True)
            heir.dialogue.mark(used=True)
            chosen.dialogue.status.worktree = replace(worktree, kept=True)
            if (plan := chosen.dialogue.status.plan) and plan.open_steps:
                heir.dialogue.activity.plan(plan.steps, is_tripods=plan.is_tripods)
            await self._clear_away(chosen, heir, changes)
            return await carrier.announce(chosen, heir, "Kept, and carried on in")

    async def discard(self, conversation: Conversation, *, agreed: bool) -> None:
        async with self._deciding:
            if not (agreed or await self._is_spare(conversation, [])):
                raise Refusal("It has work that is not in the project. Look at it again.")
            await self._remove(conversation)

    async def _clear_away(self, chosen: Conversation, heir: Conversation, kept: list[FileChange]) -> None:
        comparison, left = chosen.dialogue.summary.comparison, 0
        for other in await self.contenders(comparison):
            if await self._is_spare(other, kept if other is chosen else []):
                await self._remove(other)
            left += has_worktree(other)
        if left:
            text = (
                f"{left} {'worktrees have' if left > 1 else 'worktree has'} work that is not in the project."
            )
            heir.dialogue.transcript.notify(
                Notice(text, link=comparison, link_text="Look, or discard", link_to="compare")
            )
        await heir.save()

    async def _dwellers(self, owner: Conversation) -> list[Conversation]:
        """Its forks and children work in the same folder."""
        return await self._where("project = ? AND NOT deleted", owner.dialogue.summary.project)

    async def _where(self, condition: str, value: str) -> list[Conversation]:
        found = await self.store.read(lambda snapshot: snapshot.summaries(condition, value))
        return list(filter(None, [await self.conversations.get(summary.id) for summary in found]))

    async def _is_in_use(self, owner: Conversation) -> bool:
        return any(map(is_busy, await self._dwellers(owner)))

    async def _is_spare(self, conversation: Conversation, kept: list[FileChange]) -> bool:
        try:
            return not await self._is_in_use(conversation) and await self.changes(conversation) == (kept, [])
        except (CheckpointError, Refusal):
            return False

    async def _remove(self, conversation: Conversation) -> None:
        status = conversation.dialogue.status
        if not (worktree := status.worktree) or worktree.removed:
            return
        dwellers = await self._dwellers(conversation)
        for dweller in dwellers:
            await dweller.end_everything("Its worktree was removed first.", notices.STOPPED)
            await dweller.agent_gone()
            await dweller.dialogue.watchers.find(Checkpointer).settled()
        async with self._looking.pop(conversation.id, asyncio.Lock()):
            status.worktree = replace(worktree, removed=True)
            await asyncio.to_thread(worktree.remove)
        for dweller in dwellers:
            dweller.dialogue.mark(read=True)
            await dweller.file_away(archived=True)
