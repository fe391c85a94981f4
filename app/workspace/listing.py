"""The paths in a project that .gitignore leaves in. Blocks."""

import hashlib
import os
import time
from collections.abc import Iterator, Set
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path

import rignore

from tripod.app.workspace.git import ask_git

# A project can be a whole home folder.
_MOST_FILES = 500_000
_WALK_SECONDS = 20
_SUBMODULE_MODE = "160000"
_ALL_FILES = ("ls-files", "-z", "-t", "--stage", "--deleted", "--others", "--exclude-standard")


@dataclass(frozen=True)
class Listed:
    files: list[str]
    is_whole: bool
    # Of git's answer, where that alone decides the files.
    digest: bytes | None = None


def list_files(project: Path, earlier: Listed | None = None) -> Listed:
    """Gives `earlier` back if it is plain that nothing has changed."""
    began = time.monotonic()
    # Several times quicker than a walk, and knows the files that are tracked though ignored.
    answer = ask_git(project, *_ALL_FILES) or ""
    digest = hashlib.sha256(os.fsencode(answer)).digest()
    if earlier and earlier.digest == digest:
        return earlier
    known, is_only_gits = _known_to_git(project, answer)
    # git lists nothing in a folder that a repository above it ignores.
    found = list(islice(known or _walk(project), _MOST_FILES))
    is_whole = len(found) < _MOST_FILES and time.monotonic() - began < _WALK_SECONDS
    # The rest have names that cannot be typed or shown.
    files = [path for path in found if path.isprintable()]
    return Listed(files, is_whole, digest if known and is_only_gits else None)


def list_paths(project: Path) -> list[str]:
    """Files, and their folders with a closing slash."""
    paths = set(list_files(project).files)
    for folder in {path.rpartition("/")[0] for path in paths}:
        while folder and f"{folder}/" not in paths:
            paths.add(f"{folder}/")
            folder = folder.rpartition("/")[0]
    return shallow_first(paths)


def shallow_first(paths: Set[str]) -> list[str]:
    """Among those of one depth, short ones come first."""
    # One sort of everything would hold the interpreter's lock, and so the event loop, throughout.
    by_depth: dict[tuple[bool, int, int], list[str]] = {}
    for path in paths:
        by_depth.setdefault((path[0] == ".", path.count("/", 0, -1), len(path)), []).append(path)
    return [path for rank in sorted(by_depth) for path in sorted(by_depth[rank])]


def _known_to_git(project: Path, answer: str) -> tuple[list[str], bool]:
    """Also tells whether the answer alone decides them."""
    is_only_gits = True
    files: list[str] = []
    absent: set[str] = set()
    for record in answer.split("\0")[:-1]:
        tag, rest = record[0], record[2:]
        stage, path = ("", rest) if tag == "?" else rest.split("\t", 1)
        # Removed, or left out of a sparse checkout.
        if tag in "RS":
            absent.add(path)
            is_only_gits &= tag == "R"
        elif path.endswith("/") or stage.startswith(_SUBMODULE_MODE):
            is_only_gits = False
            # A link in a submodule's place could lead out of the project.
            if os.path.realpath(project / path) == str(project.resolve() / path):
                files += (f"{path.rstrip('/')}/{inner}" for inner in _walk(project / path))
        else:
            files.append(path)
    gone = {path for path in absent if not os.path.lexists(project / path)}
    return [path for path in (*files, *absent) if path not in gone], is_only_gits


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
