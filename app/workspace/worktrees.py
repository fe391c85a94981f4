"""A copy of a project for one agent to work in, and bringing its changes back. These calls block."""

import os
import secrets
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tripod.app.workspace.checkpoints.restoring import Step
from tripod.app.workspace.checkpoints.shadow import Shadow
from tripod.app.workspace.checkpoints.snapshots import Snapshot, Snapshots
from tripod.app.workspace.checkpoints.versions import LINK, CheckpointError, FileChange, Versions
from tripod.app.workspace.git import ask_git


@dataclass(frozen=True)
class Worktree:
    origin: str
    # What was copied: the repository that the project is in, or else the project.
    source: str
    # Holds the copy, and the snapshot of how that began.
    folder: str
    base: tuple[str, str] = ("", "")
    # The paths and versions that only the check command wrote.
    by_check: tuple[tuple[str, str], ...] = ()
    kept: bool = False
    removed: bool = False

    @property
    def root(self) -> Path:
        return Path(self.folder, "copy", Path(self.source).name)

    @property
    def project(self) -> Path:
        return self.root / Path(self.origin).relative_to(self.source)

    @property
    def snapshots(self) -> Snapshots:
        return Snapshots(Path(self.folder, "base"), self.root, Path(self.folder, "base"))

    def changes(self, edited: Iterable[str] = ()) -> tuple[list[FileChange], list[str]]:
        """Those that can be brought back, and the files that cannot.

        Those are too large, or beside the project, or ignored and yet among what an agent `edited`.
        """
        snapshots, prefix = self.snapshots, os.path.relpath(self.project, self.root) + "/"
        changes, stranded = snapshots.compare(Snapshot(*self.base), now := snapshots.take())
        paths = {os.path.normpath(prefix + path) for path in edited}
        stranded = sorted({*stranded, *(path for path in paths - now.files if snapshots.changed_at(path))})
        prefix = prefix.removeprefix("./")
        inside = (
            replace(one, path=one.path[len(prefix) :]) for one in changes if one.path.startswith(prefix)
        )
        return (
            [one for one in inside if (one.path, one.new) not in self.by_check],
            stranded + [one.path for one in changes if not one.path.startswith(prefix)],
        )

    def plan_keeping(self, changes: Iterable[FileChange], project: Versions) -> tuple[list[Step], list[str]]:
        """Also gives the files in conflict."""
        own, steps, conflicts = self.snapshots.versions, [], []
        for change in changes:
            if (now := project.current(change.path, save=True)) == change.new:
                continue
            try:
                data = own.content(change.new) if now == change.old else self._merged(change, now, project)
            except CheckpointError:
                conflicts.append(change.path)
                continue
            steps.append(
                Step(change.path, now, change.new and f"{change.new.split()[0]} {project.put(data)}")
            )
        return [step for step in steps if step.now != step.wanted], conflicts

    def remove(self) -> None:
        ask_git(Path(self.source), "worktree", "remove", "--force", "--force", str(self.root), seconds=60)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _merged(self, change: FileChange, now: str, project: Versions) -> bytes:
        own = self.snapshots.versions
        if any(not version or version.startswith(LINK) for version in (now, change.old, change.new)):
            raise CheckpointError("There is nothing to merge")
        sides = {"now": project.content(now), "old": own.content(change.old), "new": own.content(change.new)}
        with TemporaryDirectory(dir=self.folder) as folder:
            for name, data in sides.items():
                Path(folder, name).write_bytes(data)
            return os.fsencode(Shadow(self.snapshots.folder).git(Path(folder), "merge-file", "-p", *sides))


def create_worktree(home: Path, project: Path) -> Worktree:
    """As the project is now, without its ignored files. A plain folder gets a plain copy."""
    repository = _repository_of(project)
    worktree = Worktree(
        str(project), str(repository or project), str(home / "worktrees" / secrets.token_hex(6))
    )
    source, root = Path(worktree.source), worktree.root
    try:
        files = Snapshots(home, source, worktree.snapshots.folder).files()
        # The files are copied, not checked out, so that they are the same to the byte.
        adding = ("worktree", "add", "--detach", "--no-checkout", str(root))
        if repository and (ask_git(source, *adding) is None or ask_git(root, "read-tree", "HEAD") is None):
            raise CheckpointError("git could not add a worktree")
        worktree.project.mkdir(parents=True, exist_ok=True)
        for path in files:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            if (source / path).is_symlink() or (source / path).is_file():
                shutil.copy2(source / path, root / path, follow_symlinks=False)
        base = worktree.snapshots.take()
    except (OSError, CheckpointError) as error:
        worktree.remove()
        raise CheckpointError(str(error)) from None
    return replace(worktree, base=(base.tree, base.left_out))


def _repository_of(project: Path) -> Path | None:
    top = ask_git(project, "rev-parse", "--show-toplevel", "--verify", "HEAD")
    if not top or ask_git(project, "check-ignore", "-q", ".") is not None:
        return None
    return Path(top.rsplit("\n", 2)[0]).resolve()
