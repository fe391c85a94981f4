"""A copy of a project for one agent to work in, and bringing its changes back. These calls block."""

import os
import re
import secrets
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from tripod.app.workspace.checkpoints.restoring import Disk, RestoreStep
from tripod.app.workspace.checkpoints.shadow import ShadowRepository
from tripod.app.workspace.checkpoints.snapshots import Snapshot, Snapshots
from tripod.app.workspace.checkpoints.versions import LINK, CheckpointError, FileChange, Versions
from tripod.app.workspace.git import ask_git

_UNSETTLED = "unsettled"
_GENERATED = re.compile(
    r"node_modules|\.?venv|__pycache__|\.\w*cache|\.next|\.tox|\.?coverage|\.DS_Store"
    r"|.*\.(pyc|o|class|log|egg-info|tsbuildinfo)"
)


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
    # Where the commits that were made in it stay, once it is removed.
    branch: str = ""
    # The commit that it began from, where that is known.
    start: str = ""

    @property
    def root(self) -> Path:
        return Path(self.folder, "copy", Path(self.source).name)

    @property
    def project(self) -> Path:
        return self.root / Path(self.origin).relative_to(self.source)

    @property
    def snapshots(self) -> Snapshots:
        return Snapshots(Path(self.folder, "base"), self.root, Path(self.folder, "base"))

    def changes(
        self, edited: Iterable[str] = (), ignored: Iterable[str] | None = None
    ) -> tuple[list[FileChange], list[str]]:
        """Those that can be brought back, and the files that cannot.

        Those are too large, or beside the project, or a repository that was made in the copy, or ignored and
        either among what an agent `edited` or among `ignored`. That is all but a tool's usual
        output, unless it is given.
        """
        snapshots, prefix = self.snapshots, os.path.relpath(self.project, self.root) + "/"
        changes, stranded = snapshots.compare(Snapshot(*self.base), now := snapshots.take())
        paths = {os.path.normpath(prefix + path) for path in edited}
        stranded = [*stranded, *(path for path in paths - now.files if snapshots.changed_at(path))]
        stranded = sorted({*stranded, *(self.ignored() if ignored is None else ignored)})
        folders = {folder for one in changes for folder in Path(one.path).parents} | {Path()}
        stranded += sorted(
            str(folder / ".git") for folder in folders if (self.root / folder / ".git").is_dir()
        )
        prefix = prefix.removeprefix("./")
        inside = (
            replace(one, path=one.path[len(prefix) :]) for one in changes if one.path.startswith(prefix)
        )
        return (
            [one for one in inside if (one.path, one.new) not in self.by_check],
            stranded + [one.path for one in changes if not one.path.startswith(prefix)],
        )

    def plan_keeping(
        self, changes: Sequence[FileChange], project: Versions
    ) -> tuple[list[RestoreStep], list[str]]:
        """Also gives the files in conflict."""
        own, steps, conflicts = self.snapshots.versions, [], []
        disk = Disk(project, (change.path for change in changes))
        for change in changes:
            if (now := disk.version(change.path, save=True)) == change.new:
                continue
            try:
                data = own.content(change.new) if now == change.old else self._merged(change, now, project)
            except CheckpointError:
                conflicts.append(change.path)
                continue
            wanted = change.new and f"{change.new.split()[0]} {project.put(data)}"
            steps.append(RestoreStep(change.path, now, wanted, folder=self._folder_gone_with(change.path)))
        return [step for step in steps if step.now != step.wanted], conflicts

    def save_commits(self) -> str:
        """Names the branches that have its commits, which are new ones where no ref holds them."""
        source = Path(self.source)
        if (listed := ask_git(source, "worktree", "list", "--porcelain")) is None:
            if (self.root / ".git").is_file() and (source / ".git").exists():
                raise CheckpointError("git could not say whether it has commits")
            return ""
        place = re.escape(f"/{Path(self.folder).name}/copy/{source.name}")
        if not (head := re.search(rf"^worktree .*{place}\nHEAD (0*[1-9a-f]\w*)$", listed, re.MULTILINE)):
            return ""
        left = (commit for commit in self._left_by_checkouts() if commit != head[1])
        # One by one, since a branch that is made for a later commit may hold an earlier one.
        branches = (self._branch_for(commit, name_existing=commit == head[1]) for commit in (head[1], *left))
        return " and ".join(filter(None, branches))

    def _left_by_checkouts(self) -> list[str]:
        """The latest first."""
        log = (
            ask_git(self.root, "reflog", "--format=%H %gs", "HEAD") if (self.root / ".git").is_file() else ""
        )
        moves = pairwise(line.partition(" ") for line in (log or "").splitlines())
        return list(dict.fromkeys(before[0] for move, before in moves if move[2].startswith("checkout:")))

    def _branch_for(self, commit: str, *, name_existing: bool) -> str:
        source, name = Path(self.source), f"tripod/{Path(self.folder).name}"
        if (
            ask_git(source, "rev-list", "-1", commit, "--not", "--branches", "--tags", "--remotes", "HEAD")
            == ""
        ):
            # The agent may have made a branch, or an earlier try may have.
            tips = ("for-each-ref", "--format=%(refname:short)", "--points-at", commit, "--no-merged=HEAD")
            return (ask_git(source, *tips, "refs/heads") or "").partition("\n")[0] if name_existing else ""
        for free in (name, f"{name.replace('/', '-')}-{commit[:7]}"):
            if ask_git(source, "branch", free, commit) is not None:
                return free
        raise CheckpointError("git could not make a branch for its commits")

    def mark_unsettled(self) -> None:
        """While it is being made or removed. The next start removes it, unless a conversation has it."""
        Path(self.folder).mkdir(parents=True, exist_ok=True)
        Path(self.folder, _UNSETTLED).write_bytes(os.fsencode(self.source))

    def mark_settled(self) -> None:
        Path(self.folder, _UNSETTLED).unlink(missing_ok=True)

    def remove(self) -> None:
        ask_git(Path(self.source), "worktree", "remove", "--force", "--force", str(self.root), seconds=60)
        # The mark goes last.
        for part in (self.root.parent, self.snapshots.folder, self.folder):
            shutil.rmtree(part, ignore_errors=True)

    def ignored(self) -> list[str]:
        """Apart from tools' usual output."""
        if not (self.root / ".git").is_file():
            return []
        listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        listed = ask_git(self.root, *listing, seconds=120)
        if listed is None and ask_git(self.root, "rev-parse") is not None:
            raise CheckpointError("git could not list its ignored files")
        paths = sorted(filter(None, (listed or "").split("\0")))
        # git also lists a folder that holds nothing but what it goes on to list.
        innermost = (
            path
            for path, after in pairwise((*paths, ""))
            if not (path.endswith("/") and after.startswith(path))
        )
        unknown = (path for path in innermost if not any(map(_GENERATED.fullmatch, path.split("/"))))
        return [path for path in unknown if not (self.root / path / "CACHEDIR.TAG").exists()]

    def _folder_gone_with(self, path: str) -> str:
        folders = map(str, Path(path).parents[-2::-1])
        return next((folder for folder in folders if not (self.project / folder).is_dir()), "")

    def _merged(self, change: FileChange, now: str, project: Versions) -> bytes:
        own = self.snapshots.versions
        if any(not version or version.startswith(LINK) for version in (now, change.old, change.new)):
            raise CheckpointError("There is nothing to merge")
        sides = {"now": project.content(now), "old": own.content(change.old), "new": own.content(change.new)}
        with TemporaryDirectory(dir=self.folder) as folder:
            for name, data in sides.items():
                Path(folder, name).write_bytes(data)
            return os.fsencode(
                ShadowRepository(self.snapshots.folder).git(Path(folder), "merge-file", "-p", *sides)
            )


def copy_folder(home: Path, project: Path) -> Worktree:
    """For a project that can have no branch."""
    worktree = Worktree(str(project), str(project), str(home / "worktrees" / secrets.token_hex(6)))
    return match_source(home, worktree)


def match_source(home: Path, worktree: Worktree) -> Worktree:
    """Makes its files the source's to the byte, which a checkout may not, and takes that as its base."""
    source, root = Path(worktree.source), worktree.root
    try:
        worktree.mark_unsettled()
        worktree.project.mkdir(parents=True, exist_ok=True)
        for path in Snapshots(home, source, worktree.snapshots.folder).files():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            if (source / path).is_symlink() or (source / path).is_file():
                (root / path).unlink(missing_ok=True)
                shutil.copy2(source / path, root / path, follow_symlinks=False)
        base = worktree.snapshots.take()
    except (OSError, CheckpointError) as error:
        worktree.remove()
        raise CheckpointError(str(error)) from None
    return replace(worktree, base=(base.tree, base.left_out))


def unsettled_worktrees(home: Path) -> list[Worktree]:
    marks = {mark: os.fsdecode(mark.read_bytes()) for mark in home.glob(f"worktrees/*/{_UNSETTLED}")}
    return [Worktree(source, source, str(mark.parent)) for mark, source in marks.items()]


def can_have_branches(project: Path) -> bool:
    has_commit = ask_git(project, "rev-parse", "--show-toplevel", "--verify", "HEAD")
    return bool(has_commit) and ask_git(project, "check-ignore", "-q", ".") is None
