"""Finds out whether this Tripod can start, without touching the home that another is serving."""

import asyncio
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tripod.app.cli.bootstrap import ServerConfig, running_app
from tripod.app.cli.problem import Problem
from tripod.app.serving import EmbeddedServer
from tripod.app.store.opening import explained, open_for_writing
from tripod.app.store.read_only import read_only
from tripod.app.store.schema import FORMAT, StoreError
from tripod.app.web.access import Keys
from tripod.app.web.app import build_app


def try_starting(config: ServerConfig) -> None:
    with TemporaryDirectory(prefix="tripod-trial-", ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary).resolve()
        try:
            _try_store(config.home.data / "store.db")
            # With the real store, start-up would settle the turns and merges that are still under way.
            empty = replace(config.home, data=folder, installs=folder / "installs")
            asyncio.run(_start(replace(config, home=empty, project=folder, legs=(), known=())))
        except StoreError as error:
            raise Problem(str(error)) from None


def _try_store(file: Path) -> None:
    with read_only(file) as db:
        if not db or db.format == FORMAT:
            return
        # Beside the store, where the migration's own copy will need the same room.
        with TemporaryDirectory(prefix="temporary-", dir=file.parent) as folder:
            try:
                with closing(sqlite3.connect(copy := Path(folder, file.name))) as database:
                    db.database.backup(database)
            except sqlite3.Error as error:
                raise explained(error, "copy", file) from error
            open_for_writing(copy).close()


async def _start(config: ServerConfig) -> None:
    async with running_app(config, Keys("trial", 0)) as context:
        EmbeddedServer(build_app(context), has_sockets=True).config.load()
