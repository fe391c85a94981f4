"""Removes deleted conversations for good. Their rows in `sessions` stay, so they are not imported again."""

import asyncio
import logging
import shutil
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from sqlite3 import Connection

from tripod.app.store.rows import Summary
from tripod.app.store.schema import StoreError
from tripod.app.store.store import Store

GRACE_HOURS = 24
# Also the time between the last chance to restore and the purge, so that the two never meet.
_ROUND_SECONDS = 600
# Other conversations' changes are written between batches.
_ENTRIES_A_BATCH = 200
_log = logging.getLogger(__name__)
# What is done for each conversation while its rows are still there.
FirstStep = Callable[[Summary], Awaitable[None]]


def can_be_restored(summary: Summary) -> bool:
    return time.time() < summary.deleted + GRACE_HOURS * 3600


async def keep_purging(store: Store, attachments: Path, first: FirstStep | None = None) -> None:
    while True:
        await purge(store, attachments, first)
        await asyncio.sleep(_ROUND_SECONDS)


async def purge(store: Store, attachments: Path, first: FirstStep | None = None) -> None:
    """What cannot be removed now is left for the next time."""
    cutoff = time.time() - GRACE_HOURS * 3600 - _ROUND_SECONDS
    with suppress(StoreError):
        for summary in await store.read(lambda db: db.summaries("deleted AND deleted < ?", cutoff)):
            try:
                if first:
                    await first(summary)
                await _purge_one(store, summary.id, attachments / summary.id)
            except (OSError, StoreError) as error:
                _log.error("Cannot purge the deleted conversation %s: %s", summary.id, error)


async def _purge_one(store: Store, id: str, attachments: Path) -> None:
    with suppress(FileNotFoundError):
        await asyncio.to_thread(shutil.rmtree, attachments)
    while await store.read(lambda db: db.conversation(id)):
        await store.write(partial(_remove_some, id))


def _remove_some(conversation: str, database: Connection) -> None:
    keys = database.execute(
        "SELECT key FROM entries WHERE conversation = ? LIMIT ?", (conversation, _ENTRIES_A_BATCH)
    ).fetchall()
    database.executemany("DELETE FROM search WHERE rowid = ?", keys)
    database.executemany("DELETE FROM entries WHERE key = ?", keys)
    if not keys:
        database.execute("DELETE FROM conversations WHERE id = ?", (conversation,))
