"""Keeps each record up to date with git and the forge, whoever changed them."""

import asyncio
import logging
import os
import time
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from tripod.app.branches import github, refs
from tripod.app.branches.changes import GitChanges, digest, with_new_files
from tripod.app.branches.checkout import Checkout
from tripod.app.branches.git import CommandError, Git, printable
from tripod.app.branches.record import BranchRecord, GitState, Stage
from tripod.app.branches.records import Records
from tripod.app.conversation.model.errors import Refusal
from tripod.app.store.schema import StoreError

_TICK_SECONDS = 4
# An editor's save leaves no trace in git's own files, so one worktree is looked at in full this often.
_FULL_LOOK_SECONDS = 120
# Between any two requests to the forge, and for one pull request whose checks are running or have ended.
_FORGE_SECONDS, _RUNNING_SECONDS, _SETTLED_SECONDS = 20, 30, 300
_MOST_CONFLICTS = 50
_log = logging.getLogger(__name__)


async def fingerprint(changes: GitChanges) -> str:
    files = await changes.files()
    versions = await asyncio.to_thread(changes.new_versions, files)
    return digest(changes.old, *(file.key for file in files), *versions)


async def read_state(checkout: Checkout, base: str) -> GitState:
    git = checkout.git
    branch, head, bases, operation, conflicts, uncommitted = await asyncio.gather(
        refs.current_branch(git),
        git.run("rev-parse", "--verify", "HEAD"),
        refs.base_commits(git, base),
        refs.operation_in(git),
        refs.conflicts_in(git),
        refs.uncommitted_in(git),
    )
    fork_point = (bases and await git.ask("merge-base", head, *bases)) or head
    async with with_new_files(git) as copy:
        changes = GitChanges(copy, fork_point)
        counts, contents = await changes.counts(), await fingerprint(changes)
    ahead = await _count(git, head, "--not", *bases) if bases else 0
    target = await refs.push_target(git, branch, base) if branch else None
    pushed = target and await refs.commit_of(git, refs.tracking_ref(target))
    own_commit = ("log", "-g", "-1", "--format=%H", "--grep-reflog=^commit", f"refs/heads/{branch}", "--")
    last_own = await git.ask(*own_commit) if bases and not ahead and base != branch else ""
    return GitState(
        branch=printable(branch),
        head=head,
        problem="" if bases else f"Its base, {base}, no longer exists.",
        files=len(counts),
        added=sum(added for added, _ in counts.values()),
        removed=sum(removed for _, removed in counts.values()),
        uncommitted=len(uncommitted),
        ahead=ahead,
        behind=await _count(git, bases[0], "--not", head) if bases else 0,
        has_remote=target is not None,
        unpushed=await _count(git, head, "--not", pushed) if pushed else await _unpublished(git, head, bases),
        is_in_base=bool(last_own) and await refs.is_ancestor(git, last_own, head),
        operation=operation,
        conflicts=tuple(map(printable, conflicts[:_MOST_CONFLICTS])),
        fingerprint=contents,
    )


async def _unpublished(git: Git, head: str, bases: list[str]) -> int:
    return await _count(git, head, "--not", "--remotes", *bases)


async def _count(git: Git, *revisions: str) -> int:
    return int(await git.run("rev-list", "--count", *revisions, "--"))


class Watcher:
    def __init__(self, records: Records) -> None:
        self._records = records
        # By each record's holder.
        self._watched: dict[str, dict[str, int]] = {}
        self._looked: dict[str, float] = {}
        self._asked_forge: dict[str, float] = {}

    async def refresh(self, record: BranchRecord) -> BranchRecord:
        """Callers that wait together share one look."""
        wanted = time.monotonic()
        async with self._records.lock(f"look {record.holder}"):
            record = self._records.latest(record)
            if (
                record.stage is not Stage.READY
                or record.merging
                or self._looked.get(record.holder, 0) > wanted
            ):
                return record
            self._looked[record.holder] = time.monotonic()
            self._watched[record.holder] = {path: _changed_at(path) for path in _files_to_watch(record)}
            git, name = self._records.git_of(record), record.name
            try:
                state = await read_state(Checkout(git, record), record.base)
            except (CommandError, OSError) as error:
                is_missing = not (record.root / ".git").exists()
                state = replace(record.git, is_missing=is_missing, problem="" if is_missing else str(error))
            if self._records.latest(record).merging:
                return self._records.latest(record)
            # It was renamed in a terminal.
            if state.branch not in ("", name) and await _was_renamed(git, name, state.branch):
                return await self._records.update(record, git=state, name=state.branch)
            return await self._records.update(record, git=state)

    async def refresh_pull_request(self, record: BranchRecord) -> None:
        self._asked_forge[record.holder] = time.monotonic()
        if known := self._records.latest(record).pull_request:
            git = self._records.git_in(Path(record.source), record.origin)
            if found := await github.find_pull_request(git, known.url):
                await self._records.update(record, pull_request=found.summary)

    async def keep_watching(self) -> None:
        last_full_look = time.monotonic()
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            ready = [record for record in self._records if record.stage is Stage.READY]
            due = await asyncio.to_thread(self._changed, ready) if ready else []
            if ready and time.monotonic() - last_full_look > _FULL_LOOK_SECONDS:
                last_full_look = time.monotonic()
                due.append(min(ready, key=lambda record: self._looked.get(record.holder, 0)))
            for record in due:
                with suppress(StoreError):
                    await self.refresh(record)

    async def keep_asking_forge(self) -> None:
        while True:
            await asyncio.sleep(_FORGE_SECONDS)
            if due := list(filter(self._is_due_at_forge, self._records)):
                try:
                    await self.refresh_pull_request(
                        min(due, key=lambda one: self._asked_forge.get(one.holder, 0))
                    )
                except (Refusal, StoreError) as error:
                    _log.debug("Cannot read a pull request: %s", error)

    def _is_due_at_forge(self, record: BranchRecord) -> bool:
        if not (record.stage is Stage.READY and (request := record.pull_request) and request.is_open):
            return False
        is_settled = request.checks in ("passed", "failed") and request.head == record.git.head
        waited = time.monotonic() - self._asked_forge.get(record.holder, float("-inf"))
        return waited > (_SETTLED_SECONDS if is_settled else _RUNNING_SECONDS)

    def _changed(self, records: list[BranchRecord]) -> list[BranchRecord]:
        # The worktrees of one repository share most of them.
        changed_at = cache(_changed_at)

        def is_current(record: BranchRecord) -> bool:
            times = self._watched.get(record.holder, {})
            return bool(times) and all(changed_at(path) == time for path, time in times.items())

        return [record for record in records if not is_current(record)]


async def _was_renamed(git: Git, old: str, new: str) -> bool:
    """A sandboxed agent can delete its own branch and name another, but cannot write that one's log."""
    if await refs.commit_of(git, f"refs/heads/{old}"):
        return False
    log = await git.ask("reflog", "--format=%gs", f"refs/heads/{new}", "--")
    return f"renamed refs/heads/{old} to " in log or not await git.is_guarded()


def _files_to_watch(record: BranchRecord) -> list[str]:
    """Those that git writes for anything that bears on this worktree."""
    link = record.root / ".git"
    try:
        own = record.root / link.read_text().removeprefix("gitdir:").strip()
    except (OSError, ValueError):
        return [str(link)]
    branches = (record.base, record.base.partition("/")[2], record.name)
    names = (
        f"refs/{place}/{name}"
        for name in branches
        if name
        for place in ("heads", "remotes", "remotes/origin")
    )
    shared = ("packed-refs", "reftable/tables.list", *names)
    return list(map(str, (link, own, *(own.parent.parent / name for name in shared))))


def _changed_at(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns  # noqa: PTH116 (Path would take most of the time)
    except OSError:
        return 0
