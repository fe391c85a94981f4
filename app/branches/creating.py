"""Makes a worktree for a new branch, an existing branch or a pull request, and brings a removed one back."""

import asyncio
import re
import secrets
import shutil
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from tripod.app.branches import github, names, refs
from tripod.app.branches.forges import forge_of
from tripod.app.branches.git import LONG_SECONDS, CommandError, Git
from tripod.app.branches.record import BranchRecord, GitState, PullRequestState, Setup, Stage
from tripod.app.branches.records import Records
from tripod.app.conversation.model.errors import Refusal
from tripod.app.trust.service import TrustService
from tripod.app.workspace.checkpoints.versions import CheckpointError

_FETCHED_PULL_REQUEST = re.compile(r"(^|/)pr/\d+$")


@dataclass(frozen=True)
class BranchRequest:
    kind: Literal["new", "existing", "pull"]
    # A branch's name, or a pull request's number or address. A new branch without one is named for `prompt`.
    name: str = ""
    base: str = ""
    prompt: str = ""
    with_uncommitted: bool = False
    compared: bool = False
    # Its base may hold a sandboxed agent's work, which git's hooks and filters would run.
    sandboxed: bool = False


@dataclass(frozen=True)
class _Plan:
    name: str
    base: str
    # Where the branch is to begin; empty if it exists.
    start: str = ""
    upstream: refs.PushTarget | None = None
    pull_request: PullRequestState | None = None
    foreign: bool = False


class Creator:
    def __init__(self, home: Path, records: Records, trust: TrustService) -> None:
        self._home = home
        self._records = records
        self._trust = trust

    async def create(self, project: Path, request: BranchRequest, *owners: str) -> BranchRecord:
        """Gives the worktree that a branch has already, if it is one of Tripod's."""
        git = self._records.git_in(project, *owners)
        git = git.at(source := await _repository_of(git))
        planners = {"new": _plan_new, "existing": _plan_existing, "pull": _plan_pull_request}
        async with self._records.lock(str(source)):
            plan = await planners[request.kind](git, request)
            if not plan.start and (known := self.record_of(project, plan.name)):
                return await self._records.update(known, pull_request=plan.pull_request or known.pull_request)
            if not plan.start:
                await _require_unused(git, plan.name)
            elif request.kind == "new":
                await self._free_name(git, plan.name)
            record = BranchRecord(
                *(str(project), str(source), str(self._home / "worktrees" / secrets.token_hex(6))),
                *(plan.name, plan.base, self._records.free_port()),
                is_new=bool(plan.start),
                foreign=plan.foreign or self._is_foreign(source, plan.name, plan.base),
                compared=request.compared,
                pull_request=plan.pull_request,
                git=GitState(branch=plan.name),
            )
            try:
                await self._records.add(record)
                if plan.start:
                    await git.run("branch", "--no-track", plan.name, plan.start)
                if plan.upstream:
                    await refs.set_push_target(git, plan.name, plan.upstream)
                async with self._guarded(git, record) if request.sandboxed else nullcontext(git) as adding:
                    await self._add_worktree(adding, record)
                    if request.with_uncommitted:
                        reading = adding if request.sandboxed else self._records.guarded(git, project)
                        await _bring_uncommitted(reading, adding.at(record.root), plan.base)
            except (Exception, asyncio.CancelledError):
                await self.take_back(record)
                raise
        return await self._records.update(record, stage=Stage.READY, prepared=time.time())

    def record_of(self, project: Path, branch: str) -> BranchRecord | None:
        ours = (one for one in self._records if one.origin == str(project) and not one.compared)
        named = (one for one in ours if one.name == branch)
        return max(named, key=lambda one: one.stage is Stage.READY, default=None)

    async def restore(self, record: BranchRecord) -> BranchRecord:
        """At the same place, since an agent's session belongs to its folder."""
        git = self._records.guarded(self._records.git_in(Path(record.source), record.origin), record.folder)
        async with self._records.lock(record.source):
            if await asyncio.to_thread(_has_files, record.root):
                raise Refusal(f"{record.root} is no longer a worktree, but has files. Move them away first.")
            if not await refs.repository_root(git):
                raise Refusal(f"The repository {record.source} is gone, so its worktree cannot come back.")
            try:
                await asyncio.to_thread(record.worktree.save_commits)
            except CheckpointError as error:
                raise Refusal(f"{error}.") from None
            await git.ask("worktree", "remove", "--force", str(record.root))
            if not await refs.commit_of(git, f"refs/heads/{record.name}"):
                if not (commit := await refs.commit_of(git, record.git.head or record.base)):
                    raise Refusal(f"The branch {record.name} and its commits are gone. Start a new chat.")
                await git.run("branch", "--no-track", record.name, commit)
            await _require_unused(git, record.name)
            port = record.port if record.stage is Stage.READY else self._records.free_port()
            record = await self._records.update(record, stage=Stage.CREATING, is_new=False, port=port)
            try:
                await self._add_worktree(git, record)
            except (Exception, asyncio.CancelledError):
                await self.take_back(record)
                raise
        state = replace(record.git, branch=record.name, is_missing=False, uncommitted=0)
        return await self._records.update(
            record, stage=Stage.READY, setup=Setup.DUE, prepared=time.time(), edited=(), git=state
        )

    async def take_back(self, record: BranchRecord) -> None:
        """Removes one that nobody has worked in since it was made or brought back."""
        await asyncio.to_thread(record.worktree.remove)
        if await self._records.conversations_in(record):
            await self._records.update(record, stage=Stage.REMOVED)
        else:
            await self.forget(record)

    async def take_back_if_unused(self, record: BranchRecord) -> None:
        if not await self._records.conversations_in(record):
            await self.take_back(record)

    async def forget(self, record: BranchRecord) -> None:
        """A branch that Tripod made goes too, if every commit of its own is on another."""
        git, branch = self._records.git_in(Path(record.source), record.origin), f"refs/heads/{record.name}"
        with suppress(CommandError):
            others = ("--not", f"--exclude={record.name}", "--branches", "--remotes", "--tags")
            if record.is_new and not await git.run("rev-list", "-1", branch, *others, "--"):
                await git.run("branch", "-D", record.name)
        await self._records.delete(record)

    def _is_foreign(self, source: Path, *branches: str) -> bool:
        """Whether one of them holds someone else's pull request."""
        known = {one.name for one in self._records if one.foreign and one.source == str(source)}
        return any(
            name in known or name.partition("/")[2] in known or _FETCHED_PULL_REQUEST.search(name)
            for name in branches
        )

    async def _free_name(self, git: Git, name: str) -> None:
        """An earlier task whose branch of that name was deleted must not come back on the new one."""
        ours = [one for one in self._records if one.source == str(git.folder)]
        for record in (one for one in ours if one.name == name):
            other = await names.free_name(git, f"{name}-old", [one.name for one in ours])
            await self._records.update(record, name=other)

    @asynccontextmanager
    async def _guarded(self, git: Git, record: BranchRecord) -> AsyncIterator[Git]:
        async with self._records.sandboxes.for_new_worktree(
            record.folder, record.origin, git.environment
        ) as sandbox:
            yield replace(git, guard=sandbox)

    async def _add_worktree(self, git: Git, record: BranchRecord) -> None:
        hooks: tuple[str, ...] = ()
        if record.foreign:
            await self._trust.mark_foreign(record.folder)
            # core.hooksPath can name a folder that the pull request fills.
            hooks = ("-c", "core.hooksPath=/dev/null")
        try:
            await git.run(
                *hooks, "worktree", "add", "-q", str(record.root), record.name, seconds=LONG_SECONDS
            )
            await asyncio.to_thread(record.folder.mkdir, parents=True, exist_ok=True)
        except (CommandError, OSError) as error:
            raise Refusal(f"git could not make the worktree, or a hook failed.\n{error}") from None


def _has_files(folder: Path) -> bool:
    return any(not path.is_dir() for path in folder.rglob("*"))


async def _repository_of(git: Git) -> Path:
    if not (root := await refs.repository_root(git)):
        raise Refusal(f"{git.folder} is not in a git repository. Work in the folder, or run git init there.")
    if not (await refs.commit_of(git, "HEAD") or await git.ask("for-each-ref", "--count=1", "refs/heads")):
        raise Refusal("This repository has no commit yet. Make the first one, or work in the folder.")
    if root != git.folder and await git.succeeds("check-ignore", "-q", "."):
        raise Refusal(f"git ignores {git.folder}, so no branch has its files. Work in the folder.")
    return root


async def _require_unused(git: Git, branch: str) -> None:
    if place := await refs.checkout_of(git, branch):
        way = "Work in that folder" if await asyncio.to_thread(place.exists) else "Run git worktree prune"
        raise Refusal(f"{branch} is checked out in {place}. {way}, or start a new branch from it.")


async def _current_base(git: Git) -> str:
    """jj keeps the head detached, often at a bookmark."""
    there = ("for-each-ref", "--count=1", "--points-at=HEAD", "--format=%(refname:lstrip=2)", "refs/heads")
    return await refs.current_branch(git) or await git.ask(*there) or await refs.commit_of(git, "HEAD")


async def _plan_new(git: Git, request: BranchRequest) -> _Plan:
    if request.name:
        await names.require_free(git, request.name)
    base = await refs.base_named(
        git, request.base if request.base not in ("", "HEAD") else await _current_base(git)
    )
    start = await refs.fresh_commit(git, base)
    name = request.name or await names.free_name(git, names.name_from(request.prompt))
    # A name such as HEAD~2 would mean something else in the worktree.
    is_lasting = base.branch or await git.succeeds("show-ref", "-q", "--verify", f"refs/tags/{base.name}")
    return _Plan(name, base.name if is_lasting else start[:12], start)


async def _plan_existing(git: Git, request: BranchRequest) -> _Plan:
    if not request.name:
        raise Refusal("Say which branch to work on.")
    await names.require_valid(git, request.name)
    base = request.base or await refs.default_branch(git) or await _current_base(git)
    named = await refs.base_named(git, request.name)
    if not named.branch:
        if not (remote := await refs.main_remote(git)):
            raise Refusal(f"There is no branch called {request.name}.")
        named = await refs.base_named(git, f"{remote}/{request.name}")
    if await refs.commit_of(git, f"refs/heads/{named.branch}"):
        return _Plan(named.branch, base)
    start = await refs.fresh_commit(git, named)
    return _Plan(named.branch, base, start, refs.PushTarget(named.remote, named.branch))


async def _plan_pull_request(git: Git, request: BranchRequest) -> _Plan:
    selector = github.number_in(request.name, "pull request")
    if not (remote := await refs.main_remote(git)):
        raise Refusal("This repository has no remote to fetch a pull request from.")
    forges = {name: await forge_of(git, name) for name in await refs.remotes(git)}
    forge, found = forges[remote], None
    if github.has_gh(git) and (not forge or forge.may_be_github):
        with suppress(CommandError):
            found = await github.find_pull_request(git, selector)
    if "/" in (address := found.summary.url if found else selector):
        homes = (
            name for name, one in forges.items() if one and address.lower().startswith(f"{one.url.lower()}/")
        )
        remote = next(homes, remote if found and selector.isdecimal() else "")
        if not remote:
            raise Refusal(f"{address} is not in a repository that this project has as a remote.")
    number = address.rpartition("/")[2]
    upstream: refs.PushTarget | None
    if found and not found.fork:
        name, source, upstream = (
            found.branch,
            f"refs/heads/{found.branch}",
            refs.PushTarget(remote, found.branch),
        )
        fetched = f"refs/remotes/{upstream}"
    else:
        place = "merge-requests" if forge and forge.kind == "gitlab" else "pull"
        name, source, fetched = (
            f"pr-{number}",
            f"refs/{place}/{number}/head",
            f"refs/remotes/{remote}/pr/{number}",
        )
        upstream = refs.PushTarget(await _fork_url(git, remote, found.fork), found.branch) if found else None
    await names.require_valid(git, name)
    await refs.fetch(git, remote, source, fetched)
    base = f"{remote}/{found.base}" if found else await refs.default_branch(git) or await _current_base(git)
    await refs.fresh_commit(git, await refs.base_named(git, base))
    foreign = not (found and await github.is_users_own(git, found))
    plan = _Plan(name, base, fetched, upstream, found.summary if found else None, foreign)
    if not await refs.commit_of(git, f"refs/heads/{name}"):
        return plan
    if await refs.is_ancestor(git, f"refs/heads/{name}", fetched) and not await refs.checkout_of(git, name):
        await git.run("branch", "--force", "--no-track", name, fetched)
    elif not await refs.is_ancestor(git, fetched, f"refs/heads/{name}"):
        raise Refusal(
            f"Your branch {name} lacks commits of that pull request."
            " Work on it as an existing branch, or rename it."
        )
    return replace(plan, start="")


async def _fork_url(git: Git, remote: str, fork: str) -> str:
    """Reached in the same way as the repository that it is a fork of."""
    url = (await git.ask("config", "--get", f"remote.{remote}.url")).rstrip("/")
    return re.sub(r"[^/:]+/[^/]+$", lambda _: f"{fork}.git", url)


async def _bring_uncommitted(source: Git, worktree: Git, base: str) -> None:
    """As one change from the checkout's last commit, so that it fits another base too."""
    with TemporaryDirectory() as folder:
        index = source.folder / await source.run("rev-parse", "--git-path", "index")
        with suppress(FileNotFoundError):
            await asyncio.to_thread(shutil.copy2, index, Path(folder, "index"))
        copy = source.with_variables(GIT_INDEX_FILE=f"{folder}/index")
        await copy.run("add", "--all", seconds=LONG_SECONDS)
        tree = await copy.run("write-tree")
    patch = await source.output(
        "diff-tree", "-p", "--binary", "--full-index", "--ignore-submodules", "HEAD", tree
    )
    try:
        if patch:
            await worktree.run("apply", "--3way", "--whitespace=nowarn", input=patch, seconds=LONG_SECONDS)
            await worktree.run("reset", "-q")
    except CommandError as error:
        raise Refusal(
            f"Your uncommitted work does not fit onto {base}."
            f" Start from your own branch, or without it.\n{error}"
        ) from None
