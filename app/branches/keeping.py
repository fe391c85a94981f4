"""Brings a compared worktree's commits into the project, whose files Keep has already written."""

import asyncio
from collections.abc import Collection

from tripod.app.branches import refs
from tripod.app.branches.git import CommandError, Git, printable
from tripod.app.conversation.model.errors import Refusal


async def bring_commits(project: Git, worktree: Git, agent: str) -> int:
    """Gives how many. It moves the head and the index, and no file. Doing it twice changes nothing."""
    tip, head = await refs.commit_of(worktree, "HEAD"), await refs.commit_of(project, "HEAD")
    if not (tip and head and (count := int(await project.run("rev-list", "--count", f"{head}..{tip}")))):
        return 0
    if operation := await refs.operation_in(project):
        raise Refusal(f"A {operation} is under way in the project.")
    if not await refs.is_ancestor(project, head, tip):
        try:
            tree = await project.run("merge-tree", "--write-tree", head, tip)
        except CommandError:
            raise Refusal("They conflict with the project's own, or git is older than 2.38.") from None
        signing = ["-S"] if await project.ask("config", "--bool", "commit.gpgSign") == "true" else []
        tip = await project.run(
            "commit-tree", *signing, "-p", head, "-p", tip, "-m", f"Merge {agent}'s work", tree
        )
    await project.run("read-tree", "-m", "-i", head, tip)
    try:
        await project.run("update-ref", "-m", f"keep {agent}'s work", "HEAD", tip, head)
    except CommandError:
        await project.run("read-tree", "-m", "-i", tip, head)
        raise
    await project.ask("update-index", "-q", "--refresh")
    return count


async def require_own_commits(project: Git, worktree: Git, start: str, brought: Collection[str]) -> None:
    """They must hold neither another branch's history, nor the uncommitted files that were `brought`."""
    if start and not await refs.is_ancestor(project, start, "HEAD"):
        raise Refusal("The project is no longer on the commit that the comparison began from, or after it.")
    if start and not await refs.is_ancestor(worktree, start, "HEAD"):
        raise Refusal("The worktree is no longer on the commit that the comparison began from, or after it.")
    unpublished = set(brought) - await _changed_after(project, start)
    touched = await _changed_after(worktree, start)
    tracked = set(map(printable, await project.fields("ls-tree", "-r", "-z", "--name-only", start)))
    # An untracked file that is gone may have been committed under another name.
    gone = await asyncio.to_thread(
        lambda: {one for one in unpublished - tracked if not (worktree.folder / one).exists()}
    )
    if held := sorted(unpublished & touched | gone):
        raise Refusal(f"They would commit your uncommitted work in {refs.some_of(held)}.")


async def _changed_after(git: Git, start: str) -> set[str]:
    listed = await git.run(
        "log", "--no-show-signature", "--format=", "--name-only", "--no-renames", "-z", f"{start}..HEAD", "--"
    )
    return set(printable(listed).split("\0"))
