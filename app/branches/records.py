"""Every worktree's record, and the conversations that work in each."""

import asyncio
import socket
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tripod.app.agent.environment import users_environment
from tripod.app.agent.launch import Launcher
from tripod.app.branches.git import Git
from tripod.app.branches.guard import SandboxGuard
from tripod.app.branches.record import BranchRecord, Stage
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.states import State, is_blank
from tripod.app.conversation.registry import Conversations
from tripod.app.sandbox.sandboxes import Sandboxes
from tripod.app.sandbox.starter import Starter
from tripod.app.store import queries
from tripod.app.store.store import Store
from tripod.app.store.worktrees import all_worktrees, delete_worktree, save_worktree
from tripod.app.workspace.git import own_environment

# Ten apart, so that a project with several servers can count on from its own.
_PORTS = range(20_000, 30_000, 10)


class Records:
    def __init__(
        self, store: Store, conversations: Conversations, launcher: Launcher, sandboxes: Sandboxes
    ) -> None:
        self.sandboxes = sandboxes
        self._store = store
        self._conversations = conversations
        self._launcher = launcher
        self._by_folder: dict[Path, BranchRecord] = {}
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def __iter__(self) -> Iterator[BranchRecord]:
        return iter(list(self._by_folder.values()))

    async def load(self) -> None:
        for record in await self._store.read(lambda db: list(map(BranchRecord.from_json, all_worktrees(db)))):
            self._keep(record)

    def of(self, conversation: Conversation) -> BranchRecord | None:
        return self.at(conversation.project)

    def at(self, folder: Path) -> BranchRecord | None:
        return self._by_folder.get(folder)

    def latest(self, record: BranchRecord) -> BranchRecord:
        return self._by_folder.get(record.folder, record)

    def require(self, conversation: Conversation) -> BranchRecord:
        if not (record := self.of(conversation)):
            raise Refusal("This conversation does not work on a branch that Tripod made.")
        return record

    def lock(self, key: str) -> asyncio.Lock:
        """A record's `holder` is the key for changing that worktree, and its `source` for adding one."""
        return self._locks[key]

    async def add(self, record: BranchRecord) -> None:
        self._keep(record)
        await self._save(record)

    async def update(self, record: BranchRecord, **changes: Any) -> BranchRecord:
        """Changes the latest version of it."""
        before = self.latest(record)
        if (after := replace(before, **changes)) != before and self.at(record.folder):
            await self.add(after)
        return after

    async def delete(self, record: BranchRecord) -> None:
        self._by_folder.pop(record.folder, None)
        self._launcher.variables.pop(str(record.folder), None)
        await self._store.write(lambda database: delete_worktree(database, str(record.folder)))
        self._store.notifier.notify()

    async def conversations_in(self, record: BranchRecord) -> list[Conversation]:
        """The latest first."""
        found = await self._store.read(lambda db: queries.in_project(db, str(record.folder)))
        found.sort(key=lambda summary: -summary.active)
        return list(filter(None, [await self._conversations.get(summary.id) for summary in found]))

    def git_in(self, folder: Path, *owners: str) -> Git:
        """With the environment of the first conversation or project that has one."""
        inherited = self._launcher.environment_for(*owners, str(folder))
        return Git(folder, own_environment(users_environment(inherited, folder)))

    async def sandbox_in(self, folder: Path, acting: Conversation | None = None) -> Starter | None:
        """The one in which the folder's code must run, since a sandboxed agent may have written it."""
        others = self._conversations.in_folder(folder)
        if record := self.at(folder):
            others = [one for one in others if one.project == folder] + await self.conversations_in(record)
        else:
            # The user's own checkout outlasts its tasks.
            awake = (one for one in others if one.state not in (State.ASLEEP, State.FAILED))
            others = [one for one in awake if one.project == folder and not is_blank(one.summary)]
        return self.sandboxes.first_among(filter(None, (acting, *others)))

    def guarded(self, git: Git, folder: Path, acting: Conversation | None = None) -> Git:
        """For git that meets what was written in that folder."""
        return replace(git, guard=SandboxGuard(partial(self.sandbox_in, folder, acting)))

    def git_of(self, record: BranchRecord) -> Git:
        # Without its own .git, a worktree must not be taken for part of a repository around Tripod's home.
        git = self.guarded(self.git_in(record.root, record.origin), record.folder)
        return git.with_variables(GIT_CEILING_DIRECTORIES=str(record.root.parent))

    def give_variables(self, project: Path) -> None:
        """For a project's commands in the user's own checkout."""
        if str(project) not in self._launcher.variables:
            self._set_variables(project, str(project), self.free_port())

    def free_port(self) -> int:
        removed = {str(record.folder) for record in self if record.stage is Stage.REMOVED}
        taken = {
            one["TRIPOD_PORT"] for folder, one in self._launcher.variables.items() if folder not in removed
        }
        for port in _PORTS:
            if str(port) not in taken:
                with suppress(OSError), socket.create_server(("127.0.0.1", port)):
                    return port
        raise Refusal(f"No port is free from {_PORTS.start} to {_PORTS.stop}. Archive some tasks.")

    def _keep(self, record: BranchRecord) -> None:
        self._by_folder[record.folder] = record
        self._set_variables(record.folder, record.origin, record.port)

    def _set_variables(self, folder: Path, project: str, port: int) -> None:
        self._launcher.variables[str(folder)] = {"TRIPOD_PROJECT": project, "TRIPOD_PORT": str(port)}

    async def _save(self, record: BranchRecord) -> None:
        branch = record.git.branch if record.is_switched and record.git.branch else record.name
        row = (str(record.folder), branch, record.stage is Stage.REMOVED, record.to_json())
        await self._store.write(lambda database: save_worktree(database, *row))
        self._store.notifier.notify()
