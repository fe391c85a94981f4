"""Reads a project's folder for the legs, without running anything in it. These calls block."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pyjson5

from tripod.legs.wire import Json

_LARGEST_FILE = 32 * 2**20
_MOST_FILES = 20_000
_MOST_SUBFOLDERS = 3000
_MOST_MATCHES = 200


class TooManyFiles(Exception):
    def __init__(self, directory: Path) -> None:
        self.directory = directory


class FolderReader:
    def __init__(self, project: Path, environment: Mapping[str, str]) -> None:
        self.project = project
        self.environment = environment
        self.home = Path(os.path.realpath(environment.get("HOME") or Path.home()))
        above = (project, *project.parents)
        root = next((one for one in above if _is_checkout(one)), above[-1])
        self.lineage = above[: above.index(root) + 1]
        self.main_checkout = self._main_checkout(root)

    def exists(self, path: Path) -> bool:
        return _exists(path)

    def text(self, path: Path) -> str | None:
        if not _exists(path):
            return ""
        with suppress(OSError):
            if path.is_file() and path.stat().st_size <= _LARGEST_FILE:
                return path.read_text(encoding="utf-8-sig", errors="replace")
        return None

    def settings(self, path: Path) -> Json | None:
        if (text := self.text(path)) is None:
            return None
        try:
            document = pyjson5.decode(text) if text.strip() else {}
        except (pyjson5.Json5Exception, ValueError):
            return None
        return document if isinstance(document, dict) else {}

    def entries(self, directory: Path) -> list[Path]:
        with suppress(OSError, ValueError):
            return sorted(directory.iterdir())
        return []

    def files(self, path: Path, skipping: tuple[str, ...] = (".git",)) -> list[Path]:
        found = list(islice(self._walk(path, skipping, ()), _MOST_FILES + 1))
        if len(found) > _MOST_FILES:
            raise TooManyFiles(path)
        return [one for one in found if not _is_directory(one)]

    def matches(self, directory: Path, pattern: str) -> list[Path]:
        # Above a folder that is in no repository, `**` would search the whole disk.
        if "**" in pattern and directory != self.project and not _is_checkout(self.lineage[-1]):
            return []
        with suppress(OSError, ValueError, IndexError, NotImplementedError):
            return sorted(islice(directory.glob(pattern), _MOST_MATCHES))
        return []

    def subfolders_with(self, name: str) -> list[Path]:
        """The shallowest first, up to a limit."""
        queue, found = [self.project], []
        for directory in islice(queue, _MOST_SUBFOLDERS):
            with suppress(OSError), os.scandir(directory) as entries:
                for entry in sorted(entries, key=lambda entry: entry.name):
                    if entry.name == name and directory not in (self.project, self.home):
                        found.append(directory)
                    elif entry.is_dir(follow_symlinks=False) and not _is_never_source(entry.name):
                        queue.append(Path(entry.path))
        return found

    def _walk(self, path: Path, skipping: tuple[str, ...], above: tuple[str, ...]) -> Iterator[Path]:
        """Follows links, as the agents do."""
        if _exists(path):
            yield path
        if _is_directory(path) and (real := os.path.realpath(path)) not in above:
            if len(above) > 100:
                raise TooManyFiles(path)
            for entry in self.entries(path):
                if entry.name not in skipping:
                    yield from self._walk(entry, skipping, (*above, real))

    def _main_checkout(self, root: Path) -> Path | None:
        """Any folder can claim to be a worktree, so the repository must name it in return."""
        if not (link := self.text(root / ".git") or "").startswith("gitdir:"):
            return None
        with suppress(ValueError):
            private = Path(os.path.realpath(root / link.removeprefix("gitdir:").strip()))
            named = os.path.realpath(private / (self.text(private / "gitdir") or "").strip())
            if named == str(root / ".git") and private.parts[-3:-1] == (".git", "worktrees"):
                return private.parents[2]
        return None


# Unlike Path's own methods, these do not raise where the user may not look.
_exists, _is_directory, _is_file = os.path.exists, os.path.isdir, os.path.isfile


def _is_checkout(folder: Path) -> bool:
    return _is_file(folder / ".git") or _is_file(folder / ".git" / "HEAD")


def _is_never_source(name: str) -> bool:
    return name.startswith(".") or name in ("node_modules", "__pycache__")
