"""What one sandbox may write and read. These calls block."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Policy:
    """Every path is absolute, with no link above it. Of those around a file, the nearest decides."""

    home: Path
    writable: tuple[Path, ...]
    # Inside a writable folder, each with what it is.
    protected: Mapping[Path, str]
    other_branches: tuple[Path, ...]
    hidden: Mapping[Path, str]
    # Inside a hidden folder.
    visible: tuple[Path, ...]
    # All that is never writable, wherever it is.
    never_writable: Mapping[Path, str]
    shared_git: Path | None

    def why_hidden(self, path: Path) -> str:
        """What it is, as the end of a sentence. Empty if it can be read."""
        for place in (path, *path.parents):
            if place in self.writable or place in self.visible:
                break
            if place in self.hidden:
                return "" if self.shown_under(path) else f"hidden: {self.hidden[place]}"
        return ""

    def why_read_only(self, path: Path) -> str:
        """Empty if it can be written."""
        for place in (path, *path.parents):
            if place in self.protected:
                return f"protected: {self.protected[place]}"
            if place in self.other_branches:
                return "protected: another branch"
            if place in self.writable:
                return ""
            if place == self.shared_git:
                return "protected: git's data that worktrees share"
            if place in self.hidden:
                break
            if place in self.never_writable:
                return f"protected: {self.never_writable[place]}"
        return self.why_hidden(path) or "outside this task's folders"

    def shown_under(self, folder: Path) -> list[str]:
        """The names that a hidden folder still has."""
        inside = (one for one in (*self.writable, *self.visible) if folder in one.parents)
        return sorted({one.relative_to(folder).parts[0] for one in inside})


def real(path: Path) -> Path:
    """Unlike `resolve`, this does not raise on a loop."""
    return Path(os.path.realpath(path))


def spellings(path: Path) -> set[Path]:
    """The link itself, and what it leads to."""
    return {real(path), real(path.parent) / path.name} if path.name != ".." else {real(path)}


def is_under(path: Path, folders: Iterable[Path]) -> bool:
    return not {path, *path.parents}.isdisjoint(folders)


def new_policy(
    home: Path,
    *,
    writable: Iterable[Path],
    visible: Iterable[Path],
    protected: Mapping[Path, str],
    hidden: Mapping[Path, str],
    other_branches: Iterable[Path],
    shared_git: Path | None,
) -> Policy:
    """Resolves the paths, and leaves out those that would have no effect."""
    writes = tuple(dict.fromkeys(map(real, writable)))
    # A link that is itself hidden has to be shown too.
    reads = {one for path in visible if os.path.lexists(path) for one in spellings(path)}
    opened = {*writes, *reads}
    targets = {real(path): what for path, what in hidden.items()}
    targets = {path: what for path, what in targets.items() if path not in opened and path != Path("/")}

    def is_in_hidden(path: Path) -> bool:
        return next((one in targets for one in path.parents if one in targets or one in opened), False)

    return Policy(
        home,
        writes,
        {
            one: what
            for path, what in protected.items()
            for one in spellings(path)
            if one not in writes and is_under(one, writes)
        },
        tuple(other_branches),
        {path: what for path, what in targets.items() if not is_in_hidden(path)},
        tuple(sorted(path for path in reads if is_in_hidden(path) and not is_under(path, writes))),
        {real(path): what for path, what in protected.items()},
        shared_git,
    )
