"""Whether the project's git or jj repository is on its main branch, or has conflicts. Blocks."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

from tripod.app.agent_folders import outside_environment
from tripod.app.workspace.git import ask_git

PROBE_SECONDS = 5
_TRUNKS = ("main", "master")
_JJ_FACTS = 'conflict ++ " " ++ local_bookmarks.map(|bookmark| bookmark.name()).join(" ")'


class RepositoryError(Exception):
    """The message says what could not be asked."""


def root_of(project: Path) -> Path | None:
    folders = (project, *project.parents)
    return next((one for one in folders if any(_is_there(one / name) for name in (".git", ".jj"))), None)


def _is_there(path: Path) -> bool:
    """The sandbox puts an empty folder where a repository must not be made."""
    with suppress(OSError):
        return any(path.iterdir())
    return os.path.lexists(path)


def caution(project: Path) -> str:
    """As the end of a sentence; empty if there is none."""
    if not (root := root_of(project)):
        return ""
    conflicted, names = _ask_jj(root) if (root / ".jj").is_dir() else _ask_git(root)
    if conflicted:
        return "while the repository has unresolved conflicts"
    return next((f"directly on {name}" for name in names if name in _TRUNKS), "")


def _ask_git(root: Path) -> tuple[bool, list[str]]:
    # Named outright, or git would pass over a broken repository and answer for one above it.
    answers = (
        ask_git(root, "--git-dir=.git", *question, seconds=PROBE_SECONDS)
        for question in (("branch", "--show-current"), ("ls-files", "--unmerged"))
    )
    if (branch := next(answers)) is None or (unmerged := next(answers)) is None:
        raise RepositoryError("git could not read the repository")
    return bool(unmerged), branch.split()


def _ask_jj(root: Path) -> tuple[bool, list[str]]:
    # Without the first flag, jj would record the working copy in the user's history.
    command = [
        "jj",
        "--ignore-working-copy",
        "--color=never",
        "log",
        "--no-graph",
        "-r",
        "@",
        "-T",
        _JJ_FACTS,
    ]
    try:
        said = subprocess.run(
            command,
            cwd=root,
            env=outside_environment(os.environ),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=PROBE_SECONDS,
            check=True,
        ).stdout.decode(errors="replace")
    except (OSError, subprocess.SubprocessError):
        raise RepositoryError("jj could not read the repository") from None
    return said.startswith("true"), said.split()[1:]
