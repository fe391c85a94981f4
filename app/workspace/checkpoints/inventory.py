"""Which files a snapshot takes. `git add` would miss those in submodules and nested repositories."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

from tripod.app.workspace.checkpoints.shadow import ShadowRepository, split
from tripod.app.workspace.git import ask_git

_LIST = ("ls-files", "-z", "--others", "--exclude-standard", "--exclude=.jj")
_IGNORED = ("--ignored", "--directory")
# A plain folder often has no .gitignore to say so.
_USUALLY_IGNORED = [f"--exclude={name}" for name in ("node_modules", ".venv", "__pycache__", ".hg", ".svn")]


def inventory(shadow: ShadowRepository, folder: Path, *, ask_its_git: bool) -> tuple[list[str], list[str]]:
    """The files, and what is ignored. A repository inside is one name, as is an ignored folder."""
    with ThreadPoolExecutor(1) as beside:
        if ask_its_git:
            ignored = beside.submit(ask_git, folder, *_LIST, *_IGNORED)
            # Nothing is listed in a folder that a repository above it ignores.
            if (files := ask_git(folder, *_LIST, "--cached")) and (others := ignored.result()) is not None:
                return split(files), _ignored_themselves(split(others))
        plain = (*_LIST, *_USUALLY_IGNORED)
        unwanted = beside.submit(shadow.git, folder, *plain, *_IGNORED, index="none")
        return split(shadow.git(folder, *plain, index="none")), _ignored_themselves(split(unwanted.result()))


def _ignored_themselves(ignored: list[str]) -> list[str]:
    """git also names a folder that only happens to hold nothing else, and then what is in it."""
    pairs = pairwise([*sorted(ignored), ""])
    return [path.rstrip("/") for path, after in pairs if not (path.endswith("/") and after.startswith(path))]
