"""Tries a store's migrations on a copy of it."""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tripod.app.store.opening import explained, open_for_writing
from tripod.app.store.read_only import read_only
from tripod.app.store.schema import FORMAT


def try_migrating(file: Path) -> None:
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
