"""Whether the SQLite that this Python is linked with can hold a store."""

import sqlite3
from contextlib import closing

# The first with upserts. The store's SQL keeps to what this version understands.
OLDEST = (3, 24)


def sqlite_problem() -> str:
    """Empty if there is none."""
    advice = "Install Tripod with another Python, such as one from `uv python install`."
    if sqlite3.sqlite_version_info < OLDEST:
        needed = ".".join(map(str, OLDEST))
        return (
            f"This Python has SQLite {sqlite3.sqlite_version}, and Tripod needs {needed} or newer. {advice}"
        )
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute("CREATE VIRTUAL TABLE probe USING fts5 (words)")
    except sqlite3.OperationalError:
        return f"This Python's SQLite was built without FTS5, which Tripod needs for search. {advice}"
    return ""
