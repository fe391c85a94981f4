"""The changed files between two states of a repository, or of one turn."""

import asyncio
import hashlib
import os
import re
import shutil
import stat
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from tripod.app.branches.git import Git, literal, printable
from tripod.app.branches.patches import DIFF, WHOLE_FILE, Patch, parse_patch
from tripod.app.conversation.model.errors import Refusal
from tripod.app.workspace.checkpoints.versions import CheckpointError, FileChange, Versions, object_id

SUBMODULE = "160000"
IMAGE_TYPES = {
    "png": "image/png",
    "jpg": "image/jpeg",
    "jpeg": "image/jpeg",
    "gif": "image/gif",
    "webp": "image/webp",
}
_LARGEST_READ = 20 * 2**20
_GENERATED = re.compile(
    r"(.*/)?(.*[.-]lock(\.json|\.yaml|b)?|npm-shrinkwrap\.json|go\.sum|.*\.min\.(js|css)|.*\.(js|css)\.map"
    r"|.*_pb2(_grpc)?\.pyi?|.*\.pb\.go)"
)


@dataclass(frozen=True)
class ChangedFile:
    # From the repository's root. The old one differs for a rename.
    path: str
    old_path: str
    # git's mode and object id, or empty where there is no file. The working tree's id is all zeros.
    old: str
    new: str
    added: int = 0
    removed: int = 0
    is_generated: bool = False
    # Changes whenever either side does.
    signature: str = ""

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys((self.old_path, self.path)))

    @property
    def key(self) -> str:
        """Names both paths in a form or an address, whatever bytes they have."""
        return ":".join(quote(os.fsencode(path)) for path in self.paths)

    @property
    def name(self) -> str:
        return printable(self.path)

    @property
    def old_name(self) -> str:
        return printable(self.old_path)

    @property
    def verb(self) -> str:
        if self.old and self.new:
            return "changed" if self.path == self.old_path else "renamed"
        return "created" if self.new else "deleted"

    @property
    def image_type(self) -> str:
        return IMAGE_TYPES.get(self.path.rpartition(".")[2].lower(), "")

    @property
    def is_submodule(self) -> bool:
        return SUBMODULE in (self.old[:6], self.new[:6])

    @property
    def has_hunks(self) -> bool:
        """Whether a part of its change can be taken alone."""
        return self.old.startswith("100") and self.new.startswith("100")


@dataclass(frozen=True)
class GitChanges:
    git: Git
    old: str
    # Empty for the working tree.
    new: str = ""

    @property
    def _range(self) -> list[str]:
        return ["--find-renames", self.old, *filter(None, [self.new]), "--"]

    async def files(self, paths: Sequence[str] = ()) -> list[ChangedFile]:
        fields = iter(await self.git.fields(*DIFF, "--raw", "-z", *self._range, *literal(paths)))
        files = {}
        for header in fields:
            old_mode, new_mode, old_id, new_id, status = header[1:].split(" ")
            old_path = next(fields)
            path = next(fields) if status[0] in "RC" else old_path
            sides = ((old_mode, old_id), (new_mode, new_id))
            old, new = (f"{mode} {id}" if int(mode) else "" for mode, id in sides)
            files[path] = ChangedFile(path, old_path, old, new)
        return list(files.values())

    async def counts(self, paths: Sequence[str] = ()) -> dict[str, tuple[int, int]]:
        """The lines added and removed, by path."""
        fields = iter(await self.git.fields(*DIFF, "--numstat", "-z", *self._range, *literal(paths)))
        counts = {}
        for line in fields:
            added, removed, path = line.split("\t", 2)
            path = path or (next(fields), next(fields))[1]
            counts[path] = (0, 0) if added == "-" else (int(added), int(removed))
        return counts

    async def described(self, files: Sequence[ChangedFile]) -> list[ChangedFile]:
        """With all their fields, which takes reading them."""
        if not files:
            return []
        names = b"".join(os.fsencode(file.path) + b"\0" for file in files)
        counts, attributes, versions = await asyncio.gather(
            self.counts([path for file in files for path in file.paths]),
            self.git.fields("check-attr", "-z", "--stdin", "linguist-generated", input=names),
            asyncio.to_thread(self.new_versions, files),
        )
        return [
            replace(
                file,
                added=counts.get(file.path, (0, 0))[0],
                removed=counts.get(file.path, (0, 0))[1],
                is_generated=_is_generated(file.path, attribute),
                signature=digest(file.old, version),
            )
            for file, attribute, version in zip(files, attributes[2::3], versions, strict=True)
        ]

    def new_versions(self, files: Sequence[ChangedFile]) -> list[str]:
        """Blocks."""
        return [
            file.new
            if self.new or file.is_submodule
            else file.new[:6] + _on_disk(self.git.folder / file.path)
            for file in files
        ]

    async def patch(self, file: ChangedFile) -> Patch:
        output = await self.git.output(*DIFF, WHOLE_FILE, *self._range, *literal(file.paths))
        return await asyncio.to_thread(parse_patch, output)

    async def content(self, file: ChangedFile, *, old: bool) -> bytes:
        """As it is when checked out."""
        if not (version := file.old if old else file.new):
            raise Refusal("There is no such file.")
        if old or self.new:
            return await self.checked_out(file.old_path if old else file.path, version.partition(" ")[2])
        try:
            return (await asyncio.to_thread(Versions(self.git.folder, Path()).read, file.path))[1]
        except CheckpointError as error:
            raise Refusal(f"{error}.") from None

    async def checked_out(self, path: str, id: str) -> bytes:
        return await self.git.output("cat-file", "--filters", f"--path={path}", id)


@dataclass(frozen=True)
class TurnChanges:
    """Its paths are from the conversation's folder."""

    git: Git
    versions: Versions
    changes: Sequence[FileChange]

    async def files(self, paths: Sequence[str] = ()) -> list[ChangedFile]:
        return [
            ChangedFile(
                *(one.path, one.path, one.old, one.new, one.added, one.removed),
                is_generated=_is_generated(one.path),
                signature=digest(one.old, one.new),
            )
            for one in self.changes
            if not paths or one.path in paths
        ]

    async def described(self, files: Sequence[ChangedFile]) -> list[ChangedFile]:
        return list(files)

    async def patch(self, file: ChangedFile) -> Patch:
        with TemporaryDirectory() as folder:
            for side in ("old", "new"):
                content = await self.content(file, old=side == "old")
                await asyncio.to_thread(Path(folder, side).write_bytes, content)
            comparing = (*DIFF, WHOLE_FILE, "--no-index", "old", "new")
            output = await self.git.at(Path(folder)).output(*comparing, success=(0, 1))
        return await asyncio.to_thread(parse_patch, output)

    async def content(self, file: ChangedFile, *, old: bool) -> bytes:
        try:
            return await asyncio.to_thread(self.versions.content, file.old if old else file.new)
        except CheckpointError as error:
            raise Refusal(f"{error}.") from None


@asynccontextmanager
async def with_new_files(git: Git, paths: Sequence[str] = ()) -> AsyncIterator[Git]:
    """A git whose diffs include untracked files. It writes only to a copy of the index, and locks nothing."""
    index, objects = (await git.run("rev-parse", "--git-path", "index", "--git-path", "objects")).split("\n")
    with TemporaryDirectory() as folder:
        with suppress(FileNotFoundError):
            await asyncio.to_thread(shutil.copy2, git.folder / index, Path(folder, "index"))
        variables = {
            "GIT_INDEX_FILE": f"{folder}/index",
            "GIT_OBJECT_DIRECTORY": folder,
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": '"'
            + re.sub(r'["\\]', r"\\\g<0>", str(git.folder / objects))
            + '"',
        }
        copy = replace(git, environment={**git.environment, **variables})
        present = await asyncio.to_thread(lambda: [one for one in paths if os.path.lexists(git.folder / one)])
        if present or not paths:
            # It fails, and goes on, at a repository within that has no commit.
            adding = ("add", "--intent-to-add", "--ignore-errors", "--ignore-removal")
            await copy.ask("-c", "core.splitIndex=false", *adding, "--", *(literal(present) or ["."]))
        yield copy


def digest(*parts: str) -> str:
    return hashlib.sha256(os.fsencode("\0".join(parts))).hexdigest()[:16]


def _is_generated(path: str, attribute: str = "unspecified") -> bool:
    return bool(_GENERATED.fullmatch(path)) if attribute == "unspecified" else attribute in ("set", "true")


def _on_disk(file: Path) -> str:
    try:
        facts = file.lstat()
        if stat.S_ISREG(facts.st_mode) and facts.st_size <= _LARGEST_READ:
            return _content_id(file, facts.st_size, facts.st_ctime_ns)
        return f"{facts.st_size} {facts.st_mtime_ns}"
    except OSError:
        return ""


@lru_cache(maxsize=5000)
def _content_id(file: Path, size: int, changed: int) -> str:
    return object_id(file.read_bytes())
