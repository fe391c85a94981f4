"""Asks git about a project without changing it, or running anything that the repository names. Blocks."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tripod.app.agent_folders import outside_environment
from tripod.app.workspace.filtered_files import unchanged_files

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


def own_environment(inherited: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in inherited.items() if name not in _ELSEWHERE}


def inert_environment(inherited: Mapping[str, str], settings: Mapping[str, str]) -> dict[str, str]:
    environment = own_environment(inherited) | {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}
    return with_settings(environment, {**_INERT, **settings})


def with_settings(inherited: Mapping[str, str], overrides: Mapping[str, str]) -> dict[str, str]:
    environment = dict(inherited)
    # After the user's own, which can be what lets git read the repository at all.
    own = int(count) if (count := environment.get("GIT_CONFIG_COUNT", "")).isdecimal() else 0
    environment["GIT_CONFIG_COUNT"] = str(own + len(overrides))
    for number, (key, value) in enumerate(overrides.items(), own):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return environment


def ask_git(
    project: Path,
    *arguments: str,
    settings: Mapping[str, str] | None = None,
    seconds: float = _DEADLINE_SECONDS,
) -> str | None:
    """None for a plain folder, and when git is missing, fails or takes too long."""
    environment = inert_environment(outside_environment(os.environ), settings or {})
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
    settings = without_own_filters(project)
    status = ask_git(
        project,
        *("status", "--porcelain=v2", "--branch", "-z", "--untracked-files=normal", "--no-renames"),
        # Looking inside a submodule would run git under that repository's settings.
        *("--no-ahead-behind", "--ignore-submodules=dirty", "--", "."),
        settings=settings,
    )
    if status is None:
        return None
    records = status.split("\0")[:-1]
    headers = dict(record[2:].split(" ", 1) for record in records if record.startswith("# "))
    head = headers["branch.head"]
    name = headers["branch.oid"][:_SHORT_HASH] if head == "(detached)" else head
    changes = len(records) - len(headers) - len(only_touched(project, records, settings))
    return Branch(os.fsencode(name).decode(errors="replace"), changes)


def only_touched(project: Path, records: Sequence[str], filters: Iterable[str]) -> set[str]:
    """The files that git reports as modified only because their filter was not run."""
    names = {key.removeprefix("filter.").rpartition(".")[0] for key in filters}
    patterns = [f":(attr:filter={name})" for name in names if re.fullmatch(r"[\w-]+", name)]
    if not patterns:
        return set()
    listed = ask_git(project, "ls-files", "-z", "--stage", "--debug", "--", *patterns) or ""
    prefix = (ask_git(project, "rev-parse", "--show-prefix") or "").removesuffix("\n")
    fields = (record.split(" ", 8) for record in records if record.startswith("1 .M "))
    modified = {field[8].removeprefix(prefix) for field in fields if field[4] == field[5]}
    return modified & unchanged_files(project, listed, modified)


def uncommitted(project: Path) -> set[str]:
    """The files that a commit could take; none in a plain folder."""
    questions = (
        ("ls-files", "-z", "--modified", "--others", "--exclude-standard"),
        ("diff", "-z", "--cached", "--name-only", "--relative", "--no-renames"),
    )
    settings = without_own_filters(project)
    answers = (ask_git(project, *question, settings=settings) or "" for question in questions)
    return {path for answer in answers for path in answer.split("\0")[:-1]}


def without_own_filters(project: Path) -> dict[str, str]:
    """`git status` pipes a touched file through its filter, which is a command."""
    listed = ask_git(project, "config", "-z", "--show-scope", "--name-only", "--get-regexp", r"^filter\.")
    words = (listed or "").split("\0")
    pairs = zip(words[0::2], words[1::2], strict=False)
    return {key: "" for scope, key in pairs if scope not in ("system", "global")}
