"""Changes which branch a task is on, what that is called, and what it is compared with."""

from dataclasses import replace

from tripod.app.branches import names, refs
from tripod.app.branches.checkout import Checkout
from tripod.app.branches.record import BranchRecord
from tripod.app.branches.records import Records


async def rename(records: Records, checkout: Checkout, record: BranchRecord, name: str) -> str:
    """Says what was done."""
    if name == (old := await checkout.branch()):
        return ""
    await names.require_free(checkout.git, name, besides=old)
    target = await refs.push_target(checkout.git, old, record.base)
    await checkout.git.run("branch", "-m", old, name)
    await records.update(record, name=name, git=replace(record.git, branch=name))
    said = f"The branch {old} is now called {name}."
    if target and await refs.commit_of(checkout.git, refs.tracking_ref(target)):
        await refs.set_push_target(checkout.git, name, target)
        said += f" It still pushes to {target}."
    return said


async def set_base(records: Records, checkout: Checkout, record: BranchRecord, name: str) -> None:
    if name != record.base:
        await refs.fresh_commit(checkout.git, base := await refs.base_named(checkout.git, name))
        await records.update(record, base=base.name)


async def take_current(records: Records, checkout: Checkout, record: BranchRecord) -> None:
    """For a worktree that was switched by hand."""
    await records.update(
        record, name=await checkout.current_branch(), is_new=False, pull_request=None, merged=""
    )


async def switch_back(checkout: Checkout, record: BranchRecord) -> str:
    """Says what was done."""
    git, said = checkout.git, f"The worktree is on {record.name} again."
    if await git.run("rev-list", "-1", "HEAD", "--not", "--branches", "--tags", "--remotes"):
        await git.run("branch", saved := await names.free_name(git, f"{record.name}-detached"))
        said += f" The commits that no branch held are on {saved}."
    await git.run("checkout", "-q", "--no-overwrite-ignore", record.name, "--")
    return said
