"""The ignored files that are copied into a worktree, and which of them have been edited since."""

import fnmatch
import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile

from tripod.app.branches.git import LONG_SECONDS, CommandError, Git, printable
from tripod.app.branches.record import BranchRecord
from tripod.app.conversation.model.errors import Refusal
from tripod.app.settings.project import INCLUDE_FILE
from tripod.app.workspace.checkpoints.versions import CheckpointError, is_direct


async def ignored_to_copy(
    origin: Git, record: BranchRecord, patterns: Sequence[str], *, included: bool
) -> list[str]:
    """`origin` is in the project. With `included`, .worktreeinclude counts too. Raises OSError."""
    listings = [(origin.folder, patterns)] if patterns else []
    for folder in dict.fromkeys((Path(record.source), origin.folder) if included else ()):
        if (file := folder / INCLUDE_FILE).is_file():
            try:
                listings.append((folder, file.read_text("utf-8-sig").splitlines()))
            except UnicodeError:
                raise Refusal(f"{file} is not UTF-8. Save it in that encoding.") from None
    paths = set()
    for folder, lines in listings:
        paths |= set(await _ignored_matches(origin.at(Path(record.source)), folder, lines))
    return sorted(paths)


def unmatched(patterns: Sequence[str], paths: Sequence[str]) -> list[str]:
    """Those that fit no part of any of the paths."""
    wanted = (pattern for pattern in patterns if pattern.strip() and not pattern.startswith(("!", "#")))
    enclosed = [f"/{path}/" for path in paths]
    globs = {one: one.strip().removeprefix("./").strip("/").replace("**/", "*") for one in wanted}
    return [one for one, glob in globs.items() if not fnmatch.filter(enclosed, f"*/{glob}/*")]


async def _ignored_matches(git: Git, folder: Path, lines: Sequence[str]) -> list[str]:
    """Both the patterns and the answer are git's own, so they mean what they would in .gitignore."""
    prefix = str(folder.relative_to(git.folder))
    with NamedTemporaryFile("w", encoding="utf-8") as file:
        file.write("\n".join(_from_root(line, prefix) for line in lines))
        file.flush()
        listing = ("ls-files", "-z", "--others", "--ignored", f"--exclude-from={file.name}", "--", prefix)
        matches = await git.output("--literal-pathspecs", *listing, seconds=LONG_SECONDS)
    ignored = (
        await git.output("check-ignore", "-z", "--stdin", input=matches, success=(0, 1)) if matches else b""
    )
    # A repository within is listed as a folder.
    return [path for path in os.fsdecode(ignored).split("\0")[:-1] if not path.endswith("/")]


def _from_root(pattern: str, prefix: str) -> str:
    sign, rest = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    if "/" not in rest.rstrip().rstrip("/") or rest.startswith("#"):
        return pattern
    return f"{sign}/{'' if prefix == '.' else f'{prefix}/'}{rest.removeprefix('./').lstrip('/')}"


def copy_files(source: Path, root: Path, paths: Iterable[str]) -> list[str]:
    """What is there stays, and nothing is written through a link. Blocks."""
    copied = []
    for path in paths:
        if not os.path.lexists(root / path) and is_direct(root.resolve(), path):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source / path, root / path, follow_symlinks=False)
            copied.append(printable(path))
    return copied


def all_ignored(record: BranchRecord) -> list[str]:
    """Blocks."""
    try:
        return record.worktree.ignored()
    except CheckpointError as error:
        raise CommandError(f"{error}.") from None


def edited_ignored(record: BranchRecord) -> list[str]:
    """Those that removing the worktree would lose for good. Blocks."""
    return [
        name
        for path in all_ignored(record)
        if (name := printable(path)) in record.edited
        or _has_changed(record.root / path, record.checked if name in record.generated else record.prepared)
    ]


def _has_changed(path: Path, since: float) -> bool:
    try:
        files = (one for one in path.rglob("*") if not one.is_dir()) if path.is_dir() else [path]
        return any(file.lstat().st_ctime > since for file in files)
    except OSError:
        return True
