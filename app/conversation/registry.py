"""The conversations that have been acted on since Tripod started. Reading one needs only the store."""

import asyncio
import secrets
import time
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.core.state_machine import ConversationState
from tripod.app.conversation.core.transcript import Transcript
from tripod.app.conversation.hooks import Hook
from tripod.app.conversation.model.entries import Notice
from tripod.app.conversation.model.states import State, is_blank
from tripod.app.conversation.model.status import SandboxStatus, Status
from tripod.app.conversation.pauses import overlap
from tripod.app.conversation.runtime.recovery import recover
from tripod.app.conversation.services import AgentServices
from tripod.app.settings.approvals import Approvals
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import Changes, Summary
from tripod.app.store.store import Store
from tripod.legs.known import KNOWN
from tripod.legs.leg import Leg
from tripod.legs.plain import plain_leg


class Conversations:
    def __init__(self, store: Store, services: AgentServices) -> None:
        # Set once the capabilities, which need this object, have been made.
        self.hooks_for: Callable[[Conversation], Iterable[Hook]] = lambda conversation: ()
        self._store = store
        self._services = services
        self._open: dict[str, Conversation] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def recover(self) -> None:
        def settle(db: ReadTransaction) -> dict[str, Changes]:
            rows = filter(None, (db.conversation(summary.id) for summary in db.unsettled()))
            return {
                row.summary.id: recover(db, row, time.time(), self.leg_for(row.summary).history)
                for row in rows
            }

        for id, changes in (await self._store.read(settle)).items():
            await self._store.commit(id, changes)
        await asyncio.to_thread(self._services.launcher.sweep)

    def draft(
        self,
        leg: Leg,
        project: Path,
        status: Status | None = None,
        *,
        parent: str = "",
        comparison: str = "",
        id: str = "",
    ) -> Conversation:
        """A new conversation that is not stored until something is done with it."""
        summary = Summary(
            id=id or secrets.token_hex(6),
            project=str(project),
            leg=leg.id,
            agent_name=leg.name,
            mark=leg.mark,
            title="",
            state=State.ASLEEP,
            unread=False,
            used=bool(comparison),
            parent=parent,
            comparison=comparison,
            home=status.home if status else "",
            active=int(time.time() * 1000),
        )
        return self._keep(ConversationState(leg, summary, status or Status(), Transcript(time.time)))

    def derive(
        self,
        source: Conversation,
        leg: Leg,
        relation: str,
        *,
        project: Path | None = None,
        home: str = "",
        title: str = "",
        approvals: Approvals | None = None,
        as_child: bool = False,
        continues_before: int = 0,
    ) -> Conversation:
        """A draft that opens with `relation` and a link to its source, and inherits what is not given.

        With `continues_before`, it carries on the source's transcript from that position, with its options.
        """
        was, title = source.summary, title or source.summary.title
        status = Status(
            title=title,
            named=bool(title),
            approvals=approvals or source.status.approvals,
            sandbox=SandboxStatus(also_asks=source.status.sandbox.also_asks),
            home=home if project else source.status.home,
        )
        if continues_before:
            status.ancestor = (source.id, continues_before)
            status.chosen = source.status.chosen if leg.id == source.leg.id else {}
        derived = self.draft(leg, project or source.project, status, parent=source.id if as_child else "")
        self._services.launcher.share_environment(source.id, derived.id)
        derived.notify(Notice(relation, link=source.id, link_text=f"{was.title} ({was.agent_name})"))
        return derived

    async def none_starting(self, leg: Leg) -> None:
        """Lets the agent that the user is waiting for go first."""
        for conversation in list(self._open.values()):
            if conversation.leg.id == leg.id:
                await conversation.started()

    async def get(self, id: str) -> Conversation | None:
        if id in self._open:
            return self._open[id]
        machine = await self._store.read(lambda db: self._load(db, id))
        return self._open.get(id) or (self._keep(machine) if machine else None)

    def opened(self) -> list[Conversation]:
        return list(self._open.values())

    def blank(self) -> list[Conversation]:
        """The new chats that have no message yet."""
        return [one for one in self._open.values() if is_blank(one.summary) and not one.summary.deleted]

    def in_folder(self, folder: Path) -> list[Conversation]:
        """The open conversations whose project is this folder, inside it or around it."""
        return [one for one in self._open.values() if overlap(one.project, folder)]

    def of_project(self, project: str) -> list[Conversation]:
        """The open conversations in it, and in its worktrees."""
        return [one for one in self._open.values() if one.home_project == project]

    @contextmanager
    def pause_turns(self, folder: Path) -> Iterator[None]:
        """Messages and `!commands` in the folder wait until this ends. What already runs is not stopped."""
        try:
            with self._services.pauses.pause(folder):
                yield
        finally:
            for conversation in self.in_folder(folder):
                conversation.deliver_waiting()

    def leg_for(self, summary: Summary) -> Leg:
        """An agent that has left config.toml still has its conversations read."""
        legs = (candidate.leg for candidate in self._services.roster.candidates)
        found = next((leg for leg in (*legs, *KNOWN) if leg.id == summary.leg), None)
        return found or plain_leg(summary.leg, summary.agent_name, [summary.leg], {})

    async def close(self) -> None:
        await asyncio.gather(*(conversation.shut_down() for conversation in self._open.values()))
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _load(self, db: ReadTransaction, id: str) -> ConversationState | None:
        if not (row := db.conversation(id)):
            return None
        turn = db.last_turn(id)
        transcript = Transcript(time.time, db.last_position(id), turn.number if turn else 0)
        summary = replace(row.summary, branch="", worktree="")
        machine = ConversationState(self.leg_for(summary), summary, Status.from_json(row.details), transcript)
        # These are what the store holds already.
        machine.drain_changes()
        return machine

    def _keep(self, machine: ConversationState) -> Conversation:
        conversation = Conversation(machine, self._store, self._services, self._spawn)
        self._open[conversation.id] = conversation
        conversation.add_hooks(self.hooks_for(conversation))
        return conversation

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task
