"""Keeps the versions that recent turns changed, and the project as it was last seen. The rest is removed."""

import secrets
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tripod.app.workspace.checkpoints.shadow import ShadowRepository, split
from tripod.app.workspace.checkpoints.versions import CheckpointError, FileChange

KEPT_DAYS = 30
KEPT_MEGABYTES = 1000


def keep(folder: Path, changes: Iterable[FileChange]) -> None:
    ids = {version.rpartition(" ")[2] for change in changes for version in (change.old, change.new)}
    if ids:
        (folder / "kept").mkdir(parents=True, exist_ok=True)
        (folder / "kept" / secrets.token_hex(8)).write_text(" ".join(ids))


def prune(folder: Path) -> None:
    """Nothing else may use the folder meanwhile."""
    with suppress(OSError, CheckpointError):
        oldest = time.time() - KEPT_DAYS * 86400
        lists = sorted(folder.glob("kept/*"), key=lambda file: -file.stat().st_mtime)
        if max(file.stat().st_mtime for file in (folder, *lists)) < oldest:
            shutil.rmtree(folder)
            return
        objects = {file.parent.name + file.name: file for file in folder.glob("objects/??/*")}
        wanted = {
            record.split()[1]
            for record in split(ShadowRepository(folder).git(folder, "ls-files", "-z", "--stage"))
        }
        room = KEPT_MEGABYTES * 2**20
        for listed in lists:
            ids = (set(listed.read_text().split()) & objects.keys()) - wanted
            room -= sum(objects[id].stat().st_size for id in ids)
            if listed.stat().st_mtime < oldest or (room < 0 and listed != lists[0]):
                listed.unlink()
            else:
                wanted |= ids
        for id in objects.keys() - wanted:
            objects[id].unlink()
