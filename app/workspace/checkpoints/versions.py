"""Versions of files, kept as git's loose objects. Saving one needs no git, so it works when git does not."""

import hashlib
import os
import secrets
import stat
import zlib
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

LARGEST_COPY_MEGABYTES = 200
LINK, PROGRAM, PLAIN = "120000", "100755", "100644"
# A version is git's mode and object id, with a space between; or this, where there is no file.
ABSENT = ""


class CheckpointError(Exception):
    """The message is the reason, in a user's words."""


class LimitError(CheckpointError):
    """The project is one that Tripod does not snapshot, so trying again will not help."""


class Origin(StrEnum):
    """Whose change it is, the surest first."""

    OWN = "own"
    # Only its timing ties it to one of the turn's commands.
    COMMAND = "command"
    # The turn had a hand in it, or may have had, but does not explain all of it.
    UNSURE = "unsure"
    OTHER = "other"


@dataclass(frozen=True)
class FileChange:
    path: str
    old: str
    new: str
    added: int = 0
    removed: int = 0
    # Why undoing this could take someone else's work.
    doubt: str = ""
    origin: Origin = Origin.OWN
    # The files that were moved here.
    sources: tuple[str, ...] = ()
    # The outermost folder that came or went with the file.
    folder: str = ""

    @property
    def verb(self) -> str:
        return "changed" if self.old and self.new else "created" if self.new else "deleted"


def is_direct(project: Path, path: str) -> bool:
    """False when a folder on the way is a link, which could lead anywhere."""
    folder = (project / path).parent
    return os.path.realpath(folder) == str(folder)


@dataclass(frozen=True)
class Versions:
    project: Path
    objects: Path

    def current(self, path: str, *, save: bool = False) -> str:
        try:
            mode, data = self._read_file(path)
            return f"{mode} {self.put(data) if save else object_id(data)}" if mode else ABSENT
        except OSError as error:
            raise CheckpointError(error.strerror) from None

    def read(self, path: str) -> tuple[str, bytes]:
        """The current version, with its contents."""
        try:
            mode, data = self._read_file(path)
        except OSError as error:
            raise CheckpointError(error.strerror) from None
        return f"{mode} {object_id(data)}" if mode else ABSENT, data

    def put(self, data: bytes) -> str:
        id, whole = _object(data)
        if not (file := self.file_of(id)).exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            draft = file.with_name(f"tmp_{secrets.token_hex(8)}")
            try:
                draft.write_bytes(zlib.compress(whole, 1))
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)
        return id

    def content(self, version: str) -> bytes:
        try:
            whole = zlib.decompress(self.file_of(version).read_bytes()) if version else b""
        except (OSError, zlib.error):
            raise CheckpointError("Its saved copy has been pruned") from None
        return whole.partition(b"\0")[2]

    def mark_private(self, path: str) -> None:
        """git keeps no such mode, and a deleted key must not come back readable by all."""
        self._private_mark(path).parent.mkdir(parents=True, exist_ok=True)
        self._private_mark(path).touch()

    def was_private(self, path: str) -> bool:
        return self._private_mark(path).exists()

    def _private_mark(self, path: str) -> Path:
        return self.objects.with_name("private") / hashlib.sha256(os.fsencode(path)).hexdigest()

    def file_of(self, version: str) -> Path:
        id = version.rpartition(" ")[2]
        return self.objects / id[:2] / id[2:]

    def _read_file(self, path: str) -> tuple[str, bytes]:
        file = self.project / path
        if not (is_direct(self.project, path) and os.path.lexists(file)):
            return "", b""
        facts = file.lstat()
        if stat.S_ISLNK(facts.st_mode):
            return LINK, os.readlink(os.fsencode(file))  # noqa: PTH115 (Path would tidy it)
        if stat.S_ISDIR(facts.st_mode):
            return "", b""
        if not stat.S_ISREG(facts.st_mode):
            raise CheckpointError("It is not a regular file")
        if facts.st_size > LARGEST_COPY_MEGABYTES * 2**20:
            raise CheckpointError(f"It is larger than {LARGEST_COPY_MEGABYTES} MB")
        return PROGRAM if facts.st_mode & stat.S_IXUSR else PLAIN, file.read_bytes()


def object_id(data: bytes) -> str:
    return _object(data)[0]


def _object(data: bytes) -> tuple[str, bytes]:
    whole = b"blob %d\0%b" % (len(data), data)
    return hashlib.sha1(whole, usedforsecurity=False).hexdigest(), whole
