"""The audit trail's file: one JSON object a line, only ever added to."""

import json
import logging
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

from tripod.app.private_files import owner_only
from tripod.app.safety.masking import Masker
from tripod.legs.wire import Json, object_in

FILE_NAME = "audit.jsonl"
_LONGEST_TEXT = 10_000
_log = logging.getLogger(__name__)


class AuditLog:
    def __init__(self, home: Path, secrets: Iterable[str]) -> None:
        self._file = home / FILE_NAME
        self._masker = Masker(secrets)
        self._writer = ThreadPoolExecutor(1, "audit")

    def add(self, event: str, request: str, said: Json | None = None, **facts: object) -> None:
        """`said` is what an agent or a user wrote, and so may hold a secret."""
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        self._writer.submit(
            self._append, {"event": event, "request": request, "time": time, **facts}, said or {}
        )

    def close(self) -> None:
        self._writer.shutdown()

    def _append(self, record: Json, said: Json) -> None:
        line = (
            json.dumps(record | {name: self._masked(value) for name, value in said.items()}).encode() + b"\n"
        )
        try:
            with open(self._file, "a+b", opener=owner_only) as file:
                # A crash or a full disk can have left half a line.
                is_torn = file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n"
                file.write(b"\n" + line if is_torn else line)
        except OSError as error:
            _log.error("Cannot write to %s: %s", self._file, error.strerror)

    def _masked(self, value: str | list[str]) -> object:
        if isinstance(value, list):
            return list(map(self._masked, value))
        text = self._masker.mask(value)
        return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"


def read_requests(home: Path) -> list[Json]:
    """Oldest first, each with its decisions in order, and its outcome or null."""
    requests: dict[str, Json] = {}
    if not (file := home / FILE_NAME).exists():
        return []
    with file.open(errors="replace") as lines:
        for record in map(object_in, lines):
            event, id = record.pop("event", ""), str(record.pop("request", ""))
            if event == "request":
                requests[id] = {"id": id, **record, "decisions": [], "outcome": None}
            elif event == "decision" and id in requests:
                requests[id]["decisions"].append(record)
            elif event == "outcome" and id in requests:
                requests[id]["outcome"] = record
    return list(requests.values())
