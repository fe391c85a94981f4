"""Which of a repository's files a commit needs, and which of them git would run. These calls block.

The layout is read from the files and checked both ways, since a project can claim any repository as its own.
"""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tripod.app.workspace.git import ask_git

_SETTINGS, _HOOKS = "git's settings", "git's hooks"
_MOST_BRANCHES = 50


@dataclass(frozen=True)
class Repository:
    root: Path
    # The worktree's own folder of git data, and the one that all worktrees share.
    own: Path
    common: Path


@dataclass
class GitPaths:
    writable: list[Path] = field(default_factory=list)
    # Each with what it is.
    protected: dict[Path, str] = field(default_factory=dict)
    # Protected too, but git rewrites them all the time, which lifts that.
    other_branches: list[Path] = field(default_factory=list)
    # Protected folders that are to be made if they are missing, and removed again.
    placeholders: list[Path] = field(default_factory=list)
    # For a worktree: the folder that it shares, in which git must be able to make a lock.
    shared: Path | None = None


def repository_of(folder: Path) -> Repository | None:
    for root in (folder, *folder.parents):
        link = root / ".git"
        if os.path.isfile(link / "HEAD") or os.path.isfile(link):  # noqa: PTH113 (Path's raises on EACCES)
            return None if link.is_symlink() else _verified(root, link)
    return None


def _verified(root: Path, link: Path) -> Repository | None:
    if link.is_dir():
        return Repository(root, link, link)
    with suppress(OSError, ValueError):
        own = _named_in(link)
        if own.parent.name == "worktrees" and _named_in(own / "gitdir") == link:
            return Repository(root, own, own.parent.parent)
        # A submodule's settings name its checkout.
        checkout = ask_git(Path("/"), "config", "--file", str(own / "config"), "core.worktree") or ""
        if checkout and (own / checkout.removesuffix("\n")).resolve() == root:
            return Repository(root, own, own)
    return None


def _named_in(file: Path) -> Path:
    return (file.parent / os.fsdecode(file.read_bytes()).removeprefix("gitdir:").strip()).resolve()


def git_paths(repository: Repository, branch: str) -> GitPaths:
    """Makes those that must exist. `branch` is a worktree's own, or empty for the one that is checked out."""
    own, common = repository.own, repository.common
    paths = GitPaths([own])
    for name in ("modules", *(("hooks", "worktrees") if own == common else ())):
        with suppress(FileExistsError):
            (own / name).mkdir()
    if not os.path.lexists(own / "config.worktree"):
        (own / "config.worktree").touch()
    paths.protected |= {
        own / name: _SETTINGS for name in ("config", "config.worktree", "commondir", "gitdir")
    }
    paths.protected |= {own / "hooks": _HOOKS, own / "modules": "the submodules' git data"}
    paths.protected[own / "worktrees"] = "the git data of other worktrees"
    paths.protected[repository.root / ".jj"] = "jj's data"
    if own != repository.root / ".git":
        paths.protected[repository.root / ".git"] = "the link to git's data"
    if own != common:
        _add_shared(paths, repository, branch)
    _add_configured(paths, repository.root)
    return paths


def _add_shared(paths: GitPaths, repository: Repository, branch: str) -> None:
    common = paths.shared = repository.common
    branch = branch or (ask_git(repository.root, "branch", "--show-current") or "").strip()
    shared = [common / name for name in ("objects", "reftable", "lfs", "rr-cache")]
    paths.protected |= {common / "objects" / name: "the repository's history" for name in ("pack", "info")}
    if branch and not (common / "reftable").exists():
        ref, log = common / "refs/heads" / branch, common / "logs/refs/heads" / branch
        for file in (ref, log):
            file.parent.mkdir(parents=True, exist_ok=True)
        if not log.exists():
            log.touch()
        # git locks a ref by making a file beside it. It moves no branch whose log it cannot write.
        shared += (ref.parent, log)
        others = sorted(one for one in ref.parent.iterdir() if one != ref and one.suffix != ".lock")
        paths.other_branches = sorted(others, key=lambda one: one.name not in ("main", "master"))[
            :_MOST_BRANCHES
        ]
    paths.writable += (path for path in shared if path.resolve() == path and path.exists())


def _add_configured(paths: GitPaths, root: Path) -> None:
    """git's settings can name hooks, and more settings, among the project's own files."""
    wanted = r"^(core\.hookspath|core\.fsmonitor|include(if\..*)?\.path)$"
    listed = ask_git(root, "config", "-z", "--show-origin", "--type=path", "--get-regexp", wanted) or ""
    words = listed.split("\0")
    for origin, setting in zip(words[0::2], words[1::2], strict=False):
        key, _, value = setting.partition("\n")
        if not (origin.startswith("file:") and value):
            continue
        if key == "core.hookspath":
            # husky's hooks are in `_`, and run the scripts beside it.
            hooks = (root / value).parent if Path(value).name == "_" else root / value
            paths.protected[hooks] = _HOOKS
            paths.placeholders.append(hooks)
        elif key == "core.fsmonitor" and "/" in value:
            paths.protected[root / value] = _HOOKS
        elif key != "core.fsmonitor":
            paths.protected[(root / origin.removeprefix("file:")).parent / value] = _SETTINGS
