"""A script that installs one conda package: CHANNEL SPEC FOLDER FINAL_FOLDER DOWNLOADS.

It has a process of its own so that it can be killed, and so that rattler's memory is given back.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler
from rattler.networking import RetryMiddleware


async def fetch(channel: str, spec: str, folder: str, final_folder: str, downloads: str) -> None:
    # The default client also looks for logins, which a public channel has no use for.
    client = rattler.Client([RetryMiddleware(2)])
    records = await rattler.solve(
        [channel],
        [spec],
        gateway=rattler.Gateway(cache_dir=Path(downloads, "index"), client=client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records,
        folder,
        # Conda packages have their prefix written into them, so it must be the one after the move.
        alternative_target_prefix=final_folder,
        cache_dir=Path(downloads, "packages"),
        client=client,
        show_progress=False,
    )


if __name__ == "__main__":
    status = 0
    try:
        asyncio.run(fetch(*sys.argv[1:]))
    except Exception as error:
        print(error, flush=True)
        status = 1
    # rattler's threads may still be running, and must not meet an interpreter that is shutting down.
    os._exit(status)
