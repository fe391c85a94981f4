"""Imports a large library without holding up the event loop."""

import asyncio
import importlib
import threading

# Both SDKs parse source as they load, and Python 3.11's `ast.parse` can fail when two threads are in it.
_ONE_AT_A_TIME = threading.Lock()


async def import_in_thread(module: str) -> None:
    def load() -> None:
        with _ONE_AT_A_TIME:
            importlib.import_module(module)

    await asyncio.to_thread(load)
