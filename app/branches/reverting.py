"""Takes a file's or a hunk's change out of the working tree, in a way that can be undone."""

import asyncio

from tripod.app.branches.changes import ChangedFile, GitChanges
from tripod.app.branches.checkout import BRANCH, UNCOMMITTED, Checkout
from tripod.app.branches.patches import Patch
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.changes import Changed
from tripod.app.conversation.model.errors import Refusal
from tripod.app.safety.transactions import Transactions
from tripod.app.workspace.checkpoints.restoring import RestoreStep
from tripod.app.workspace.checkpoints.versions import LINK, CheckpointError, Versions


async def file_as_shown(changes: GitChanges, paths: list[str], signature: str) -> ChangedFile:
    found = await changes.described([file for file in await changes.files(paths) if file.paths == paths])
    if not found or found[0].signature != signature:
        raise changed_since(paths[-1])
    return found[0]


async def patch_as_shown(changes: GitChanges, file: ChangedFile, digest: str) -> Patch:
    if (patch := await changes.patch(file)).digest != digest or not file.has_hunks:
        raise changed_since(file.name)
    return patch


def changed_since(name: str) -> Refusal:
    return Refusal(f"{name} has changed since it was shown, so nothing was done. Look at it again.")


async def revert(
    conversation: Conversation,
    checkout: Checkout,
    transactions: Transactions,
    *,
    scope: str,
    paths: list[str],
    signature: str,
    hunk: tuple[str, int] | None,
) -> None:
    """A hunk is named by its patch's digest and its number."""
    if scope not in (BRANCH, UNCOMMITTED):
        raise Refusal("Only what is in the working tree can be reverted.")
    project, root = conversation.project, checkout.git.folder
    if not all((root / path).is_relative_to(project) for path in paths):
        raise Refusal(f"That file is outside {project.name}, where this conversation works.")
    async with transactions.alone_in(project) as snapshots, checkout.changes(scope, paths) as changes:
        versions, inside = (
            snapshots.versions,
            {path: str((root / path).relative_to(project)) for path in paths},
        )
        # Read first, so that a save from now on is noticed and not written over.
        now = await _versions_now(versions, inside)
        file = await file_as_shown(changes, paths, signature)
        if file.is_submodule:
            raise Refusal("A submodule cannot be reverted here. Run git submodule update for it.")
        wanted = dict.fromkeys(paths, "")
        if hunk:
            patch = await patch_as_shown(changes, file, hunk[0])
            content = patch.content(patch.hunks - {hunk[1]})
            id = await changes.git.run("hash-object", "-w", "--no-filters", "--stdin", input=content)
            wanted = {file.path: await _saved(changes, versions, file.path, f"{file.new[:6]} {id}")}
        elif file.old:
            wanted[file.old_path] = await _saved(changes, versions, file.old_path, file.old)
        steps = [
            RestoreStep(inside[path], now[path], new) for path, new in wanted.items() if now[path] != new
        ]
        if not steps:
            raise Refusal("Only git's index has that change. Run git restore --staged for it.")
        action = f"You reverted {'a hunk' if hunk else 'a file'}"
        await transactions.apply(
            conversation, Changed(await transactions.prepare(snapshots, steps), deed=action)
        )


async def _versions_now(versions: Versions, inside: dict[str, str]) -> dict[str, str]:
    try:
        return {path: await asyncio.to_thread(versions.current, own) for path, own in inside.items()}
    except CheckpointError as error:
        raise Refusal(f"Nothing was changed. {error}.") from None


async def _saved(changes: GitChanges, versions: Versions, path: str, version: str) -> str:
    mode, id = version.split(" ")
    data = await (
        changes.git.output("cat-file", "blob", id) if mode == LINK else changes.checked_out(path, id)
    )
    return f"{mode} {await asyncio.to_thread(versions.put, data)}"
