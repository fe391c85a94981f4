"""The repository that a conversation works in: a worktree of Tripod's, or the user's own checkout."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from tripod.app.branches import refs
from tripod.app.branches.changes import GitChanges, with_new_files
from tripod.app.branches.git import CommandError, Git
from tripod.app.branches.record import BranchRecord
from tripod.app.branches.records import Records
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.errors import Refusal, require_local

BRANCH, UNCOMMITTED = "branch", "uncommitted"


class NoRepository(Refusal):
    pass


@dataclass(frozen=True)
class Checkout:
    # At the repository's root.
    git: Git
    record: BranchRecord | None = None

    async def base(self) -> str:
        """In the user's own checkout, the branch that work is usually merged into."""
        return self.record.base if self.record else await refs.default_branch(self.git)

    async def require_own_branch(self) -> None:
        """A sandboxed agent can point its worktree at any branch, which Tripod would then move or push."""
        name = await refs.current_branch(self.git)
        if self.record and name not in ("", self.record.name) and await self.git.is_guarded():
            raise Refusal(
                f"This worktree is on {name}, and not on {self.record.name}. Switch back, or stay on it."
            )

    async def branch(self) -> str:
        await self.require_own_branch()
        return await self.current_branch()

    async def current_branch(self) -> str:
        if operation := await refs.operation_in(self.git):
            raise Refusal(f"A {operation} is under way. Finish or abort it first.")
        if not (name := await refs.current_branch(self.git)):
            raise Refusal("No branch is checked out here. Switch to one first.")
        return name

    async def last_commit(self) -> str:
        """The empty tree, before the first."""
        return await refs.commit_of(self.git, "HEAD") or await self._empty_tree()

    async def fork_point(self) -> str:
        """The last commit that it shares with its base."""
        bases = await refs.base_commits(self.git, base) if (base := await self.base()) else []
        return (bases and await self.git.ask("merge-base", "HEAD", *bases)) or await self.last_commit()

    async def last_rewritten_into(self, base: str) -> str:
        """Its last commit that Tripod squashed or rebased into `base`, if it now conflicts with that."""
        git, record = self.git, self.record
        if not (record and record.merged and record.merged_as):
            return ""
        for commit, side, other in ((record.merged, "HEAD", base), (record.merged_as, base, "HEAD")):
            if not await refs.is_ancestor(git, commit, side) or await refs.is_ancestor(git, commit, other):
                return ""
        # Leaving commits out is only right against a conflict, and a rebase drops what a merge commit added.
        if await git.run("rev-list", "-1", "--merges", f"{record.merged}..HEAD", "--"):
            return ""
        with suppress(CommandError):
            await git.output("merge-tree", "--write-tree", base, "HEAD", success=(1,))
            return record.merged
        return ""

    @asynccontextmanager
    async def changes(self, scope: str, paths: Sequence[str] = ()) -> AsyncIterator[GitChanges]:
        """`scope` is BRANCH, UNCOMMITTED or a commit."""
        if scope in (BRANCH, UNCOMMITTED):
            old = await (self.fork_point() if scope == BRANCH else self.last_commit())
            async with with_new_files(self.git, paths) as git:
                yield GitChanges(git, old)
        elif commit := await refs.commit_of(self.git, scope):
            yield GitChanges(
                self.git, await refs.commit_of(self.git, f"{commit}^") or await self._empty_tree(), commit
            )
        else:
            raise Refusal(f"There is no commit {scope}.")

    async def _empty_tree(self) -> str:
        return await self.git.run("hash-object", "-t", "tree", "--stdin")


async def checkout_of(records: Records, conversation: Conversation, *, reading: bool = False) -> Checkout:
    """Only looking at a folder of the user's runs nothing that its repository names."""
    require_local(conversation.leg, "working with branches")
    if record := records.of(conversation):
        if not (record.root / ".git").exists():
            raise Refusal("Its worktree is gone. Bring it back first.")
        git = records.git_in(record.root, conversation.id, record.origin)
        return Checkout(records.guarded(git, record.folder, conversation), record)
    git = records.git_in(conversation.project, conversation.id, conversation.home_project)
    if not (root := await refs.repository_root(git)):
        raise NoRepository(f"{conversation.project} is not in a git repository.")
    git = records.guarded(git.at(root), conversation.project, conversation)
    return Checkout(await git.inert() if reading else git)
