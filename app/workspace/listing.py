"""The paths in a project that .gitignore leaves in. Blocks."""

import os
import time
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from pathlib import Path

import rignore

from tripod.app.workspace.git import ask_git

# A project can be a whole home folder.
_MOST_FILES = 500_000
_WALK_SECONDS = 20
_SUBMODULE_MODE = "160000"


def list_paths(project: Path) -> list[str]:
    """Files, and their folders with a closing slash. Shallow and short ones come first."""
    # git lists nothing in a folder that a repository above it ignores.
    found = islice(_known_to_git(project) or _walk(project), _MOST_FILES)
    # The rest have names that cannot be typed or shown.
    paths = {path for path in found if path.isprintable()}
    for folder in {path.rpartition("/")[0] for path in paths}:
        while folder and f"{folder}/" not in paths:
            paths.add(f"{folder}/")
            folder = folder.rpartition("/")[0]
    # One sort of everything would hold the interpreter's lock, and so the event loop, throughout.
    by_depth: dict[tuple[bool, int, int], list[str]] = {}
    for path in paths:
        by_depth.setdefault((path[0] == ".", path.count("/", 0, -1), len(path)), []).append(path)
    return [path for rank in sorted(by_depth) for path in sorted(by_depth[rank])]


def _known_to_git(project: Path) -> list[str]:
    """Several times quicker than a walk, and knows the files that are tracked though ignored."""
    listed = ask_git(
        project, "ls-files", "-z", "-t", "--stage", "--deleted", "--others", "--exclude-standard"
    )
    files: list[str] = []
    absent: set[str] = set()
    for record in (listed or "").split("\0")[:-1]:
        tag, rest = record[0], record[2:]
        stage, path = ("", rest) if tag == "?" else rest.split("\t", 1)
        # Removed, or left out of a sparse checkout.
        if tag in "RS":
            absent.add(path)
        elif path.endswith("/") or stage.startswith(_SUBMODULE_MODE):
            files += (f"{path.rstrip('/')}/{inner}" for inner in _walk(project / path))
        else:
            files.append(path)
    gone = {path for path in absent if not os.path.lexists(project / path)}
    return [path for path in (*files, *absent) if path not in gone]


def _walk(folder: Path) -> Iterator[str]:
    prefix = len(str(folder).rstrip("/")) + 1
    for path, following in pairwise(chain(_entries(folder), [""])):
        # A folder is followed by what it holds, which spares asking the disk about most entries.
        if following.startswith(f"{path}/") or not path[prefix:]:
            continue
        if path.rfind(".") > path.rfind("/") + 1 or not os.path.isdir(path):  # noqa: PTH112 (never raises)
            yield path[prefix:]


def _entries(folder: Path) -> Iterator[str]:
    deadline = time.monotonic() + _WALK_SECONDS
    walker = rignore.walk(
        folder,
        ignore_hidden=False,
        require_git=False,
        read_ignore_files=False,
        read_parents_ignores=False,
        overrides=["!.git", "!.hg", "!.jj", "!.svn"],
    )
    while time.monotonic() < deadline:
        try:
            yield str(next(walker))
        except StopIteration:
            return
        except (OSError, ValueError):
            # A folder that may not be read, or a name that is not UTF-8.
            continue
