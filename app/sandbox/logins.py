"""Keeps an agent's login the same inside and outside, so that a renewed token is not lost. Blocks."""

import json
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
        self.inside = login.copy or self._outside
        self._agreed = _read(self._outside)
        self._is_backed_up = False
        if login.copy:
            _write(login.copy, self._agreed)

    def sync(self, *, is_working: bool, is_seen: bool = False) -> Path | None:
        """If the login was given something to run, takes that back, and gives the place where it is kept.

        The user changes the real file too, by logging in. `is_seen` says that it was written inside.
        """
        inside, is_agents = _read(self.inside), is_working or is_seen
        entries, agreed = object_in(inside), object_in(self._agreed)
        commands_in = self._login.commands_in
        is_unsafe = self.inside.is_symlink() or commands_in(entries) - commands_in(agreed)
        # A new entry in the real file would open its provider's hosts.
        is_wider = is_seen and entries.keys() - agreed.keys()
        if (is_unsafe or is_wider) and (is_agents or self._login.copy):
            _write(kept := new_place(self._set_aside, self.inside), inside or "{}")
            _write(self.inside, self._agreed)
            return kept
        if inside != self._agreed and (is_agents or not self._login.copy):
            self._back_up()
        if self._login.copy:
            self._merge(inside)
        elif entries:
            self._agreed = inside
        return None

    def _merge(self, inside: str) -> None:
        """The agent can renew an entry that has not changed outside. It can add or remove none."""
        text = _read(self._outside)
        outside, agreed = object_in(text), object_in(self._agreed)
        renewed = {
            key: value
            for key, value in object_in(inside).items()
            if key in outside and value != outside[key] == agreed.get(key)
        }
        if renewed:
            self._back_up()
            _write(self._outside, text := json.dumps(outside | renewed, indent=2))
        if text != self._agreed:
            if object_in(text) != object_in(inside):
                _write(self.inside, text)
            self._agreed = text

    def _back_up(self) -> None:
        if self._agreed and not self._is_backed_up:
            (folder := self._set_aside.with_name("previous-logins")).mkdir(
                mode=0o700, parents=True, exist_ok=True
            )
            _write(
                folder / f"{self._outside.parent.name.strip('.')}-{self._outside.name.strip('.')}",
                self._agreed,
            )
            self._is_backed_up = True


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
    Path(draft.name).replace(path)
