"""Removes what Tripod made and no longer needs. A home's snapshots have a pruning of their own."""

import asyncio
import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tripod.app.private_files import write_private
from tripod.app.roster import atomic
from tripod.app.upkeep.old_installs import is_shared, mark_if_shared, old_installs, own_references

KEPT_DAYS = 30
_FIRST_SECONDS, _ROUND_SECONDS = 10, 6 * 3600
_LONGEST_BACKGROUND_LOG = 2**20
# What Tripod writes to the home, and how many days it stays once it is no longer touched.
_EXPIRING = (
    ("logs", r".+\.log(\.1)?", KEPT_DAYS),
    ("probes", r".+\.jsonl", KEPT_DAYS),
    ("caches", r"[0-9a-f]{16}", KEPT_DAYS),
    ("", r"background\.log\.1", KEPT_DAYS),
    ("", r"temporary-[a-z0-9_]{8}|store\.db\.format-\d+\.new", 1),
)
# With anything in them, these may hold the user's work.
_PRUNED_WHEN_EMPTY = ("attachments", "worktrees")


@dataclass(frozen=True)
class Pruner:
    """Its methods block, but for `keep_pruning`."""

    home: Path
    installs: Path
    config_file: Path
    environment: Mapping[str, str]

    async def keep_pruning(self) -> None:
        await asyncio.to_thread(mark_if_shared, self.home, self.installs)
        await asyncio.sleep(_FIRST_SECONDS)
        while True:
            await asyncio.to_thread(self.prune)
            await asyncio.sleep(_ROUND_SECONDS)

    def prunable(self) -> list[Path]:
        found = [*self._expired(), *self._replaced(), *atomic.abandoned(self.installs)]
        return [*_unnamed(found, _process_texts()), *self._empty()]

    def prune(self) -> None:
        for path in self.prunable():
            with suppress(OSError):
                if path.parent.name in _PRUNED_WHEN_EMPTY:
                    path.rmdir()
                elif path.is_relative_to(self.installs):
                    atomic.remove(self.installs, path)
                elif path.is_dir():
                    # A sandbox that starts meanwhile must not find half a cache.
                    with TemporaryDirectory(prefix="temporary-", dir=self.home) as aside:
                        path.rename(Path(aside, path.name))
                else:
                    path.unlink()
        with suppress(OSError):
            _rotate(self.home / "background.log")

    def _expired(self) -> Iterator[Path]:
        for folder, names, days in _EXPIRING:
            yield from _untouched(self.home / folder, names, days)

    def _empty(self) -> Iterator[Path]:
        for name in _PRUNED_WHEN_EMPTY:
            for folder in _untouched(self.home / name, r"[0-9a-f]{12}", 1):
                with suppress(OSError):
                    if not any(folder.iterdir()):
                        yield folder

    def _replaced(self) -> list[Path]:
        if is_shared(self.home, self.installs):
            return []
        return _unnamed(old_installs(self.installs), own_references(self.config_file, self.environment))


def _untouched(folder: Path, names: str, days: int) -> Iterator[Path]:
    # Behind a link is a folder that the user chose, and may keep other things in.
    for path in () if folder.is_symlink() else sorted(folder.glob("*")):
        with suppress(OSError):
            is_old = time.time() - path.lstat().st_mtime > days * 86400
            if is_old and re.fullmatch(names, path.name) and not path.is_symlink():
                yield path


def _unnamed(paths: Iterable[Path], texts: Iterable[str]) -> list[Path]:
    """With the folder's name only, since a text may reach it through a link or `~`."""
    if not (found := list(paths)):
        return []
    text = "\n".join(texts)
    return [path for path in found if f"{path.parent.name}/{path.name}" not in text]


def _process_texts() -> Iterator[str]:
    for process in psutil.process_iter(["exe", "cwd", "cmdline", "environ"]):
        facts = process.info
        yield from (facts["exe"] or "", facts["cwd"] or "", *(facts["cmdline"] or ()))
        yield from (facts["environ"] or {}).values()


def _rotate(log: Path) -> None:
    """In place, because a detached server has it open."""
    if log.stat().st_size > _LONGEST_BACKGROUND_LOG:
        with log.open("rb") as file:
            file.seek(-_LONGEST_BACKGROUND_LOG, os.SEEK_END)
            write_private(log.with_suffix(".log.1"), file.read().decode(errors="replace"))
        os.truncate(log, 0)
