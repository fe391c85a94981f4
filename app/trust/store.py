"""The user's decisions, kept in the home as trust.json. These calls block."""

import json
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from tripod.app.private_files import write_private
from tripod.legs.wire import object_in

_MOST_DIGESTS = 50_000


@dataclass(frozen=True)
class Decision:
    # Earlier versions of an item stay, so that going back to another branch does not ask again.
    digests: tuple[str, ...] = ()
    # Once the user has ended the trust, none carries over from anywhere else.
    revoked: bool = False
    # For a worktree: the project that it is a copy of.
    origin: str = ""
    # A worktree with someone else's pull request takes no trust from anywhere else.
    foreign: bool = False
    # When the user last decided, and that in a sentence for the transcript.
    time: float = 0
    summary: str = ""


_FORMAT = TypeAdapter(dict[str, Decision])


class TrustStore:
    def __init__(self, home: Path) -> None:
        self._file = home / "trust.json"
        # Earlier releases kept a digest of each whole .mcp.json here.
        self._earlier_file = home / "trusted-mcp.json"
        self._lock = threading.Lock()

    def read(self) -> dict[str, Decision]:
        """By folder. A damaged file trusts nothing."""
        try:
            return _FORMAT.validate_json(self._file.read_bytes())
        except (OSError, ValidationError):
            return {}

    def add(self, folder: Path, digests: Collection[str], summary: str, origin: Path | None = None) -> None:
        with self._changing() as decisions:
            added = _with(decisions.get(str(folder), Decision()), digests)
            decisions[str(folder)] = replace(
                added, origin=str(origin or ""), time=time.time(), summary=summary
            )

    def remove(self, folder: Path, digests: Collection[str], summary: str) -> None:
        with self._changing() as decisions:
            before = decisions.get(str(folder), Decision())
            kept = tuple(digest for digest in before.digests if digest not in digests)
            decisions[str(folder)] = replace(before, digests=kept, time=time.time(), summary=summary)

    def revoke(self, folder: Path, digests: Collection[str], summary: str) -> None:
        with self._changing() as decisions:
            for worktree in [path for path, one in decisions.items() if one.origin == str(folder)]:
                decisions[worktree] = Decision(foreign=decisions[worktree].foreign)
            # Its items can have been trusted from a folder inside it.
            for path, one in decisions.items():
                if Path(path).is_relative_to(folder):
                    decisions[path] = replace(
                        one, digests=tuple(kept for kept in one.digests if kept not in digests)
                    )
            foreign = decisions.get(str(folder), Decision()).foreign
            decisions[str(folder)] = Decision(
                revoked=True, foreign=foreign, time=time.time(), summary=summary
            )

    def mark_foreign(self, folder: Path) -> None:
        with self._changing() as decisions:
            decisions[str(folder)] = Decision(foreign=True)

    def migrate(self, file: Path, file_digest: str, digests: Collection[str]) -> None:
        """Turns an earlier release's trust in a .mcp.json into trust in each of its servers."""
        with suppress(OSError):
            if self._earlier().get(str(file)) != file_digest:
                return
            with self._changing() as decisions:
                decisions[str(file.parent)] = _with(decisions.get(str(file.parent), Decision()), digests)
            with self._lock:
                rest = {path: digest for path, digest in self._earlier().items() if path != str(file)}
                write_private(self._earlier_file, json.dumps(rest, indent=2))

    def _earlier(self) -> dict[str, str]:
        return object_in(self._earlier_file.read_text(errors="replace"))

    @contextmanager
    def _changing(self) -> Iterator[dict[str, Decision]]:
        with self._lock:
            yield (decisions := self.read())
            write_private(self._file, _FORMAT.dump_json(decisions, indent=2).decode())


def _with(decision: Decision, digests: Collection[str]) -> Decision:
    return replace(decision, digests=tuple(dict.fromkeys((*decision.digests, *digests)))[-_MOST_DIGESTS:])
