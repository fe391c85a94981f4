"""Finds out whether this Tripod can start, without touching the home that another is serving."""

import asyncio
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tripod.app.cli.bootstrap import ServerConfig, running_app
from tripod.app.cli.problem import Problem
from tripod.app.serving import EmbeddedServer
from tripod.app.store.schema import StoreError
from tripod.app.store.trial import try_migrating
from tripod.app.web.access import Keys
from tripod.app.web.app import build_app


def try_starting(config: ServerConfig) -> None:
    with TemporaryDirectory(prefix="tripod-trial-", ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary).resolve()
        try:
            try_migrating(config.home.data / "store.db")
            # With the real store, start-up would settle the turns and merges that are still under way.
            empty = replace(config.home, data=folder, installs=folder / "installs")
            asyncio.run(_start(replace(config, home=empty, project=folder, legs=(), known=())))
        except StoreError as error:
            raise Problem(str(error)) from None


async def _start(config: ServerConfig) -> None:
    async with running_app(config, Keys("trial", 0)) as context:
        EmbeddedServer(build_app(context), has_sockets=True).config.load()
