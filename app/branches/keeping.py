"""Brings a compared worktree's commits into the project, whose files Keep has already written."""

from tripod.app.branches import refs
from tripod.app.branches.git import CommandError, Git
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


async def require_own_commits(project: Git, worktree: Git, start: str) -> None:
    """Otherwise the history of the branch that it began on would come along."""
    if start and not await refs.is_ancestor(project, start, "HEAD"):
        raise Refusal("The project is no longer on the commit that the comparison began from, or after it.")
    if start and not await refs.is_ancestor(worktree, start, "HEAD"):
        raise Refusal("The worktree is no longer on the commit that the comparison began from, or after it.")
