"""The store as the event loop sees it: one thread writes, and a few read."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import LifoQueue
from typing import TypeVar

from tripod.app.store import writing
from tripod.app.store.indexing import indexed
from tripod.app.store.notifier import EVERYONE, Notifier
from tripod.app.store.opening import connect, explained, open_for_writing
from tripod.app.store.packing import PACKED_FROM, packed
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import Changes
from tripod.app.store.schema import StoreError

Result = TypeVar("Result")
# Pages are rendered on these threads, so there are enough that a few slow ones leave some free.
_READERS = 16
_FOLDED_APART_FROM = 50_000
_log = logging.getLogger(__name__)


class Store:
    def __init__(self, path: Path) -> None:
        self.notifier = Notifier()
        # Why the last write failed, until one succeeds.
        self.problem = ""
        self._path = path
        self._database = open_for_writing(path)
        self._writer = ThreadPoolExecutor(1, "store-writer")
        self._readers = ThreadPoolExecutor(_READERS, "store-reader")
        # The last one used has the warmest cache; the rest hold next to nothing until they are needed.
        self._idle: LifoQueue[sqlite3.Connection] = LifoQueue()
        for _ in range(_READERS):
            self._idle.put(connect(path))

    async def read(self, query: Callable[[ReadTransaction], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._readers, self._read, query)

    async def commit(self, conversation: str, changes: Changes) -> None:
        for entry, text in changes.bulk.items():
            if isinstance(text, str) and len(text) >= PACKED_FROM:
                changes.bulk[entry] = await asyncio.to_thread(packed, text)
        for entry, words in changes.searchable.items():
            if isinstance(words, str) and len(words) >= _FOLDED_APART_FROM:
                changes.searchable[entry] = await asyncio.to_thread(indexed, words)
        await self.write(lambda database: writing.apply_changes(database, conversation, changes))
        self.notifier.notify(EVERYONE if changes.conversation or changes.spending else conversation)

    async def remember_open(self, project: str, conversation: str) -> None:
        await self.write(lambda database: writing.remember_open(database, project, conversation))

    def close(self) -> None:
        self._readers.shutdown()
        self._writer.shutdown()
        while not self._idle.empty():
            self._idle.get().close()
        self._database.close()

    def _read(self, query: Callable[[ReadTransaction], Result]) -> Result:
        database = self._idle.get()
        try:
            database.execute("BEGIN")
            return query(ReadTransaction(database))
        except sqlite3.Error as error:
            raise explained(error, "read", self._path) from error
        finally:
            database.rollback()
            self._idle.put(database)

    async def write(self, change: Callable[[sqlite3.Connection], Result]) -> Result:
        """In one transaction. The caller calls the notifier if pages should know."""

        def transaction() -> Result:
            try:
                with self._database:
                    self._database.execute("BEGIN IMMEDIATE")
                    return change(self._database)
            except sqlite3.Error as error:
                raise explained(error, "write to", self._path) from error

        try:
            result = await asyncio.get_running_loop().run_in_executor(self._writer, transaction)
        except StoreError as error:
            self._tell(str(error))
            raise
        self._tell("")
        return result

    def _tell(self, problem: str) -> None:
        if problem != self.problem:
            self.problem = problem
            _log.error("%s", problem or "The store can be written again.")
            self.notifier.notify()
