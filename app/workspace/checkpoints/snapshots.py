"""Takes snapshots of one project, and compares them."""

import hashlib
import json
import os
import stat
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path, PurePosixPath

from tripod.app.workspace.checkpoints.inventory import inventory
from tripod.app.workspace.checkpoints.shadow import ShadowRepository, split
from tripod.app.workspace.checkpoints.spelling import colliding, misspelled
from tripod.app.workspace.checkpoints.versions import (
    ABSENT,
    CheckpointError,
    FileChange,
    LimitError,
    Versions,
    is_direct,
)
from tripod.app.workspace.repository import root_of

MOST_FILES = 200_000
LARGEST_FILE_MEGABYTES = 20
MOST_NEW_MEGABYTES = 1000
LONGEST_SECONDS = 60
_FILES_A_BATCH = 5000
# Finding out that a project is too large is itself dear.
_TOO_LARGE_SECONDS = 600
_IGNORED = "ignored"
_OTHERS = stat.S_IRWXG | stat.S_IRWXO
_PERHAPS_MOVED = "A file that no checkpoint holds has gone, and this may be it"


@dataclass(frozen=True)
class Snapshot:
    tree: str
    # Names an object: what was there but was not taken, each with a stamp that changes when it does.
    left_out: str
    files: frozenset[str] = field(default=frozenset(), compare=False)


class Snapshots:
    def __init__(self, home: Path, project: Path, folder: Path | None = None) -> None:
        self.project = project
        self.folder = folder or home / "checkpoints" / hashlib.sha256(os.fsencode(project)).hexdigest()[:16]
        self.versions = Versions(project, self.folder / "objects")
        self.latest: Snapshot | None = None
        self._home = os.path.relpath(home, project) + "/"
        self._shadow = ShadowRepository(self.folder)
        self._git = partial(self._shadow.git, project)
        self._lock = threading.Lock()
        self._in_index: frozenset[str] | None = None
        self._too_large = ("", 0.0)
        self.abandoned = False

    def take(self) -> Snapshot:
        self._refuse_home()
        with self._lock:
            if time.monotonic() < self._too_large[1]:
                raise LimitError(self._too_large[0])
            try:
                # A file that is being written can fail git once.
                with suppress(CheckpointError):
                    if self._in_index is not None:
                        return self._take()
                return self._take()
            except OSError as error:
                where = f": {error.filename}" if error.filename else ""
                raise CheckpointError(f"{error.strerror}{where}") from None

    def files(self) -> list[str]:
        """All that are not ignored, the large ones too. Nothing is stored."""
        self._refuse_home()
        self._shadow.prepare()
        present, _, left_out = self._survey(frozenset())
        return [*present, *(path for path, stamp in left_out.items() if stamp != _IGNORED)]

    def compare(self, before: Snapshot, after: Snapshot) -> tuple[list[FileChange], list[str]]:
        """Also gives the files that changed but are in only one of the two, or in neither."""
        if before == after:
            return [], []
        was, now = (json.loads(self.versions.content(one.left_out)) for one in (before, after))
        uncovered = {path for path, stamp in (*was.items(), *now.items()) if stamp != _IGNORED}
        uncovered = {path for path in uncovered if was.get(path) != now.get(path)}
        lost = {path for path in was.keys() - now.keys() if self.changed_at(path) is None}
        changes = []
        for change in self._differences(before.tree, after.tree):
            # A file that is no longer ignored was not created, and one that now is was not deleted.
            if (change.old or not _among(change.path, was)) and (change.new or not _among(change.path, now)):
                changes.append(replace(change, doubt=_PERHAPS_MOVED) if lost and not change.old else change)
        return changes, sorted(uncovered | lost)

    def changed_at(self, path: str) -> float | None:
        try:
            return os.lstat(f"{self.project}/{path}").st_ctime
        except (OSError, ValueError):
            return None

    def changed_by(self, path: str) -> float:
        """The latest that it can have changed. Deleting a file touches its folder."""
        folders = map(self.changed_at, map(str, PurePosixPath(path).parents))
        return self.changed_at(path) or next(filter(None, folders), time.time())

    def touched_since(self, moment: float, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if self.changed_by(path) >= moment]

    def differing_from(self, before: Snapshot) -> set[str]:
        """Those of its files that may have changed since. Cheaper than a snapshot, and stores nothing."""
        stale = split(self._git("diff-files", "--name-only", "-z"))
        # Another conversation may have taken a snapshot since.
        taken = self._differences(before.tree, (self.latest or before).tree)
        return {*stale, *(change.path for change in taken)}

    def bare_folders(self) -> set[str]:
        """The outermost folders that hold no file of the latest snapshot."""
        listed = split(self._git("ls-files", "-z", "--others", "--directory"))
        return {path[:-1] for path in listed if path.endswith("/")}

    def _refuse_home(self) -> None:
        # It holds keys, and much that other programs write.
        if (home := Path.home().resolve()).is_relative_to(self.project):
            place = "your home folder" if self.project == home else self.project
            raise LimitError(f"Tripod takes no snapshot of {place}. Open a project's own folder")

    def _differences(self, old_tree: str, new_tree: str) -> Iterator[FileChange]:
        if old_tree == new_tree:
            return
        fields = split(self._git("diff-tree", "-r", "-z", "--no-renames", old_tree, new_tree))
        for facts, path in zip(fields[0::2], fields[1::2], strict=True):
            old_mode, new_mode, old, new, _ = facts[1:].split()
            yield FileChange(
                path,
                f"{old_mode} {old}" if int(old_mode) else ABSENT,
                f"{new_mode} {new}" if int(new_mode) else ABSENT,
            )

    def _take(self) -> Snapshot:
        deadline = time.monotonic() + LONGEST_SECONDS
        # Unknown until this has gone well.
        known, self._in_index = self._in_index, None
        if is_first := known is None:
            self._shadow.prepare()
        known = frozenset(split(self._git("ls-files", "-z"))) if known is None else known
        present, changed, left_out = self._survey(known)
        if gone := known - present:
            self._git("update-index", "--force-remove", "-z", "--stdin", paths=gone)
        for start in range(0, len(changed), _FILES_A_BATCH):
            if self.abandoned or time.monotonic() > deadline:
                raise LimitError(f"The snapshot took over {LONGEST_SECONDS} seconds")
            batch = changed[start : start + _FILES_A_BATCH]
            self._git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", paths=batch)
        is_same = self.latest and not (is_first or gone or changed)
        tree = self.latest.tree if self.latest and is_same else self._git("write-tree").strip()
        files = known if is_same else frozenset(present)
        self.latest = Snapshot(tree, self.versions.put(json.dumps(left_out).encode()), files)
        self._in_index = files
        return self.latest

    def _survey(self, known: frozenset[str]) -> tuple[set[str], list[str], dict[str, str]]:
        """The files to hold, those of them to read again, and what is left out."""
        with ThreadPoolExecutor(1) as beside:
            stale = beside.submit(self._git, "diff-files", "--name-only", "-z")
            files, ignored = inventory(self._shadow, self.project, ask_its_git=bool(root_of(self.project)))
        present, left_out = set(files), dict.fromkeys(ignored, _IGNORED)
        doubtful, changed, size = set(split(stale.result())), [], 0
        unexamined = (present - known) | (present & doubtful)
        direct = cache(lambda folder: is_direct(self.project, f"{folder or '.'}/file"))
        others_may_enter = self.project.stat().st_mode & _OTHERS
        while unexamined:
            if len(present) > MOST_FILES:
                raise self._refuse(f"The project has over {MOST_FILES:,} files that are not ignored")
            present.discard(path := unexamined.pop())
            path, facts = path.rstrip("/"), None
            with suppress(OSError):
                if direct(path.rpartition("/")[0]) and not f"{path}/".startswith(self._home):
                    facts = os.lstat(f"{self.project}/{path}")
            if not facts:
                continue
            if stat.S_ISDIR(facts.st_mode):
                inner, unwanted = self._inside(path)
                present |= inner
                unexamined |= (inner - known) | (inner & doubtful)
                left_out |= dict.fromkeys(unwanted, _IGNORED)
            elif self._can_take(path, facts):
                present.add(path)
                changed.append(path)
                size += facts.st_size
                if others_may_enter and not facts.st_mode & _OTHERS:
                    self.versions.mark_private(path)
            else:
                left_out[os.fsencode(path).decode(errors="replace")] = f"{facts.st_size} {facts.st_mtime_ns}"
        if size > MOST_NEW_MEGABYTES * 2**20:
            raise self._refuse(
                f"The project has over {MOST_NEW_MEGABYTES:,} MB of new files that are not ignored"
            )
        if present - known:
            # git lists a file under its old spelling too, for as long as a lookup finds that.
            present -= misspelled(self.project, colliding(present))
        return present, sorted(present.intersection(changed)), left_out

    def _inside(self, path: str) -> tuple[set[str], list[str]]:
        folder = self.project / path
        files, ignored = inventory(self._shadow, folder, ask_its_git=(folder / ".git").exists())
        return {f"{path}/{inner}" for inner in files}, [f"{path}/{inner}" for inner in ignored]

    def _can_take(self, path: str, facts: os.stat_result) -> bool:
        if path != path.encode(errors="replace").decode():
            return False
        small = stat.S_ISREG(facts.st_mode) and facts.st_size <= LARGEST_FILE_MEGABYTES * 2**20
        return stat.S_ISLNK(facts.st_mode) or (small and os.access(f"{self.project}/{path}", os.R_OK))

    def _refuse(self, reason: str) -> CheckpointError:
        self._too_large = (reason, time.monotonic() + _TOO_LARGE_SECONDS)
        return LimitError(reason)


def _among(path: str, left_out: Mapping[str, str]) -> bool:
    return path in left_out or any(str(folder) in left_out for folder in PurePosixPath(path).parents)
