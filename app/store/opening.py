"""Opens a store's file. One that is damaged, foreign or newer is never written to."""

import os
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

from tripod.app.store import schema
from tripod.app.store.library import sqlite_problem
from tripod.app.store.normalize import for_index, humps
from tripod.app.store.schema import NewerStore, StoreError

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    connection.execute("PRAGMA foreign_keys = ON")
    # With a write-ahead log this survives any crash of ours, without an fsync for each commit.
    connection.execute("PRAGMA synchronous = NORMAL")
    for function in (for_index, humps):
        connection.create_function(function.__name__, 1, function, deterministic=True)
    return connection


def open_for_writing(path: Path) -> sqlite3.Connection:
    if problem := sqlite_problem():
        raise StoreError(problem)
    try:
        _create_private(path)
        log = Path(f"{path}-wal")
        # SQLite would take it for a new store, and delete the log.
        if not path.stat().st_size and log.exists() and log.stat().st_size:
            raise StoreError(_damaged(path, "it is empty, though its log is not"))
        connection = connect(path)
        found = format_of(connection, path)
        connection.execute("PRAGMA journal_mode = WAL")
        if not found:
            _change(connection, schema.TABLES)
        elif found < schema.FORMAT:
            _back_up(connection, path.with_name(f"{path.name}.format-{found}"))
            _change(connection, "".join(schema.MIGRATIONS[old] for old in range(found, schema.FORMAT)))
    except (sqlite3.Error, OSError) as error:
        raise explained(error, "open", path) from error
    return connection


def format_of(database: sqlite3.Connection, path: Path) -> int:
    """0 for a file that holds nothing yet."""
    found: int = database.execute("PRAGMA user_version").fetchone()[0]
    if found > schema.FORMAT:
        raise NewerStore(
            f"{path} was written by a newer Tripod (format {found}; this one reads {schema.FORMAT}). "
            "Upgrade Tripod to open it. It has not been changed."
        )
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    if (found or tables) and not (found > 0 and "clock" in tables):
        raise StoreError(f"{path} is another program's database. Move it aside. It has not been changed.")
    return found


def explained(error: sqlite3.Error | OSError, doing: str, path: Path) -> StoreError:
    if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
        return StoreError(_damaged(path, str(error)))
    # With no room for its log's index, SQLite reports only an I/O error.
    cause = "the disk is full" if _is_full(path.parent) else getattr(error, "strerror", None) or error
    return StoreError(f"Cannot {doing} the store {path}: {cause}.")


def _damaged(path: Path, how: str) -> str:
    return (
        f"The store {path} is damaged: {how}. Stop Tripod and move it aside, with any -wal file, to start "
        f"afresh. `sqlite3 {shlex.quote(str(path))} .recover` may save most of it."
    )


def _is_full(folder: Path) -> bool:
    try:
        space = os.statvfs(folder)
    except OSError:
        return False
    return bool(space.f_blocks) and not space.f_bavail


def _create_private(path: Path) -> None:
    os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))


def _back_up(database: sqlite3.Connection, backup: Path) -> None:
    draft = backup.with_name(f"{backup.name}.new")
    draft.unlink(missing_ok=True)
    _create_private(draft)
    with closing(sqlite3.connect(draft)) as copy:
        database.backup(copy)
    draft.replace(backup)


def _change(database: sqlite3.Connection, script: str) -> None:
    """All of it, or none."""
    try:
        database.executescript(f"BEGIN; {script} PRAGMA user_version = {schema.FORMAT}; COMMIT;")
    finally:
        database.rollback()
