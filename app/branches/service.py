"""Puts the parts of this folder together, and settles what a crash left."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from tripod.app.agent.launch import Launcher
from tripod.app.branches.checking import Checker
from tripod.app.branches.checkout import Checkout, checkout_of
from tripod.app.branches.commands import ProjectCommands
from tripod.app.branches.creating import Creator
from tripod.app.branches.hook import WorktreeHook
from tripod.app.branches.merging import Merger
from tripod.app.branches.moving import Mover
from tripod.app.branches.record import BranchRecord, CheckResult, Setup, Stage
from tripod.app.branches.records import Records
from tripod.app.branches.removal import Remover
from tripod.app.branches.setup import SetupRunner
from tripod.app.branches.watching import Watcher
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.entries import Notice
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.status import Status
from tripod.app.conversation.registry import Conversations
from tripod.app.safety.transactions import Transactions
from tripod.app.sandbox.sandboxes import Sandboxes
from tripod.app.settings.settings import Settings
from tripod.app.store.schema import StoreError
from tripod.app.terminal.terminals import Terminals
from tripod.app.trust.service import TrustService
from tripod.legs.leg import Leg

Result = TypeVar("Result")
_log = logging.getLogger(__name__)


class Branches:
    def __init__(
        self,
        home: Path,
        settings: Settings,
        transactions: Transactions,
        launcher: Launcher,
        trust: TrustService,
        sandboxes: Sandboxes,
        terminals: Terminals,
    ) -> None:
        store = transactions.store
        self.transactions = transactions
        self._conversations: Conversations = transactions.conversations
        self.records = records = Records(store, self._conversations, launcher, sandboxes)
        self.watcher = watcher = Watcher(records)
        self.creator = creator = Creator(home, records, trust)
        self.commands = commands = ProjectCommands(records, trust, store.notifier, terminals)
        self.setup = setup = SetupRunner(records, commands, store.notifier)
        self.remover = Remover(store, records, commands, watcher, terminals, home / "running")
        self.merger = Merger(records, transactions)
        self.mover = Mover(creator, transactions)
        self.hook_of = cache(lambda one: WorktreeHook(one, records, creator, setup, watcher))
        self.checker_of = cache(lambda one: Checker(one, records, commands, watcher, settings))
        self._tasks: set[asyncio.Task[Any]] = set()

    async def start(self) -> None:
        await self.records.load()
        for record in self.records:
            with suppress(Refusal):
                await self._recover(record)
        for work in (
            self.watcher.keep_watching(),
            self.watcher.keep_asking_forge(),
            self.remover.keep_removing(),
        ):
            self._spawn(work)

    async def close(self) -> None:
        """What is cancelled takes back its own steps."""
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def finish(self, work: Coroutine[Any, Any, Result]) -> Result:
        """It goes on if the page that asked for it goes away."""
        return await asyncio.shield(self._spawn(work))

    def draft(
        self, leg: Leg, record: BranchRecord, status: Status | None = None, id: str = ""
    ) -> Conversation:
        """A new conversation in the worktree."""
        status = replace(status or Status(), home=record.origin)
        return self._conversations.draft(leg, record.folder, status, id=id)

    async def checkout_of(self, conversation: Conversation, *, reading: bool = False) -> Checkout:
        return await checkout_of(self.records, conversation, reading=reading)

    @asynccontextmanager
    async def changing(self, conversation: Conversation) -> AsyncIterator[Checkout]:
        """One change to a checkout at a time, after which its record is brought up to date."""
        record = self.records.of(conversation)
        if (lock := self.records.lock(record.holder if record else f"in {conversation.project}")).locked():
            raise Refusal(
                "Something else is being done to this branch. Wait for it, or end it in the transcript."
            )
        async with lock:
            try:
                yield await self.checkout_of(conversation)
            finally:
                with suppress(StoreError):
                    await conversation.save()
                if record:
                    await self.watcher.refresh(record)

    @asynccontextmanager
    async def alone_in(self, record: BranchRecord) -> AsyncIterator[None]:
        """For git to rewrite the worktree's files. A check that is running would test a mixture."""
        if self.setup.is_running(record):
            raise Refusal("The worktree is still being set up. Wait for that, or skip it.")
        async with self.transactions.alone_in(record.folder, interruptible=True):
            for conversation in self._conversations.in_folder(record.folder):
                await self.checker_of(conversation).stop()
            yield

    async def _recover(self, record: BranchRecord) -> None:
        if record.stage is Stage.CREATING:
            await self.creator.take_back(record)
        elif record.stage is Stage.REMOVING:
            await self.remover.finish(record)
        elif record.merging:
            said = await self.merger.recover(record)
            for conversation in (await self.records.conversations_in(record))[:1]:
                conversation.notify(Notice(said, "warning"))
                conversation.mark_unread()
        await self.records.update(
            record,
            setup=Setup.DUE if record.setup is Setup.RUNNING else record.setup,
            check=CheckResult("stopped") if record.check_outcome == "running" else record.check,
        )

    def _spawn(self, work: Coroutine[Any, Any, Result]) -> asyncio.Task[Result]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if (
            not task.cancelled()
            and (error := task.exception())
            and not isinstance(error, Refusal | StoreError)
        ):
            _log.error("Cannot finish work on a branch", exc_info=error)
