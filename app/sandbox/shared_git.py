"""A stand-in for the git folder that worktrees share. These calls block.

To delete any ref, as a rebase does with CHERRY_PICK_HEAD, git makes packed-refs.lock there. The real folder
cannot be writable, so on Linux a private one takes its place, with the real entries mounted in it.
"""

import shutil
from contextlib import suppress
from pathlib import Path

from tripod.app.private_files import not_through_link

_PACKED = "packed-refs"


class SharedGit:
    def __init__(self, real: Path, private: Path) -> None:
        self._real, self._private = real, private
        self._copied: tuple[int, int] | None = None
        private.mkdir()
        (private / _PACKED).touch()
        self.refresh()

    def arguments(self) -> list[str]:
        """For bubblewrap."""
        words = ["--bind", str(self._private), str(self._real)]
        # If git could pack refs into the copy, it would then delete the real ones.
        words += ("--ro-bind", str(self._private / _PACKED), str(self._real / _PACKED))
        for entry in sorted(self._real.iterdir()):
            if entry.name != _PACKED and entry.suffix != ".lock":
                words += ("--ro-bind-try", str(entry), str(entry))
        return words

    def refresh(self) -> None:
        """git replaces that file when it packs, and a mount would keep showing the old one."""
        with suppress(OSError), (self._real / _PACKED).open("rb") as packed:
            found = (self._real / _PACKED).stat()
            if (version := (found.st_ino, found.st_mtime_ns)) != self._copied:
                with open(self._private / _PACKED, "r+b", opener=not_through_link) as copy:
                    shutil.copyfileobj(packed, copy)
                    copy.truncate()
                self._copied = version

    def takes(self, path: Path) -> bool:
        """Whether a write there goes to the private folder."""
        return path.parent == self._real and (path.name.startswith(_PACKED) or not path.exists())
