"""Which files an edit may touch while nobody is watching. Blocks."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

_ODD_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")
_LONGEST_PATH = 4096
_HISTORY = (".git", ".jj")


class Forbidden(Exception):
    """The message is the reason."""


@dataclass(frozen=True)
class EditLimits:
    project: Path
    user_home: Path
    tripods_own: Sequence[Path]
    # Files and folders that hold an agent's settings or hooks, wherever in the project they are.
    agents_own: Sequence[str]

    def files_of(self, paths: Iterable[str], folder: Path | None = None) -> list[str]:
        """Every file of the project that the paths could mean. Raises Forbidden if any could mean another."""
        files = [self._check(file) for path in paths for file in self._readings(path, folder or self.project)]
        if not files:
            raise Forbidden("it names no file")
        return list(dict.fromkeys(files))

    def _readings(self, path: str, folder: Path) -> list[Path]:
        """Agents tidy a path in different ways, so each way has to be safe."""
        if not path.strip() or len(path) > _LONGEST_PATH or re.search("[\0\ufffd]", path):
            raise Forbidden("its path cannot be read")
        texts = {path}
        for tidy in (str.strip, _plain_spaces, _without_at, _composed, self._expanded):
            texts |= set(map(tidy, texts))
        wholes = [str(folder / text) for text in sorted(texts)]
        # `link/..` leads to one place for the system, and to another for a program that tidies first.
        routes = [route for whole in wholes for route in (whole, os.path.normpath(whole))]
        for route in map(Path, routes):
            if route.is_relative_to(self.project) and ".." not in route.parts:
                self._check_names(route)
        return [Path(os.path.realpath(route)) for route in routes]

    def _expanded(self, text: str) -> str:
        if text.lower().startswith("file:"):
            try:
                return unquote(urlsplit(text).path).replace("\0", "")
            except ValueError:
                raise Forbidden("its path cannot be read") from None
        if text == "~" or text.startswith("~/"):
            return f"{self.user_home}{text[1:]}"
        return os.path.expanduser(text)  # noqa: PTH111 (never raises)

    def _check(self, file: Path) -> str:
        if file == self.project or not file.is_relative_to(self.project):
            raise Forbidden(f"{file} is outside the project")
        if any(file.is_relative_to(own) and not self.project.is_relative_to(own) for own in self.tripods_own):
            raise Forbidden(f"{file} belongs to Tripod")
        if os.path.isfile(file) and file.stat().st_nlink > 1:  # noqa: PTH113 (never raises)
            raise Forbidden(
                f"{file.relative_to(self.project)} is a hard link, so it may be outside the project too"
            )
        self._check_names(file)
        for name in (*_HISTORY, *self.agents_own):
            if any(
                file.is_relative_to(os.path.realpath(root / name))
                and not self.project.is_relative_to(root / name)
                for root in (self.project, self.user_home)
            ):
                raise _protected(str(file.relative_to(self.project)), name)
        return str(file.relative_to(self.project))

    def _check_names(self, file: Path) -> None:
        # Some file systems ignore case.
        path = str(file.relative_to(self.project))
        for name in (*_HISTORY, *self.agents_own):
            if f"/{name}/" in f"/{path.casefold()}/":
                raise _protected(path, name)


def _protected(path: str, name: str) -> Forbidden:
    return Forbidden(
        f"{path} is in {name}" if name in _HISTORY else f"{path} holds an agent's settings or hooks"
    )


def _plain_spaces(text: str) -> str:
    return _ODD_SPACE.sub(" ", text)


def _without_at(text: str) -> str:
    return text.removeprefix("@")


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
