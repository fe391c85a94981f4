"""What an agent's processes say outside the protocol, kept in a file that only its owner can read."""

import asyncio
import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from tripod.app.masking import ValueMasker, only_secrets

ROTATE_AT = 2**20
_LONGEST_BACKLOG = ROTATE_AT // 4
_GATHER_SECONDS = 0.1
# One thread for every log, since processes of the same agent share a file.
_WRITER = ThreadPoolExecutor(1, "agent-log")


class AgentLog:
    def __init__(self, file: Path, environment: Mapping[str, str]) -> None:
        self._file = file
        self._all_values = ValueMasker.by_name(environment)
        self._secrets = ValueMasker.by_name(only_secrets(environment))
        self._backlog = bytearray()
        self._skipping = False
        self._flush: asyncio.TimerHandle | None = None
        _WRITER.submit(
            self._append, f"--- started {datetime.now().astimezone():%Y-%m-%d %H:%M:%S %z} ---\n".encode()
        )

    def write(self, output: bytes) -> None:
        """A flood is thinned by whole lines, so that no value is cut in two and escapes its mask."""
        if self._skipping:
            _, line_break, output = output.partition(b"\n")
            self._skipping = not line_break
        self._backlog += output
        if len(self._backlog) > _LONGEST_BACKLOG:
            self._skipping = not self._backlog.endswith(b"\n")
            del self._backlog[self._backlog.rfind(b"\n", 0, _LONGEST_BACKLOG - 100) + 1 :]
            self._backlog += b"" if self._backlog.endswith(b"[output left out]\n") else b"[output left out]\n"
        if not self._flush:
            self._flush = asyncio.get_running_loop().call_later(_GATHER_SECONDS, self._write_whole_lines)

    def without_secrets(self, text: str) -> str:
        """For the page, where paths and the like should stay readable."""
        return self._secrets.mask(text)

    async def close(self) -> None:
        rest, self._backlog = bytes(self._backlog), bytearray()
        await asyncio.wrap_future(_WRITER.submit(self._append, rest and rest.removesuffix(b"\n") + b"\n"))

    def _write_whole_lines(self) -> None:
        self._flush, end = None, self._backlog.rfind(b"\n") + 1
        _WRITER.submit(self._append, bytes(self._backlog[:end]))
        del self._backlog[:end]

    def _append(self, lines: bytes) -> None:
        data = self._all_values.mask(lines.decode(errors="replace")).encode(errors="replace")
        # A log that cannot be written must not cost the conversation.
        with suppress(OSError):
            self._file.parent.mkdir(mode=0o700, exist_ok=True)
            if self._file.exists() and self._file.stat().st_size + len(data) > ROTATE_AT:
                self._file.replace(self._file.with_suffix(".log.1"))
            with open(self._file, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(data)
