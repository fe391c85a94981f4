"""Gets a new worktree ready: ignored files, submodules, and the project's setup. Messages wait for it."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

from tripod.app.branches import refs
from tripod.app.branches.commands import ProjectCommands
from tripod.app.branches.git import LONG_SECONDS, Git, login_hint
from tripod.app.branches.ignored import copy_files, edited_ignored, ignored_to_copy, unmatched
from tripod.app.branches.record import BranchRecord, Setup
from tripod.app.branches.records import Records
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.entries import Notice
from tripod.app.conversation.model.errors import Refusal
from tripod.app.settings.project import NAME
from tripod.app.store.notifier import Notifier
from tripod.app.store.schema import StoreError
from tripod.app.text import two_ends
from tripod.app.trust.inspection import Inspection
from tripod.legs.tools import ToolCall

NOT_SET_UP = "The worktree could not be set up."
_STEPS = ("copy", "checkout", "setup")
_SUBMODULES = "git submodule update --init --recursive"
_WAYS_ON = "Run the setup again, or send the message again to go on without it."


class SetupRunner:
    def __init__(self, records: Records, commands: ProjectCommands, notifier: Notifier) -> None:
        self._records = records
        self._commands = commands
        self._notifier = notifier
        # By each record's holder.
        self._running: dict[str, asyncio.Task[None]] = {}
        self._awaiting_trust: set[str] = set()

    def is_running(self, record: BranchRecord) -> bool:
        return record.holder in self._running

    def begin(self, conversation: Conversation, record: BranchRecord) -> None:
        """Or joins the one that is running."""
        if record.holder not in self._running:
            task = self._running[record.holder] = conversation.spawn(self._run(conversation, record))
            task.add_done_callback(lambda _: self._running.pop(record.holder))
        conversation.delay_messages(self._running[record.holder])

    async def wait(self, record: BranchRecord) -> None:
        if task := self._running.get(record.holder):
            await asyncio.wait([task])

    async def skip(self, record: BranchRecord, outcome: Setup = Setup.DONE) -> None:
        if task := self._running.get(record.holder):
            task.cancel()
            await asyncio.wait([task])
        await self._records.update(record, setup=outcome)

    async def stop(self, record: BranchRecord) -> None:
        """The next message begins it again."""
        await self._give_back(record, "The setup was stopped first.")
        await self.skip(record, Setup.DUE)

    async def _give_back(self, record: BranchRecord, why: str) -> None:
        for conversation in await self._records.conversations_in(record):
            conversation.give_back_waiting(why)
            with suppress(StoreError):
                await conversation.save()

    async def _run(self, conversation: Conversation, record: BranchRecord) -> None:
        with suppress(StoreError):
            try:
                outcome = await self._set_up(conversation, self._records.latest(record))
            except (Refusal, OSError) as error:
                conversation.notify(Notice(NOT_SET_UP, "warning", output=str(error), hint=_WAYS_ON))
                outcome = Setup.FAILED
            if outcome is Setup.FAILED:
                await conversation.save()
                await self._give_back(record, NOT_SET_UP)
                conversation.mark_unread()
            await self._records.update(record, setup=outcome)

    async def _set_up(self, conversation: Conversation, record: BranchRecord) -> Setup:
        folder = await self._commands.inspect(conversation)
        if folder.settings_problem:
            own = " This branch has its own copy of the file, so fix it there."
            raise Refusal(folder.settings_problem + own * (record.folder / NAME).exists())
        if _waits_for_trust(folder):
            await self._commands.ask_for_trust(conversation)
            if record.foreign:
                await self._records.update(record, setup=Setup.UNTRUSTED)
                await self._notifier.wait_while(
                    lambda: (
                        bool(conversation.status.trust.question) and not conversation.status.trust.postponed
                    )
                )
                folder = await self._commands.inspect(conversation)
        if is_untrusted := _waits_for_trust(folder):
            conversation.spawn(self._begin_once_trusted(conversation, record))
            if record.setup is Setup.UNTRUSTED or record.foreign:
                return Setup.UNTRUSTED
        edited = await asyncio.to_thread(edited_ignored, record)
        await self._records.update(record, setup=Setup.RUNNING, edited=tuple(edited))
        try:
            await self._run_steps(conversation, record, folder)
        finally:
            await self._records.update(record, prepared=time.time())
        return Setup.UNTRUSTED if is_untrusted else Setup.DONE

    async def _run_steps(self, conversation: Conversation, record: BranchRecord, folder: Inspection) -> None:
        origin = self._records.git_in(Path(record.origin), conversation.id)
        patterns = [] if folder.waits_for_trust("copy") else folder.settings.patterns
        # Nothing leaves the user's checkout for someone else's code unless they were asked.
        included = not record.foreign or folder.has_item("checkout")
        paths = await ignored_to_copy(origin, record, patterns, included=included)
        if missing := refs.some_of(unmatched(patterns, paths)):
            text = f"Nothing was copied for {missing}: your checkout has no such file that git ignores."
            conversation.notify_once(text, Notice(text, "warning"))
        if copied := await asyncio.to_thread(copy_files, Path(record.source), record.root, paths):
            conversation.notify(Notice(f"Copied from {Path(record.origin).name}: {refs.some_of(copied)}."))
        for limit in await _limits(origin.at(record.root), record):
            conversation.notify_once(limit, Notice(limit, "warning"))
        if (record.root / ".gitmodules").is_file():
            command = _SUBMODULES + " -- :/" * (record.folder != record.root)
            options = await self._records.git_of(record).for_transcript()
            call = await conversation.run_command("Submodules", command, options, seconds=LONG_SECONDS)
            _require_success(call)
        if folder.settings.setup and not folder.waits_for_trust("setup"):
            _require_success(await self._commands.run(conversation, "setup", folder.settings.setup))

    async def _begin_once_trusted(self, conversation: Conversation, record: BranchRecord) -> None:
        if record.holder in self._awaiting_trust:
            return
        self._awaiting_trust.add(record.holder)
        await self.wait(record)
        await self._commands.wait_for_answer(conversation)
        self._awaiting_trust.discard(record.holder)
        record = self._records.latest(record)
        is_due = record.setup is Setup.UNTRUSTED and record.is_present
        if is_due and not _waits_for_trust(await self._commands.inspect(conversation)):
            self.begin(conversation, record)


def _waits_for_trust(folder: Inspection) -> bool:
    return any(map(folder.waits_for_trust, _STEPS))


def _require_success(call: ToolCall) -> None:
    if call.exit_code is None:
        raise Refusal(f"{call.title} was stopped.")
    if call.exit_code:
        lines = (f"{call.title} exited with status {call.exit_code}.", two_ends(call.output, 0, 400).strip())
        raise Refusal("\n".join(filter(None, (*lines, login_hint(call.output)))))


async def _limits(git: Git, record: BranchRecord) -> list[str]:
    limits = []
    if await asyncio.to_thread(Path(record.source, ".jj").is_dir):
        limits.append("jj does not work in this worktree, so use git here. jj sees the branch as a bookmark.")
    attributes = record.root / ".gitattributes"
    uses_lfs = attributes.is_file() and b"filter=lfs" in attributes.read_bytes()
    if uses_lfs and not await git.ask("config", "--get-regexp", r"^filter\.lfs\.(process|smudge)$"):
        limits.append(
            "Git LFS is not set up, so its files are only pointers here. Install it, and run git lfs pull."
        )
    return limits
