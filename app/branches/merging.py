"""Merges a task's branch into its base.

The result is made in the task's own worktree, where hooks find their tools and a failure harms nothing.
The base then only moves forward to it, which is the one step that touches the user's checkout.
"""

import asyncio
import os
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

from tripod.app.branches import refs
from tripod.app.branches.checkout import Checkout
from tripod.app.branches.git import LONG_SECONDS, CommandError, Git, literal
from tripod.app.branches.record import BranchRecord
from tripod.app.branches.records import Records
from tripod.app.branches.updating import MERGE, REBASE, abort, require_committed, require_ignored_untouched
from tripod.app.conversation.model.errors import Refusal
from tripod.app.safety.transactions import Transactions

Method = Literal["merge", "squash", "rebase"]
_SWITCH = ("checkout", "-q", "--no-overwrite-ignore")


class Conflict(Refusal):
    pass


@dataclass(frozen=True)
class MergePlan:
    branch: str
    tip: str
    # The local branch that moves, its last commit, and the folder in which it is checked out.
    base: str
    base_commit: str
    checkout: Path | None
    # Where the base is once it has caught up with its remote.
    start: str
    # The last of its commits that an earlier squash or rebase took, if any.
    taken: str
    commits: list[str]
    files: list[str]


async def plan_merge(checkout: Checkout) -> MergePlan:
    git, branch = checkout.git, await checkout.branch()
    await require_committed(git, "since a merge takes only commits")
    base = await refs.base_named(git, await checkout.base())
    if not base.branch:
        raise Refusal(f"Its base, {base.name}, is not a branch. Choose another base in the branch's menu.")
    if not (base_commit := await refs.commit_of(git, f"refs/heads/{base.branch}")):
        raise Refusal(
            f"You have no branch {base.branch} to merge into."
            f" Make it with: git branch {base.branch} {base.name}"
        )
    known = await refs.commit_of(git, base.ref)
    start = known if known and await refs.is_ancestor(git, base_commit, known) else base_commit
    taken = await checkout.last_rewritten_into(start)
    if not (commits := await refs.subjects(git, f"{taken or start}..HEAD")):
        raise Refusal(f"{base.name} already has all of {branch}.")
    if await _is_being_rebased(git, base.branch):
        raise Refusal(f"{base.branch} is being rebased. Finish that first.")
    plan = MergePlan(
        *(branch, await refs.commit_of(git, "HEAD"), base.branch, base_commit),
        *(await refs.checkout_of(git, base.branch), start, taken, commits),
        sorted(
            {
                *await refs.differing(git, f"{taken or start}...HEAD"),
                *await refs.differing(git, base_commit, start),
            }
        ),
    )
    if unpushed := overlapping(await refs.unpushed_submodules(git), plan.files):
        raise Refusal(f"Push the commits in {refs.some_of(unpushed)} first: only this worktree has them.")
    await _require_untouched(git, plan, plan.files)
    return plan


@dataclass(frozen=True)
class Merger:
    records: Records
    transactions: Transactions

    async def merge(
        self, checkout: Checkout, record: BranchRecord, method: Method, message: str, tip: str
    ) -> str:
        """Within `Branches.alone_in`. `tip` is the last commit as the user saw it. Says what was done."""
        git, plan = checkout.git, await plan_merge(checkout)
        if plan.tip != tip:
            raise Refusal(
                "The branch has new commits since this was shown, so nothing was merged. Look again."
            )
        if method == "squash" and not message:
            raise Refusal("A squashed commit needs a message.")
        record = await self.records.update(record, name=plan.branch, merging=(plan.tip, ""))
        try:
            result = await _combine(git, plan, method, message)
            stashed = await _return_to(git, plan.branch)
        except Refusal as reason:
            raise type(reason)(f"{reason}{await _return_to(git, plan.branch)}") from None
        finally:
            await _return_to(git, plan.branch)
            await self.records.update(record, merging=None)
        await self.records.update(record, merging=(plan.tip, result))
        try:
            await self._advance(git, plan, result)
            await self.records.update(record, merged=plan.tip, merged_as=result)
        finally:
            await self.records.update(record, merging=None)
        how = {"merge": "merged into", "squash": "squashed into", "rebase": "rebased onto"}[method]
        said = f"{plan.branch} was {how} {plan.base}, which is now at {result[:7]} and has not been pushed."
        return said + stashed

    async def recover(self, record: BranchRecord) -> str:
        """Says what became of a merge that a crash cut short."""
        assert record.merging
        git, (tip, result) = self.records.git_of(record), record.merging
        left = "" if result else await _return_to(git, record.name)
        base = await refs.base_named(git, record.base)
        is_done = bool(result) and await refs.is_ancestor(git, result, f"refs/heads/{base.branch}")
        if result and not is_done and (place := await refs.checkout_of(git, base.branch)):
            left = await _take_back_files(git.at(place), result)
        made = {"merged": tip, "merged_as": result} if is_done else {}
        await self.records.update(record, merging=None, **made)
        outcome = "had already been made" if is_done else f"was not made. {base.branch} has not moved"
        return f"Tripod stopped during a merge, which {outcome}.{left}"

    async def _advance(self, git: Git, plan: MergePlan, result: str) -> None:
        alone: AbstractAsyncContextManager[object] = nullcontext()
        if plan.checkout:
            alone = self.transactions.alone_in(plan.checkout)
        async with alone:
            if await refs.checkout_of(git, plan.base) != plan.checkout:
                raise Refusal(f"{plan.base} was switched meanwhile, so nothing was merged. Try again.")
            await _require_untouched(git, plan, await refs.differing(git, plan.base_commit, result))
            try:
                if plan.checkout:
                    await git.at(plan.checkout).run(*MERGE, "--ff-only", result, seconds=LONG_SECONDS)
                else:
                    moving = ("update-ref", "-m", f"merge {plan.branch}", f"refs/heads/{plan.base}")
                    await git.run(*moving, result, plan.base_commit)
            except CommandError as error:
                left = await _take_back_files(git.at(plan.checkout), result) if plan.checkout else ""
                raise Refusal(
                    f"Nothing was merged. git refused to move {plan.base}:\n{error}{left}"
                ) from None


async def _combine(git: Git, plan: MergePlan, method: Method, message: str) -> str:
    await require_ignored_untouched(git, "HEAD", plan.start)
    try:
        tip = plan.tip
        if method == "rebase" or plan.taken:
            await git.run(*_SWITCH, "--detach", tip, seconds=LONG_SECONDS)
            await git.run(*REBASE, "--onto", plan.start, plan.taken or plan.start, seconds=LONG_SECONDS)
            tip = await refs.commit_of(git, "HEAD")
        if method != "rebase":
            await git.run(*_SWITCH, "--detach", plan.start, seconds=LONG_SECONDS)
        if method == "squash":
            await git.run(*MERGE, "--ff", "--squash", tip, seconds=LONG_SECONDS)
            await git.run("commit", "-F", "-", input=message.encode(), seconds=LONG_SECONDS)
        elif method == "merge":
            subject = f"Merge branch '{plan.branch}' into {plan.base}"
            await git.run(*MERGE, "-m", subject, tip, seconds=LONG_SECONDS)
    except CommandError as error:
        if conflicts := await refs.conflicts_in(git):
            raise Conflict(
                f"Nothing was merged. It conflicts with {plan.base} in {refs.some_of(conflicts)}."
            ) from None
        raise Refusal(f"Nothing was merged. git or one of its hooks refused:\n{error}") from None
    return await refs.commit_of(git, "HEAD")


async def _return_to(git: Git, branch: str) -> str:
    """Says so if it had to put edits aside."""
    if await refs.current_branch(git):
        return ""
    await abort(git)
    # It takes back a squash, and keeps what has been edited since.
    await git.ask("reset", "-q", "--merge")
    # A post-checkout hook's failure undoes nothing, and the page shows it if the head stays detached.
    await git.ask(*_SWITCH, branch, "--")
    name = f"Edits made while merging {branch}"
    if await refs.current_branch(git) or not await git.succeeds("stash", "push", "-m", name):
        return ""
    await git.ask(*_SWITCH, branch, "--")
    return f"\nFiles were edited meanwhile, perhaps by a hook. They are in git's stash, as “{name}”."


async def _take_back_files(git: Git, result: str) -> str:
    """git can stop halfway through writing a checkout. Names the files that are still changed."""
    paths = set(await refs.differing(git, "HEAD", result))
    changed = [path for path in await refs.uncommitted_in(git) if path in paths]
    with suppress(CommandError, OSError):
        for path in changed:
            file, wanted = git.folder / path, await git.ask("rev-parse", "--verify", f"{result}:{path}")
            # Anything else has been edited since.
            if (
                await asyncio.to_thread(os.path.lexists, file)
                and await git.run("hash-object", "--", path) != wanted
            ):
                continue
            await git.run("reset", "-q", "HEAD", "--", *literal([path]))
            if await git.succeeds("cat-file", "-e", f"HEAD:{path}"):
                await git.ask("checkout-index", "--force", "--index", "--", path)
            else:
                file.unlink(missing_ok=True)
    left = [path for path in await refs.uncommitted_in(git) if path in changed]
    return f"\nThese are left changed in {git.folder}: {refs.some_of(left)}." if left else ""


async def _is_being_rebased(git: Git, branch: str) -> bool:
    """Its checkout's head is then detached, and git would later overwrite a move."""
    shared = git.folder / await git.run("rev-parse", "--git-common-dir")
    names = (*shared.glob("rebase-*/head-name"), *shared.glob("worktrees/*/rebase-*/head-name"))
    return any(file.read_text(errors="replace").strip() == f"refs/heads/{branch}" for file in names)


async def _require_untouched(git: Git, plan: MergePlan, paths: Iterable[str]) -> None:
    if not plan.checkout:
        return
    there = git.at(plan.checkout)
    if operation := await refs.operation_in(there):
        raise Refusal(f"A {operation} is under way in {plan.checkout}. Finish or abort it first.")
    if touched := overlapping(await refs.uncommitted_in(there), paths):
        raise Refusal(
            f"Merging would touch files that are uncommitted in {plan.checkout}: {refs.some_of(touched)}."
            " Commit or stash those first."
        )


def overlapping(uncommitted: Iterable[str], paths: Iterable[str]) -> list[str]:
    """A file can also be in the way of a folder, or the other way round."""
    files = set(map(PurePosixPath, paths))
    folders = {folder for file in files for folder in file.parents}
    places = {name: PurePosixPath(name) for name in uncommitted}
    return [
        name
        for name, path in places.items()
        if path in folders or not files.isdisjoint((path, *path.parents))
    ]
