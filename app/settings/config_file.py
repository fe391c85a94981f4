"""Keeps the one `Settings` object equal to config.toml."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from tripod.app.settings.errors import SettingsError
from tripod.app.settings.settings import Settings, parse_settings
from tripod.app.settings.toml_file import read_text

_LOOK_SECONDS = 1
# An editor may empty or remove the file on its way to saving it, which would read as the defaults.
_SETTLE_SECONDS = 0.3


class ConfigFile:
    def __init__(self, path: Path, settings: Settings) -> None:
        self.path = path
        self.settings = settings
        # Why the file is not in force, if so.
        self.problem = ""
        # Takes the settings as they were.
        self.on_change: Callable[[Settings], None] = lambda before: None
        self._text: str | None = None
        self._changing = asyncio.Lock()

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            await self.refresh()

    async def refresh(self) -> None:
        async with self._changing:
            try:
                if (text := await asyncio.to_thread(read_text, self.path)) == self._text:
                    return
                if self._text is not None:
                    await asyncio.sleep(_SETTLE_SECONDS)
                if text == await asyncio.to_thread(read_text, self.path):
                    await self._take(text)
            except SettingsError as error:
                self._text = None
                self._report(str(error))

    async def change(self, key: str, value: object) -> None:
        """Raises `SettingsError`, and writes nothing, unless the file is good afterwards."""
        # It is slow to import, and few runs need it.
        from tripod.app.settings.editing import set_in_file

        async with self._changing:
            await self._take(await asyncio.to_thread(set_in_file, self.path, key, value))

    async def _take(self, text: str) -> None:
        self._text = text
        try:
            new = await asyncio.to_thread(parse_settings, self.path, text)
        except SettingsError as error:
            self._report(str(error))
            return
        before, had_problem, self.problem = self.settings.model_copy(), self.problem, ""
        for name, value in new:
            setattr(self.settings, name, value)
        if had_problem or self.settings.model_dump() != before.model_dump():
            self.on_change(before)

    def _report(self, problem: str) -> None:
        if problem != self.problem:
            self.problem = problem
            self.on_change(self.settings)
