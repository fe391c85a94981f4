"""The audit trail's file: one JSON object a line, only ever added to."""

import json
import logging
import os
import secrets
import threading
from collections import deque
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from tripod.app.agent.actors import Actor
from tripod.app.masking import Masker
from tripod.app.private_files import owner_only
from tripod.legs.wire import Json, object_in

FILE_NAME = "audit.jsonl"
_LONGEST_END = 100_000
# A cut may leave a part of a secret, which masking would not recognise.
_MARGIN = 10_000
_RETRY_SECONDS = 1.0
_log = logging.getLogger(__name__)


class AuditLog:
    """Lines that cannot be written, as on a full disk, wait in memory and are tried again."""

    def __init__(self, home: Path, secrets: Iterable[str] = ()) -> None:
        self.home = home
        self._file = home / FILE_NAME
        self._masker = Masker(secrets)
        self._writer = ThreadPoolExecutor(1, "audit")
        self._unwritten: deque[bytes] = deque()
        self._retry: threading.Timer | None = None

    def add(self, event: str, request: str, said: Json | None = None, **facts: object) -> None:
        """`said` is what an agent or a user wrote, and so may hold a secret."""
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        self._writer.submit(
            self._append, {"event": event, "request": request, "time": time, **facts}, said or {}
        )

    def setting_changed(
        self, name: str, old: str, new: str, actor: Actor, *, project: str, **facts: object
    ) -> None:
        """`facts` can be `conversation`, `agent`, and `paths` for the files that the setting is about."""
        said = {"name": name, "old": old, "new": new}
        self.add("setting", secrets.token_hex(6), said, by=actor.by, via=actor.via, project=project, **facts)

    def add_secrets(self, secrets: Iterable[str]) -> None:
        """They are masked in every later line."""
        self._masker.add(secrets)

    def close(self) -> None:
        self._writer.shutdown()
        self._flush()
        if self._retry:
            self._retry.cancel()
        if self._unwritten:
            _log.error("%d lines of the audit trail could not be written.", len(self._unwritten))

    def _append(self, record: Json, said: Json) -> None:
        masked = {name: self._masked(value) for name, value in said.items()}
        self._unwritten.append(json.dumps(record | masked).encode())
        if not self._retry:
            self._flush()

    def _flush(self) -> None:
        try:
            self._write_lines()
            self._retry = None
        except OSError as error:
            if not self._retry:
                _log.error("Cannot write to %s: %s. Tripod keeps trying.", self._file, error.strerror)
            self._retry = threading.Timer(_RETRY_SECONDS, self._flush_again)
            self._retry.daemon = True
            self._retry.start()

    def _flush_again(self) -> None:
        # The writer refuses work once it is closed.
        with suppress(RuntimeError):
            self._writer.submit(self._flush)

    def _write_lines(self) -> None:
        if not self._unwritten:
            return
        with open(self._file, "a+b", buffering=0, opener=owner_only) as file:
            while self._unwritten:
                # A crash or a full disk can have left half a line.
                is_torn = file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n"
                line = (b"\n" if is_torn else b"") + self._unwritten[0]
                # A line that lacks only its break can be read, so it must not be written again.
                written = file.write(line + b"\n")
                while written < len(line):
                    written += file.write(line[written:] + b"\n")
                self._unwritten.popleft()

    def _masked(self, value: str | list[str]) -> object:
        if isinstance(value, list):
            return list(map(self._masked, value))
        if len(value) <= 2 * _LONGEST_END:
            return self._masker.mask(value)
        start, end = (self._masker.mask(part) for part in (value[:_LONGEST_END], value[-_LONGEST_END:]))
        return f"{start[:-_MARGIN]}…{end[_MARGIN:]}"


def read_requests(home: Path) -> list[Json]:
    """Oldest first, each with its decisions in order, and its outcome or null."""
    requests: dict[str, Json] = {}
    if not (file := home / FILE_NAME).exists():
        return []
    with file.open(errors="replace") as lines:
        for record in map(object_in, lines):
            event, id = record.pop("event", ""), str(record.pop("request", ""))
            if event == "request":
                requests[id] = {"id": id, "main_project": "", "mode": "", **record, "setting": None}
                requests[id] |= {"decisions": [], "outcome": None}
            elif event == "setting":
                requests[id] = {"id": id, **_as_request(record)}
            elif event == "decision" and id in requests:
                requests[id]["decisions"].append({"via": ""} | record)
            elif event == "outcome" and id in requests:
                requests[id]["outcome"] = record
    return list(requests.values())


def _as_request(change: Json) -> Json:
    """A change of setting has every field of a request, so that one reader serves for both."""
    setting = {key: change.pop(key) for key in ("name", "old", "new")}
    decision = {"time": change["time"], "verdict": "allowed", "reason": "Changed a setting"}
    decision |= {key: change.pop(key) for key in ("by", "via")}
    return {
        "conversation": "",
        "main_project": change["project"],
        "agent": "",
        "approvals": None,
        "mode": "",
        "action": "setting",
        "tool": setting["name"],
        "command": "",
        "paths": [],
        "arguments": f"{setting['old'] or 'none'} → {setting['new'] or 'none'}",
        **change,
        "setting": setting,
        "decisions": [decision],
        "outcome": {"time": change["time"], "status": "completed", "exit_code": None},
    }
