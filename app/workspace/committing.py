"""The shell command that commits chosen files. Blocks."""

import os
import re
import secrets
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tripod.app.workspace.git import ask_git

# Longer text goes in a file: a command line has a limit, and the transcript shows this one.
_LONGEST_ARGUMENTS = 2000
_OPERATIONS = {"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick"}


def unfinished_operation(project: Path) -> str:
    """The one under way, if any, during which git commits nothing less than all that is staged."""
    found = (
        name for head, name in _OPERATIONS.items() if ask_git(project, "rev-parse", "-q", "--verify", head)
    )
    return next(found, "")


def commit_command(project: Path, paths: Sequence[str], message: str, scratch: Path) -> str:
    """For sh. It leaves the index as it was if the commit fails. Raises OSError."""
    untracked = _listed(project, "--others", "--exclude-standard")
    arguments = _Arguments(scratch)
    command = f"git commit {arguments.message(message)}"
    if not unfinished_operation(project):
        # git refuses the name of a file that has become a folder, and removes it for the files inside.
        folders = _folders_above(paths)
        command += f" {arguments.paths([path for path in paths if path not in folders])}"
    elif present := sorted((untracked | _listed(project, "--cached")).intersection(paths)):
        command += f" --include {arguments.paths(present)}"
    if new := [path for path in paths if path in untracked]:
        named, replaced = arguments.paths(new), sorted(_folders_above(new).intersection(paths))
        touched = arguments.paths([*new, *replaced]) if replaced else named
        command = f"git add -N {named} && {command} || {{ git reset -q {touched}; exit 1; }}"
    return arguments.removed_after(command)


def index_commit_command(index: Path, paths: Sequence[str], message: str, scratch: Path) -> str:
    """For sh. It commits another index, and then brings the real one up to date for these paths."""
    arguments = _Arguments(scratch, [index])
    commit = f"GIT_INDEX_FILE={shlex.quote(str(index))} git commit {arguments.message(message)}"
    return arguments.removed_after(f"{commit} && git reset -q {arguments.paths(paths)}")


def _folders_above(paths: Sequence[str]) -> set[str]:
    return {str(folder) for path in paths for folder in Path(path).parents}


def _listed(project: Path, *which: str) -> set[str]:
    return set((ask_git(project, "ls-files", "-z", *which) or "").split("\0"))


@dataclass
class _Arguments:
    scratch: Path
    files: list[Path] = field(default_factory=list)

    def message(self, text: str) -> str:
        return f"-m {shlex.quote(text)}" if len(text) <= _LONGEST_ARGUMENTS else f"-F {self._in_file(text)}"

    def paths(self, paths: Sequence[str]) -> str:
        literal = [f":(literal){path}" if re.search(r"^:|[*?\[\\]", path) else path for path in paths]
        if len(words := shlex.join(literal)) <= _LONGEST_ARGUMENTS:
            return f"-- {words}"
        return "--pathspec-file-nul --pathspec-from-file=" + self._in_file("\0".join(literal))

    def removed_after(self, command: str) -> str:
        removal = shlex.join(("rm", "-f", *map(str, self.files)))
        return f"trap {shlex.quote(removal)} EXIT; {command}" if self.files else command

    def _in_file(self, text: str) -> str:
        self.scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.files.append(file := self.scratch / f"commit-{secrets.token_hex(4)}")
        file.write_bytes(os.fsencode(text))
        return shlex.quote(str(file))
