"""Fills in what an agent's diff leaves out, from the file's known text."""

import posixpath
from dataclasses import replace

from tripod.legs.tools import Change, ToolCall

_FILES_REMEMBERED = 50


def against(change: Change, text: str) -> Change:
    """The same change to a file that holds this text, as a change to the whole file."""
    if change.old is None:
        return replace(change, old=text)
    if change.old_line is None and (
        text.count(change.old) == 1 or (change.everywhere and change.old in text)
    ):
        return Change(change.path, text, text.replace(change.old, change.new))
    return change


def is_partial(change: Change) -> bool:
    return change.old is None or change.old_line is None


class SeenFiles:
    """What the agent last saw in each file, for a write that does not say what it replaced."""

    def __init__(self, project: str) -> None:
        self._project = project
        self._texts: dict[str, str] = {}

    def complete(self, call: ToolCall) -> ToolCall:
        if call.file_text is not None and call.locations:
            self._remember(call.locations[0].path, call.file_text)
        return replace(call, changes=tuple(map(self._apply, call.changes)))

    def forget(self) -> None:
        self._texts.clear()

    def _apply(self, change: Change) -> Change:
        before = self._texts.pop(self._key(change.path), None)
        if change.old is None:
            self._remember(change.path, change.new)
        elif before is not None and before.count(change.old) == 1:
            self._remember(change.path, before.replace(change.old, change.new))
        return against(change, before) if change.overwrites and before is not None else change

    def _remember(self, path: str, text: str) -> None:
        self._texts[self._key(path)] = text
        if len(self._texts) > _FILES_REMEMBERED:
            del self._texts[next(iter(self._texts))]

    def _key(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self._project, path))
