"""What the home holds, and what of that would be pruned."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tripod.app.doctor.check import Check
from tripod.app.roster.files import bytes_under
from tripod.app.upkeep.old_installs import is_shared, old_installs
from tripod.app.upkeep.pruning import Pruner

_FOLDERS = ("installs", "worktrees", "checkpoints", "caches", "attachments", "logs", "probes")
_FILES = {
    "store.db.format-": "store backups",
    "store.db": "store",
    "audit.": "audit",
    "background.log": "logs",
}


@dataclass(frozen=True)
class Item:
    path: str
    bytes: int


@dataclass(frozen=True)
class Holdings:
    # In bytes, the largest first.
    parts: dict[str, int]
    prunable: list[Item]
    # Old installs that stay, because another home may run them.
    shared: list[Item]

    @staticmethod
    def measure(pruner: Pruner) -> "Holdings":
        parts = {"installs": bytes_under(pruner.installs)}
        shared: list[Path] = []
        prunable: list[Path] = []
        # Another check says why a home cannot be read.
        with suppress(OSError):
            for path in pruner.home.glob("*"):
                if path.resolve() != pruner.installs.resolve():
                    parts[_part_of(path)] = parts.get(_part_of(path), 0) + _item(path).bytes
            prunable += pruner.prunable()
            shared += old_installs(pruner.installs) if is_shared(pruner.home, pruner.installs) else ()
        largest = sorted(parts.items(), key=lambda part: -part[1])
        sizes = {name: size for name, size in largest if size}
        return Holdings(sizes, list(map(_item, prunable)), list(map(_item, shared)))

    def checks(self) -> list[Check]:
        sizes = (f"{_size(size):>9}  {name}" for name, size in self.parts.items())
        pruning = _listed("Tripod removes these while it runs:", self.prunable) or ["Nothing to prune"]
        kept = "These old installs stay, since another home may share them. Delete those that none uses:"
        return [
            Check("Disk use", "ok", "\n".join((f"{_size(sum(self.parts.values()))} in all", *sizes))),
            Check("Pruning", "ok", "\n".join((*pruning, *_listed(kept, self.shared)))),
        ]


def _part_of(path: Path) -> str:
    by_start = (part for start, part in _FILES.items() if path.name.startswith(start))
    return path.name if path.name in _FOLDERS else next(by_start, "other")


def _item(path: Path) -> Item:
    with suppress(OSError):
        return Item(os.fspath(path), bytes_under(path) if path.is_dir() else path.lstat().st_size)
    return Item(os.fspath(path), 0)


def _listed(heading: str, items: list[Item]) -> list[str]:
    return [heading, *(f"{_size(item.bytes):>9}  {item.path}" for item in items)] if items else []


def _size(size: int) -> str:
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{size} B"
