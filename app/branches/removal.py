"""Removes a worktree once its last conversation is archived for good. The branch stays."""

import asyncio
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tripod.app.agent import process_tree
from tripod.app.branches import refs
from tripod.app.branches.changes import digest
from tripod.app.branches.commands import ProjectCommands
from tripod.app.branches.git import CommandError, printable
from tripod.app.branches.ignored import edited_ignored
from tripod.app.branches.record import BranchRecord, Setup, Stage
from tripod.app.branches.records import Records
from tripod.app.branches.watching import Watcher
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model import notices
from tripod.app.conversation.model.entries import Notice
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.states import MID_TURN
from tripod.app.store.schema import StoreError
from tripod.app.store.store import Store
from tripod.app.store.worktrees import unused_worktrees
from tripod.app.terminal.terminals import Terminals
from tripod.app.workspace.checkpoints.versions import CheckpointError

# The page offers to undo an archiving for 15 s.
GRACE_SECONDS = 20.0
_TICK_SECONDS = 5


@dataclass(frozen=True)
class Losses:
    """What removing a worktree would take with it."""

    uncommitted: list[str]
    ignored: list[str]
    submodules: list[str]
    processes: list[str]

    def __bool__(self) -> bool:
        return any(vars(self).values())

    @property
    def digest(self) -> str:
        return digest(*self.uncommitted, *self.ignored, *self.submodules, *self.processes)

    def __str__(self) -> str:
        kinds = (
            "uncommitted work",
            "edited ignored files",
            "unpushed commits in submodules",
            "running processes",
        )
        parts = zip(kinds, vars(self).values(), strict=True)
        return "; ".join(f"{kind} ({refs.some_of(names)})" for kind, names in parts if names)


@dataclass(frozen=True)
class Remover:
    store: Store
    records: Records
    commands: ProjectCommands
    watcher: Watcher
    terminals: Terminals
    # Has a folder for each process that Tripod started.
    running: Path

    async def losses(self, record: BranchRecord) -> Losses:
        conversations, git = await self.records.conversations_in(record), self.records.git_of(record)
        in_terminals = [name for one in self.terminals.under(record.root) for name in await one.busy_with()]
        processes = [
            *(f"{one.leg.name}'s turn" for one in conversations if one.state in MID_TURN or one.has_work),
            *("a command in the transcript" for one in conversations if one.status.shell_running),
            *(task.command for one in conversations for task in one.status.background),
            *(f"{name} in a terminal" for name in in_terminals),
            *await asyncio.to_thread(self._other_processes, record.root),
        ]
        if not (record.root / ".git").exists():
            return Losses(await asyncio.to_thread(_names_in, record.root), [], [], processes)
        return Losses(
            list(map(printable, await refs.uncommitted_in(git, "--ignore-submodules=none"))),
            await asyncio.to_thread(edited_ignored, record),
            list(map(printable, await refs.unpushed_submodules(git))),
            processes,
        )

    async def is_last(self, conversation: Conversation) -> bool:
        """Whether its worktree goes when it is archived or deleted."""
        if (
            not (record := self.records.of(conversation))
            or record.compared
            or record.stage is not Stage.READY
        ):
            return False
        others = (
            one.summary for one in await self.records.conversations_in(record) if one is not conversation
        )
        return all(one.archived or one.parent for one in others)

    async def remove(self, record: BranchRecord, *, agreed: str = "", with_teardown: bool = True) -> None:
        """`agreed` is the digest of the losses that the user has accepted."""
        async with self.records.lock(record.holder), self.records.lock(f"presence {record.holder}"):
            if (record := await self.watcher.refresh(record)).stage is not Stage.READY:
                return
            if (losses := await self._known_losses(record)) and losses.digest != agreed:
                raise Refusal(f"It has {losses}.")
            conversations = await self.records.conversations_in(record)
            for conversation in conversations:
                await conversation.end_everything("Its worktree was removed first.", notices.STOPPED)
                await conversation.agent_gone()
            await self.terminals.close_under(record.root)
            if conversations and with_teardown:
                await self.tear_down(conversations[0], record)
            # Its conversation may have been opened again, and work begun, during the teardown.
            if str(record.folder) not in await self.store.read(unused_worktrees):
                await self.records.update(record, setup=Setup.DUE)
                return
            if new := set((await self._known_losses(record)).uncommitted) - set(losses.uncommitted):
                raise Refusal(f"It has new uncommitted work ({refs.some_of(sorted(new))}).")
            try:
                saved = await asyncio.to_thread(record.worktree.save_commits)
            except CheckpointError as error:
                raise Refusal(f"{error}.") from None
            await self.records.update(record, stage=Stage.REMOVING)
            await self.finish(record)
            for conversation in conversations[:1] if saved not in ("", record.name) else ():
                conversation.notify(
                    Notice(f"Commits that were made in its worktree are on the branch {saved}.")
                )

    async def finish(self, record: BranchRecord) -> None:
        await asyncio.to_thread(record.worktree.remove)
        await self.records.update(record, stage=Stage.REMOVED, removal_asked=False)

    async def tear_down(self, conversation: Conversation, record: BranchRecord) -> None:
        if not record.is_present or record.setup in (Setup.DUE, Setup.UNTRUSTED):
            return
        if command := await self.commands.command(conversation, "teardown"):
            call = await self.commands.run(conversation, "teardown", command)
            if call.exit_code != 0:
                raise Refusal("Its teardown command failed.")

    async def keep_removing(self) -> None:
        since: dict[str, float] = {}
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            if not (ready := [one for one in self.records if one.stage is Stage.READY and not one.compared]):
                continue
            with suppress(StoreError):
                unused = await self.store.read(unused_worktrees)
                since = {folder: since.get(folder, time.monotonic()) for folder in unused}
                for record in ready if unused else ():
                    waited = time.monotonic() - since.get(str(record.folder), float("inf"))
                    if waited > GRACE_SECONDS and not self.records.latest(record).removal_asked:
                        await self._remove_or_ask(record)

    async def _remove_or_ask(self, record: BranchRecord) -> None:
        conversations = await self.records.conversations_in(record)
        if any(one.state in MID_TURN or one.has_work for one in conversations):
            return
        try:
            await self.remove(record)
        except (Refusal, OSError) as reason:
            await self.records.update(record, removal_asked=True)
            for conversation in conversations[:1]:
                conversation.notify(Notice(f"Its worktree has not been removed. {reason}", "warning"))
                conversation.mark_unread()

    async def _known_losses(self, record: BranchRecord) -> Losses:
        try:
            return await self.losses(record)
        except CommandError as error:
            raise Refusal(f"git cannot say what it holds. {error}") from None

    def _other_processes(self, root: Path) -> list[str]:
        """Those that work in the folder and are not Tripod's, such as a shell in another window."""
        inside = [
            process
            for process in psutil.process_iter(["cwd", "name", "ppid"])
            if Path(process.info["cwd"] or "/").is_relative_to(root) and process.info["ppid"] != os.getpid()
        ]
        launches = (self.running, self.terminals.shell_launcher.running) if inside else ()
        own = {process for folder in launches for process in process_tree.of_all_launches(folder)}
        return [f"{one.info['name']} (process {one.pid}, not Tripod's)" for one in inside if one not in own]


def _names_in(folder: Path) -> list[str]:
    return sorted(printable(path.name) for path in folder.glob("*"))
