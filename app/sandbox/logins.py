"""Keeps an agent's login the same inside and outside, so that a renewed token is not lost. Blocks."""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from tripod.app.private_files import not_through_link
from tripod.app.sandbox.policy import real
from tripod.app.sandbox.watchdog import new_place
from tripod.legs.sandbox import Login
from tripod.legs.wire import object_in

_LARGEST = 2**20


class LoginSync:
    def __init__(self, login: Login, set_aside: Path) -> None:
        self.path = login.path
        self._login = login
        self._set_aside = set_aside
        self._outside = real(login.path)
        self._inside = login.copy or self._outside
        self._agreed = _read(self._outside)
        if login.copy:
            _write(login.copy, self._agreed)

    def sync(self) -> Path | None:
        """If the login was given something to run, takes that back, and gives the place where it is kept."""
        inside, commands_in = _read(self._inside), self._login.commands_in
        is_link = self._inside.is_symlink()
        if is_link or commands_in(object_in(inside)) - commands_in(object_in(self._agreed)):
            _write(kept := new_place(self._set_aside, self._inside), inside or "{}")
            _write(self._inside, self._agreed)
            return kept
        # A file that is empty, or half written, is no new login.
        if inside != self._agreed and object_in(inside):
            if self._login.copy:
                _write(self._outside, inside)
            self._agreed = inside
        elif self._login.copy and (outside := _read(self._outside)) != self._agreed:
            _write(self._inside, outside)
            self._agreed = outside
        return None


def _read(path: Path) -> str:
    with (
        suppress(OSError),
        open(path, encoding="utf-8-sig", errors="replace", opener=not_through_link) as file,
    ):
        return file.read(_LARGEST)
    return ""


def _write(path: Path, text: str) -> None:
    if not text:
        path.unlink(missing_ok=True)
        return
    with NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as draft:
        draft.write(text)
    os.replace(draft.name, path)  # noqa: PTH105 (it has only a name)
