"""Runs the project's check when an agent comes to rest with changes, and between rounds."""

import asyncio
import secrets
import time
from contextlib import suppress

from tripod.app.branches.checkout import BRANCH, NoRepository, checkout_of
from tripod.app.branches.commands import ProjectCommands, Untrusted
from tripod.app.branches.git import printable
from tripod.app.branches.ignored import all_ignored, edited_ignored
from tripod.app.branches.record import BranchRecord, CheckResult, Setup
from tripod.app.branches.records import Records
from tripod.app.branches.watching import Watcher, fingerprint
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import Observer
from tripod.app.conversation.model.entries import Message, Notice
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.events import Place
from tripod.app.settings.project import NAME
from tripod.app.settings.settings import Settings
from tripod.app.store.schema import StoreError
from tripod.legs.tools import ToolCall

MOST_FIX_ATTEMPTS = 5
ID_PREFIX = "check-"
_FIX = "The project's check failed; its output is above. Fix the cause, and do not weaken the check."
_ONLY_LOOKING = ("read", "search", "think", "fetch")


class Checker(Observer):
    def __init__(
        self,
        conversation: Conversation,
        records: Records,
        commands: ProjectCommands,
        watcher: Watcher,
        settings: Settings,
    ) -> None:
        self._conversation = conversation
        self._records = records
        self._commands = commands
        self._watcher = watcher
        self._settings = settings
        self._task: asyncio.Task[None] | None = None
        self._has_acted = self._awaits_trust = False
        self._attempts = 0
        # The files as they were at the last check in the user's own checkout.
        self._checked = ""

    @property
    def is_running(self) -> bool:
        return self._task is not None and not self._task.done()

    def message_posted(self, message: Message) -> None:
        self._attempts = message.fix[0] if message.fix else 0

    def turn_began(self, number: int) -> None:
        # Its result would be about files that are changing.
        self.cancel()

    def tool_changed(self, id: str, call: ToolCall) -> None:
        self._has_acted |= call.kind not in _ONLY_LOOKING

    def turn_ended(self, outcome: str, end: Place) -> None:
        conversation = self._conversation
        if outcome != "end_turn" or conversation.leg.is_remote or conversation.summary.parent:
            return
        held = conversation.status.held
        is_round_next = bool(held and held[0].message.round)
        if conversation.has_work and not is_round_next:
            return
        if self._has_acted or self._records.of(conversation) or conversation.summary.comparison:
            task = self._start(asked=False)
            if is_round_next:
                conversation.delay_messages(task)

    def stop_pressed(self) -> None:
        self.cancel()

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()

    async def stop(self) -> None:
        if task := self._task:
            task.cancel()
            await asyncio.wait([task])

    async def run_now(self) -> None:
        if self._conversation.is_in_turn:
            raise Refusal("The check runs by itself when this turn ends.")
        if (record := self._records.of(self._conversation)) and record.merging:
            raise Refusal("The branch is being merged. Run the check when that has ended.")
        if not await self._command():
            raise Refusal(f"{NAME} has no check command.")
        if not self.is_running:
            self._start(asked=True)

    def _start(self, *, asked: bool) -> asyncio.Task[None]:
        self.cancel()
        self._task = self._conversation.spawn(self._check(self._task, asked))
        return self._task

    async def _command(self) -> str:
        fallback = self._settings.check if self._conversation.summary.comparison else ""
        return await self._commands.command(self._conversation, "check") or fallback

    async def _check(self, earlier: asyncio.Task[None] | None, asked: bool) -> None:
        if earlier:
            await asyncio.wait([earlier])
        with suppress(StoreError, Refusal):
            try:
                command = await self._command()
            except Untrusted:
                await self._record(CheckResult("untrusted"))
                if not self._awaits_trust:
                    self._awaits_trust = True
                    self._conversation.spawn(self._check_once_trusted())
                return
            if command and (asked or self._conversation.summary.comparison or await self._has_news()):
                await self._run(command)

    async def _check_once_trusted(self) -> None:
        await self._commands.wait_for_answer(self._conversation)
        with suppress(StoreError, Refusal):
            await self._command()
            await self._record(None)
            # What the setup makes comes first, and a turn ends with a check of its own.
            record = self._records.of(self._conversation)
            if not (self._conversation.is_in_turn or (record and record.setup is not Setup.DONE)):
                self._start(asked=False)
        self._awaits_trust = False

    async def _has_news(self) -> bool:
        if record := self._records.of(self._conversation):
            record = await self._watcher.refresh(record)
            is_current = record.check_outcome in ("passed", "failed")
            if record.check_outcome == "failed" and self._attempts:
                self._give_up("the agent changed nothing")
            return not is_current and bool(record.git.files or record.check)
        return await self._fingerprint() != self._checked or not self._checked

    async def _fingerprint(self) -> str:
        if record := self._records.of(self._conversation):
            return (await self._watcher.refresh(record)).git.fingerprint
        with suppress(NoRepository):
            checkout = await checkout_of(self._records, self._conversation, reading=True)
            async with checkout.changes(BRANCH) as changes:
                return await fingerprint(changes)
        return ""

    async def _run(self, command: str) -> None:
        conversation, record = self._conversation, self._records.of(self._conversation)
        before = await self._fingerprint()
        others = await asyncio.to_thread(_not_generated, record) if record else set()
        self._has_acted, result = False, CheckResult("stopped")
        try:
            await self._record(CheckResult("running"))
            call = await self._commands.run(conversation, "check", command)
            if call.exit_code is not None:
                result = CheckResult("failed" if call.exit_code else "passed", before)
                self._checked = before
        finally:
            await self._record(result)
        if record:
            made = set(map(printable, await asyncio.to_thread(all_ignored, record))) - others
            await self._records.update(record, generated=tuple(sorted(made)), checked=time.time())
            await self._watcher.refresh(record)
        if result.outcome == "failed":
            await self._hand_back()

    async def _record(self, result: CheckResult | None) -> None:
        if record := self._records.of(self._conversation):
            await self._records.update(record, check=result)

    async def _hand_back(self) -> None:
        conversation, most = self._conversation, self._conversation.status.fix_attempts
        conversation.mark_unread()
        # A message that is waiting takes the output along.
        if not most or conversation.has_work:
            return
        if self._attempts >= most:
            self._give_up(f"it still fails after {most} {'attempts' if most > 1 else 'attempt'}")
            return
        self._task = None
        await conversation.send(secrets.token_hex(8), Message(_FIX, fix=(self._attempts + 1, most)))

    def _give_up(self, why: str) -> None:
        self._conversation.notify(Notice(f"The check no longer goes back to the agent: {why}.", "warning"))


def _not_generated(record: BranchRecord) -> set[str]:
    """The ignored files that no check made, or that were edited after it. Blocks."""
    return set(map(printable, all_ignored(record))) - set(record.generated) | set(edited_ignored(record))
