"""Decides whose a change is that the watchdog or a login shows, and acts on it."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf
from pathlib import Path

from tripod.app.sandbox.logins import LoginSync
from tripod.app.sandbox.policy import real
from tripod.app.sandbox.shared_git import SharedGit
from tripod.app.sandbox.watchdog import Watchdog

# A change to a login that comes later than this after a write inside is taken for the user's.
_WRITE_SECONDS = 3


@dataclass
class Findings:
    # Each with the place where what the agent wrote is kept.
    taken_back: list[tuple[Path, Path | None]] = field(default_factory=list)
    # Protected files that changed, as far as Tripod can tell from outside.
    accepted: list[Path] = field(default_factory=list)
    # Why the sandbox must end, and whether a new one would be safe.
    ending: str = ""
    may_restart: bool = True


class Monitor:
    def __init__(
        self,
        watchdog: Watchdog | None,
        logins: list[LoginSync],
        root: Path,
        checkout: Path | None,
        shared_git: SharedGit | None,
    ) -> None:
        """`checkout` is the user's own, if `root` is a worktree of it."""
        self.watchdog = watchdog
        self._logins = logins
        self._shared_git = shared_git
        self._root, self._checkout = root, checkout
        self._written: set[Path] = set()
        # The agent writes these itself, not a copy.
        self.open_logins = [login.inside for login in logins if login.inside == real(login.path)]
        self._login_written: dict[Path, float] = {}

    def note_write(self, path: Path) -> bool:
        """Takes a write that the runtime saw. True if no mount has stopped it."""
        if path in self.open_logins:
            self._login_written[path] = time.monotonic()
            return True
        if watched := self.watchdog and self.watchdog.watched_around(path):
            self._written.add(watched)
        return bool(watched or (self._shared_git and self._shared_git.takes(path)))

    def look(self, *, is_working: bool) -> Findings:
        """Blocks."""
        found = Findings()
        if self._shared_git:
            self._shared_git.refresh()
        for login in self._logins:
            is_seen = time.monotonic() - self._login_written.get(login.inside, -inf) < _WRITE_SECONDS
            with suppress(OSError):
                if kept := login.sync(is_working=is_working, is_seen=is_seen):
                    found.taken_back.append((login.path, kept))
        if not (watchdog := self.watchdog):
            return found
        for path in watchdog.changed():
            is_agents = is_working or path in self._written
            self._written.discard(path)
            # A merge of the base brings the user's own version.
            if (
                self._checkout
                and path.is_relative_to(self._root)
                and watchdog.equals(path, self._checkout / path.relative_to(self._root))
            ):
                watchdog.accept(path)
            elif is_agents:
                try:
                    found.taken_back.append((path, watchdog.take_back(path)))
                except OSError as error:
                    found.ending = (
                        f"{path} would run outside, and could not be taken back ({error}). Check it."
                    )
                    found.may_restart = False
            else:
                found.accepted.append(path)
                if not watchdog.accept(path):
                    found.ending = found.ending or _exposed(path)
        if not found.ending and (exposed := watchdog.exposed()):
            found.ending = _exposed(exposed)
        return found


def _exposed(path: Path) -> str:
    return f"{path} was changed from outside, so the sandbox no longer covered it."
