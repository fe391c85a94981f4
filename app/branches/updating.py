"""Brings other commits into a task's branch, and sees a conflict through."""

import asyncio
import os
import re
from collections import defaultdict

from tripod.app.branches import refs
from tripod.app.branches.checkout import Checkout
from tripod.app.branches.git import LONG_SECONDS, CommandError, Git
from tripod.app.branches.pushing import fetch_pushed, target_of
from tripod.app.conversation.model.errors import Refusal

_MARKER = re.compile(rb"^(<{7}|>{7})( |\r?$)", re.MULTILINE)
# Otherwise the user's settings could move their other branches, or leave their work in a stash.
MERGE = ("merge", "--no-edit", "--no-autostash", "--no-overwrite-ignore")
REBASE = ("-c", "rebase.updateRefs=false", "rebase", "--no-autostash")


async def require_committed(git: Git, why: str) -> None:
    if paths := await refs.uncommitted_in(git):
        raise Refusal(f"Commit or revert these first, {why}: {refs.some_of(paths)}.")


async def require_ignored_untouched(git: Git, *revisions: str) -> None:
    """A rebase, and a merge that makes a commit, overwrite an ignored file without a word."""
    added = await refs.differing(git, "--diff-filter=A", *revisions)
    existing = (os.fsencode(path) + b"\0" for path in added if (git.folder / path).exists())
    present = await asyncio.to_thread(b"".join, existing)
    if ignored := await git.output("check-ignore", "-z", "--stdin", input=present, success=(0, 1)):
        names = refs.some_of(os.fsdecode(ignored).split("\0")[:-1])
        raise Refusal(f"The other side tracks files that are ignored here: {names}. Move yours away first.")


async def update(checkout: Checkout, *, rebase: bool, from_remote: bool) -> str:
    """From its base, or from its own side on the remote. Says what came of it. A conflict stays open."""
    git = checkout.git
    await checkout.branch()
    await require_committed(git, "so that a conflict can be aborted without loss")
    if from_remote:
        _, target = await target_of(checkout)
        name, ref = str(target), await fetch_pushed(git, target)
    else:
        base = await refs.base_named(git, await checkout.base())
        await refs.fresh_commit(git, base)
        name, ref = base.name, base.ref
    if await refs.is_ancestor(git, ref, "HEAD"):
        return f"The branch already has all of {name}."
    await require_ignored_untouched(git, *(("HEAD", ref) if rebase else (f"HEAD...{ref}",)))
    try:
        merging = (*MERGE, "--ff", "-m", f"Merge {name} into {await checkout.branch()}")
        rebasing = (*REBASE, "--onto", ref, await checkout.last_rewritten_into(ref) or ref)
        await git.run(*(rebasing if rebase else (*merging, ref)), seconds=LONG_SECONDS)
    except CommandError as error:
        if conflicts := await refs.conflicts_in(git):
            return f"Updating from {name} stopped at a conflict in {refs.some_of(conflicts)}."
        await abort(git)
        raise Refusal(f"The branch was not updated. git or one of its hooks refused:\n{error}") from None
    return f"The branch was rebased onto {name}." if rebase else f"{name} was merged into the branch."


async def abort(git: Git) -> None:
    if operation := await refs.operation_in(git):
        await git.run(operation, "--abort", seconds=LONG_SECONDS)


async def carry_on(git: Git) -> str:
    """Once the conflicts have been resolved."""
    if not (operation := await refs.operation_in(git)):
        raise Refusal("No merge or rebase is under way.")
    conflicts = await refs.conflicts_in(git)
    files = {path: git.folder / path for path in conflicts}
    if marked := [
        path for path, file in files.items() if file.is_file() and _MARKER.search(file.read_bytes())
    ]:
        raise Refusal(f"Conflict markers remain in {refs.some_of(marked)}.")
    if undecided := await _undecided(git):
        raise Refusal(
            f"Nothing shows which side you want in {refs.some_of(undecided)}."
            " Stage your choice with git add or git rm, or hand the conflict to the agent."
        )
    await git.run("add", "--update")
    try:
        # The agent can write the list of what a rebase does next.
        await (await git.confined() if operation != "merge" else git).run(
            operation, "--continue", seconds=LONG_SECONDS
        )
    except CommandError:
        if not (conflicts := await refs.conflicts_in(git)):
            raise
        return f"The {operation} went on, and stopped at a conflict in {refs.some_of(conflicts)}."
    return f"The {operation} is finished."


async def _undecided(git: Git) -> list[str]:
    """For a binary or a deleted file git writes no markers, and leaves one side's version."""
    sides = defaultdict(list)
    for line in await git.fields("ls-files", "-z", "--unmerged"):
        entry, _, path = line.partition("\t")
        if not entry.endswith(" 1"):
            sides[path].append(entry.split()[1])
    return [
        path
        for path, blobs in sides.items()
        if (git.folder / path).is_symlink() or await git.ask("hash-object", "--", path) in ("", *blobs)
    ]


async def conflict_prompt(git: Git) -> str:
    if not (operation := await refs.operation_in(git)):
        raise Refusal("No merge or rebase is under way.")
    files = "".join(f"\n- {refs.some_of([path])}" for path in (await refs.conflicts_in(git))[:200])
    return (
        f"A git {operation} has stopped at conflicts in:{files}\n\n"
        "Resolve them so that the intent of both sides is kept. Then stage the files and run"
        f" `GIT_EDITOR=true git {operation} --continue`, until the {operation} is finished."
        " Do not abort it, and do not push."
    )
