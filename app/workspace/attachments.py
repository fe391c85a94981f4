"""The files that the user has attached to one conversation. These calls block."""

import codecs
import os
import re
import unicodedata
from dataclasses import dataclass
from itertools import count, groupby
from pathlib import Path, PurePath
from typing import BinaryIO

LARGEST_MEGABYTES = 50
LARGEST_BYTES = LARGEST_MEGABYTES * 2**20
# All of an embedded file goes into the model's context.
LARGEST_EMBEDDED_KB = 100
TEXT, BINARY = "text/plain", "application/octet-stream"
_LONGEST_NAME_BYTES = 180
_SNIFFED_BYTES = 8192
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
    "application/pdf": rb"%PDF-",
}


class AttachmentError(Exception):
    """The message says why, as a sentence about the file."""


@dataclass(frozen=True)
class Attachment:
    path: str
    size: int
    # From its contents: neither a name nor a browser is believed.
    mime_type: str

    @property
    def name(self) -> str:
        return PurePath(self.path).name

    @property
    def is_image(self) -> bool:
        return self.mime_type.startswith("image/")

    @property
    def can_be_embedded(self) -> bool:
        return self.mime_type == TEXT and self.size <= LARGEST_EMBEDDED_KB * 1000


def check_size(size: int) -> None:
    if size > LARGEST_BYTES:
        raise AttachmentError(f"It is larger than {LARGEST_MEGABYTES} MB.")


def create(folder: Path, wanted_name: str) -> BinaryIO:
    """A new file, under a safe name that no other attachment has."""
    name = PurePath(_safe_name(wanted_name))
    if name.suffix.lower() in (".svg", ".svgz"):
        raise AttachmentError("SVG can hold scripts. Attach a PNG, or rename it to .txt.")
    folder.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        try:
            return (folder / (name if number == 1 else f"{name.stem}-{number}{name.suffix}")).open("xb")
        except FileExistsError:
            continue
    raise AssertionError


def find(folder: Path, name: str) -> Attachment | None:
    path = folder / name
    if not all(map(_is_safe, name)) or not os.path.isfile(path) or path.is_symlink():  # noqa: PTH113
        return None
    with path.open("rb") as file:
        return Attachment(str(path), path.stat().st_size, _sniff(file.read(_SNIFFED_BYTES)))


def _is_safe(character: str) -> bool:
    """Many scripts write vowels as marks, and some spell words with the two joiners."""
    category = unicodedata.category(character)
    return category[0] in "LMN" or category == "So" or character in "._+-\u200c\u200d"


def _safe_name(wanted: str) -> str:
    last = re.split(r"[/\\]", unicodedata.normalize("NFC", wanted))[-1]
    runs = ("".join(run) if is_safe else "-" for is_safe, run in groupby(last, _is_safe))
    name = PurePath("".join(runs).strip("-.") or "file")
    stem, suffix = (
        part.encode()[:size].decode(errors="ignore")
        for part, size in ((name.stem, _LONGEST_NAME_BYTES), (name.suffix, 20))
    )
    return stem + suffix


def _sniff(start: bytes) -> str:
    if known := next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, start)), None):
        return known
    try:
        codecs.getincrementaldecoder("utf-8")().decode(start)
    except UnicodeDecodeError:
        return BINARY
    return BINARY if b"\0" in start else TEXT
