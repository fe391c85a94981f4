"""The store as a process that does not own it sees it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tripod.app.store.opening import explained, format_of
from tripod.app.store.read_transaction import ReadTransaction


@contextmanager
def read_only(path: Path) -> Iterator[ReadTransaction | None]:
    """None if nothing has been stored yet."""
    try:
        if not path.exists():
            yield None
            return
        with closing(_connect(path)) as database:
            database.execute("BEGIN")
            found = format_of(database, path)
            yield ReadTransaction(database, found) if found else None
    except (sqlite3.Error, PermissionError) as error:
        raise explained(error, "read", path) from error


def _connect(path: Path) -> sqlite3.Connection:
    address = f"{path.absolute().as_uri()}?mode=ro"
    database = sqlite3.connect(address, uri=True, isolation_level=None)
    try:
        database.execute("PRAGMA user_version")
    except sqlite3.Error:
        database.close()
        if (log := Path(f"{path}-wal")).exists() and log.stat().st_size:
            raise
        # SQLite wants to make its log's index even to read, which a read-only folder forbids.
        return sqlite3.connect(f"{address}&immutable=1", uri=True, isolation_level=None)
    return database
