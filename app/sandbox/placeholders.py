"""Empty folders that keep a protected name from being taken. git does not list them. These calls block."""

import json
import os
import threading
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tripod.app.private_files import write_private


class Placeholders:
    def __init__(self, record: Path) -> None:
        """`record` lists them, for after a crash."""
        self._record = record
        self._users: Counter[Path] = Counter()
        self._lock = threading.Lock()

    def sweep(self) -> None:
        with suppress(OSError, ValueError):
            for name in json.loads(self._record.read_bytes()):
                _remove(Path(name))
            self._record.unlink()

    def hold(self, paths: Iterable[Path]) -> list[Path]:
        """Gives those to release."""
        with self._lock:
            held = [path for path in set(paths) if path in self._users or not os.path.lexists(path)]
            self._users.update(held)
            self._save()
            for path in held:
                # Where Tripod may not write, nor may the agent.
                with suppress(PermissionError):
                    path.mkdir(parents=True, exist_ok=True)
            return held

    def release(self, paths: list[Path]) -> None:
        with self._lock:
            self._users -= Counter(paths)
            for path in set(paths) - set(self._users):
                _remove(path)
            with suppress(OSError):
                self._save()

    def _save(self) -> None:
        self._record.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(self._record, json.dumps(list(map(str, self._users))))


def _remove(folder: Path) -> None:
    """Unless someone has put it to use. An agent may only have had its .gitignore added."""
    with suppress(OSError):
        if list(folder.iterdir()) == [folder / ".gitignore"] and not folder.is_symlink():
            (folder / ".gitignore").unlink()
        folder.rmdir()
