"""Asks git about a project without changing it, or running anything that the repository names. Blocks."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

_DEADLINE_SECONDS = 10
_INERT = {"core.fsmonitor": "false", "core.hooksPath": os.devnull}
# These would point git at the repository that Tripod was started from.
_ELSEWHERE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
_SHORT_HASH = 7


@dataclass(frozen=True)
class Branch:
    # The commit, when the head is detached.
    name: str
    changes: int


def ask_git(
    project: Path,
    *arguments: str,
    settings: Mapping[str, str] | None = None,
    seconds: float = _DEADLINE_SECONDS,
) -> str | None:
    """None for a plain folder, and when git is missing, fails or takes too long."""
    environment = {name: value for name, value in os.environ.items() if name not in _ELSEWHERE}
    overrides = {**_INERT, **(settings or {})}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}
    environment["GIT_CONFIG_COUNT"] = str(len(overrides))
    for number, (key, value) in enumerate(overrides.items()):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    try:
        done = subprocess.run(
            # A git older than 2.31 takes settings only as arguments.
            ["git", *(word for pair in _INERT.items() for word in ("-c", "=".join(pair))), *arguments],
            cwd=project,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=seconds,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout)


def read_branch(project: Path) -> Branch | None:
    status = ask_git(
        project,
        *("status", "--porcelain=v2", "--branch", "-z", "--untracked-files=normal", "--no-renames"),
        # Looking inside a submodule would run git under that repository's settings.
        *("--no-ahead-behind", "--ignore-submodules=dirty", "--", "."),
        settings=_without_own_filters(project),
    )
    if status is None:
        return None
    records = status.split("\0")[:-1]
    headers = dict(record[2:].split(" ", 1) for record in records if record.startswith("# "))
    head = headers["branch.head"]
    name = headers["branch.oid"][:_SHORT_HASH] if head == "(detached)" else head
    return Branch(os.fsencode(name).decode(errors="replace"), len(records) - len(headers))


def uncommitted(project: Path) -> set[str]:
    """The files that a commit could take; none in a plain folder."""
    questions = (
        ("ls-files", "-z", "--modified", "--others", "--exclude-standard"),
        ("diff", "-z", "--cached", "--name-only", "--relative", "--no-renames"),
    )
    settings = _without_own_filters(project)
    answers = (ask_git(project, *question, settings=settings) or "" for question in questions)
    return {path for answer in answers for path in answer.split("\0")[:-1]}


def commit_command(project: Path, paths: Sequence[str], message: str) -> str:
    """For sh. It commits these files, and leaves the index as it was if that fails."""
    untracked = set((ask_git(project, "ls-files", "-z", "--others", "--exclude-standard") or "").split("\0"))
    commit = f"git commit -m {shlex.quote(message)} -- {_literally(paths)}"
    if not (new := _literally(path for path in paths if path in untracked)):
        return commit
    return f"git add -N -- {new} && {commit} || {{ git reset -q -- {new}; exit 1; }}"


def _literally(paths: Iterable[str]) -> str:
    return shlex.join(f":(literal){path}" if re.search(r"^:|[*?\[\\]", path) else path for path in paths)


def _without_own_filters(project: Path) -> dict[str, str]:
    """`git status` pipes a touched file through its filter, which is a command."""
    listed = ask_git(project, "config", "-z", "--show-scope", "--name-only", "--get-regexp", r"^filter\.")
    words = (listed or "").split("\0")
    pairs = zip(words[0::2], words[1::2], strict=False)
    return {key: "" for scope, key in pairs if scope not in ("system", "global")}
