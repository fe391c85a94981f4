"""Which .mcp.json files the user trusts, each by a digest of its contents. These calls block."""

import json
import threading
from contextlib import suppress
from pathlib import Path

from tripod.app.mcp.project_files import ProjectFile
from tripod.app.private_files import write_private
from tripod.legs.wire import Json, object_in

_CHANGING = threading.Lock()


class Trust:
    def __init__(self, file: Path) -> None:
        self._file = file

    def covers(self, file: ProjectFile) -> bool:
        """Once a change has been seen, changing the file back does not bring the trust back."""
        digest = self._read().get(str(file.path))
        if digest and digest != file.digest:
            with suppress(OSError):
                self.set(file.path, "")
        return bool(digest) and digest == file.digest

    def set(self, path: Path, digest: str) -> None:
        """An empty digest ends the trust."""
        with _CHANGING:
            digests = self._read() | {str(path): digest}
            kept = {name: digest for name, digest in digests.items() if digest}
            write_private(self._file, json.dumps(kept, indent=2))

    def _read(self) -> Json:
        try:
            return object_in(self._file.read_text(errors="replace"))
        except OSError:
            return {}
