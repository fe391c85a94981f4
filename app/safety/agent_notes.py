"""Tells an agent's plans and memory from the user's files and from its settings."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from tripod.legs.gate import Gate, Notes


class AgentNotes:
    def __init__(self, gate: Gate | None, project: Path) -> None:
        self._gate = gate
        self._project = project
        self._places: tuple[Notes, ...] = ()

    def locate(self, environment: Mapping[str, str]) -> None:
        """From the environment that the agent starts with."""
        if self._gate:
            self._places = self._gate.notes(environment)

    def is_note(self, path: str, folder: str = "") -> bool:
        """`folder` is where a relative path starts, if not in the project. Blocks."""
        # Agents read these in different ways.
        if path != path.strip() or path.startswith(("~", "@", "file:")) or "\0" in path:
            return False
        file = self._project / folder / path
        if ".." in file.parts or _is_hard_link(file):
            return False
        above = (self._project, *self._project.parents)
        return any(
            _holds(start / place.folder, place.pattern, file) for place in self._places for start in above
        )


def _holds(folder: Path, pattern: str, file: Path) -> bool:
    """The user may have linked the agent's folder elsewhere. A link inside it could lead anywhere."""
    for start in (folder, real := Path(os.path.realpath(folder))):
        if file.is_relative_to(start) and re.fullmatch(pattern, str(rest := file.relative_to(start))):
            return Path(os.path.realpath(file)) == real / rest
    return False


def _is_hard_link(file: Path) -> bool:
    return os.path.isfile(file) and file.stat().st_nlink > 1  # noqa: PTH113 (never raises)
