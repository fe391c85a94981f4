"""Sees to it that a conversation's worktree is there and set up before its agent works in it."""

import asyncio
from contextlib import suppress

from tripod.app.agent.launch import LaunchError
from tripod.app.branches.creating import Creator
from tripod.app.branches.record import BranchRecord, Setup, Stage
from tripod.app.branches.records import Records
from tripod.app.branches.setup import SetupRunner
from tripod.app.branches.watching import Watcher
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import ContextProvider, LaunchHook, Observer
from tripod.app.conversation.model.entries import Message, Notice
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.events import Place
from tripod.app.conversation.model.states import State
from tripod.app.store.schema import StoreError
from tripod.legs.leg import Launch
from tripod.legs.tools import ToolCall


class WorktreeHook(ContextProvider, LaunchHook, Observer):
    def __init__(
        self,
        conversation: Conversation,
        records: Records,
        creator: Creator,
        setup: SetupRunner,
        watcher: Watcher,
    ) -> None:
        self._conversation = conversation
        self._records = records
        self._creator = creator
        self._setup = setup
        self._watcher = watcher

    async def before_message(self) -> None:
        await self.reopen()

    async def before_launch(self, launch: Launch) -> Launch:
        if record := self._records.of(self._conversation):
            try:
                await self.reopen()
            except Refusal as reason:
                raise LaunchError(str(reason)) from None
            # An agent starts the project's hooks and servers, which may need what setup installs.
            await self._setup.wait(record)
        return launch

    def message_posted(self, message: Message) -> None:
        if not (record := self._records.of(self._conversation)):
            return
        if record.setup is Setup.FAILED and not self._setup.is_running(record):
            self._conversation.spawn(self._setup.skip(record))
        elif record.setup is not Setup.DONE or self._setup.is_running(record):
            self._setup.begin(self._conversation, record)

    def stop_pressed(self) -> None:
        if (record := self._records.of(self._conversation)) and self._setup.is_running(record):
            self._conversation.spawn(self._setup.stop(record))

    def turn_ended(self, outcome: str, end: Place) -> None:
        self.refresh_soon()

    def command_ended(self, message_id: str, call: ToolCall) -> None:
        self.refresh_soon()

    def refresh_soon(self) -> None:
        if record := self._records.of(self._conversation):
            self._conversation.spawn(self._refresh(record))

    async def reopen(self) -> None:
        """Work in an archived conversation takes it out of the archive, or its worktree would go again."""
        conversation = self._conversation
        if not (record := self._records.of(conversation)) or record.compared:
            return
        if conversation.summary.archived:
            await conversation.update_marks(archived=False)
        # Once begun, it has to be finished, even if Stop is pressed.
        await asyncio.shield(self._bring_back(record))

    async def _bring_back(self, record: BranchRecord) -> None:
        async with self._records.lock(f"presence {record.holder}"):
            record = await self._records.update(record, removal_asked=False)
            if record.stage is Stage.READY and (record.root / ".git").exists():
                return
            # A process stays in a folder that has been deleted, even once another has taken its name.
            for conversation in await self._records.conversations_in(record):
                if conversation.state is State.IDLE:
                    conversation.sleep()
            lost = " It had been deleted, with anything that was not committed." * (
                record.stage is Stage.READY
            )
            record = await self._creator.restore(record)
        self._conversation.notify(Notice(f"The worktree of {record.name} is back.{lost}"))
        if lost:
            self._conversation.add_context(
                "This folder was deleted and checked out again. Uncommitted work is gone."
            )
        self._setup.begin(self._conversation, record)
        self.refresh_soon()

    async def _refresh(self, record: BranchRecord) -> None:
        with suppress(StoreError):
            await self._watcher.refresh(record)
