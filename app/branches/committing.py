"""Commits chosen files and hunks with the user's own git, in the transcript."""

import asyncio
import os
import secrets
import shlex
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tripod.app.agent.actors import Actor
from tripod.app.branches import refs
from tripod.app.branches.changes import ChangedFile, GitChanges, digest
from tripod.app.branches.checkout import UNCOMMITTED, Checkout
from tripod.app.branches.git import LONG_SECONDS, Git, literal
from tripod.app.branches.reverting import patch_as_shown
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.errors import Refusal
from tripod.app.text import two_ends
from tripod.app.workspace.committing import commit_command, index_commit_command


@dataclass(frozen=True)
class Selection:
    """Everything that is uncommitted, apart from these. Each is named by its file's key."""

    # Identifies the list of files that the user saw.
    listed: str
    files: frozenset[str] = frozenset()
    # With the digest of the patch that they are numbered in.
    hunks: Mapping[str, tuple[str, frozenset[int]]] = field(default_factory=dict)
    # If given, no other file is taken.
    only: frozenset[str] | None = None
    # When the list was made, in nanoseconds.
    shown_at: int | None = None

    def of(self, files: Sequence[ChangedFile]) -> list[ChangedFile]:
        if self.only is None and list_digest(files) != self.listed:
            raise Refusal(
                "Other files have changed since the list was shown, so nothing was done. Look again."
            )
        chosen = [
            one for one in files if one.key not in self.files and (self.only is None or one.key in self.only)
        ]
        if not chosen:
            raise Refusal("No file is chosen." if files else "There is nothing to commit.")
        return chosen


def list_digest(files: Sequence[ChangedFile]) -> str:
    return digest(*(file.key for file in files))


async def commit(
    conversation: Conversation, checkout: Checkout, selection: Selection, message: str, actor: Actor
) -> None:
    git = checkout.git
    if not message:
        raise Refusal("A commit needs a message.")
    if operation := await refs.operation_in(git):
        raise Refusal(f"A {operation} is under way. Finish or abort it first.")
    await checkout.require_own_branch()
    async with checkout.changes(UNCOMMITTED) as changes:
        files = selection.of(await changes.files())
        if newer := await asyncio.to_thread(_changed_since, git.folder, files, selection.shown_at):
            raise Refusal(
                f"Nothing was committed, since {refs.some_of(newer)} changed after it was shown. Look again."
            )
        parts = {
            file: await _chosen_part(changes, file, selection)
            for file in files
            if file.key in selection.hunks
        }
    paths, scratch = [path for file in files for path in file.paths], conversation.attachments
    # A hook in the sandbox can write only beside the real one.
    index = git.folder / await git.run("rev-parse", "--git-path", f"index-{secrets.token_hex(4)}")
    try:
        if parts:
            await _fill_index(git, index, files, parts)
            command = await asyncio.to_thread(index_commit_command, index, paths, message, scratch)
        else:
            command = await asyncio.to_thread(commit_command, git.folder, paths, message, scratch)
        if git.folder != conversation.project:
            command = f"cd {shlex.quote(str(git.folder))} || exit; {command}"
        options = await git.for_transcript()
        call = await conversation.run_command("Commit", _as_text(command, scratch), options, actor=actor)
    except OSError as error:
        raise Refusal(f"Nothing was committed. {error.strerror}.") from None
    finally:
        await asyncio.to_thread(index.unlink, missing_ok=True)
    if call.exit_code != 0:
        why = "It was stopped." if call.exit_code is None else "git or one of its hooks refused:"
        raise Refusal(f"Nothing was committed. {why}\n{two_ends(call.output, 300, 900)}".strip())


def _changed_since(root: Path, files: Sequence[ChangedFile], time: int | None) -> list[str]:
    changed = []
    for file in files:
        with suppress(OSError):
            if time and not file.is_submodule and (root / file.path).lstat().st_ctime_ns > time:
                changed.append(file.path)
    return changed


def _as_text(command: str, scratch: Path) -> str:
    """The transcript cannot hold a file's name that is not UTF-8."""
    with suppress(UnicodeError):
        return command.encode().decode()
    scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
    (script := scratch / f"commit-{secrets.token_hex(4)}").write_bytes(os.fsencode(command))
    return shlex.join(("sh", str(script)))


async def _chosen_part(changes: GitChanges, file: ChangedFile, selection: Selection) -> bytes:
    shown, left_out = selection.hunks[file.key]
    patch = await patch_as_shown(changes, file, shown)
    return patch.content(patch.hunks - left_out)


async def _fill_index(
    git: Git, index: Path, files: Sequence[ChangedFile], parts: Mapping[ChangedFile, bytes]
) -> None:
    """The last commit with the chosen changes. What the user has staged stays out of it, and stays staged."""
    await asyncio.to_thread(
        shutil.copy2, git.folder / await git.run("rev-parse", "--git-path", "index"), index
    )
    copy = git.with_variables(GIT_INDEX_FILE=str(index))
    await copy.run("read-tree", "--reset", "HEAD")
    gone = [file.old_path for file in files if file.verb in ("deleted", "renamed")]
    await copy.run("update-index", "--force-remove", "-z", "--stdin", input=_listed(gone))
    if whole := [file.path for file in files if file.new and file not in parts]:
        adding = ("add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul")
        await copy.run(*adding, input=_listed(literal(whole)), seconds=LONG_SECONDS)
    for file, content in parts.items():
        id = await git.run("hash-object", "-w", "--no-filters", "--stdin", input=content)
        await copy.run("update-index", "--add", "--cacheinfo", file.new[:6], id, file.path)


def _listed(paths: Sequence[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
