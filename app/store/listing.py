"""The list of conversations, a page at a time, and the groups that it falls into."""

from dataclasses import dataclass

from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import Summary

# The `active` and `id` of the last one listed; many can have the same time.
Cursor = tuple[int, str]
START: Cursor = (2**62, "")


@dataclass(frozen=True)
class Group:
    key: str
    name: str
    # Of its latest conversation that is not archived, or 0.
    active: int


def listed(
    db: ReadTransaction,
    limit: int,
    after: Cursor = START,
    *,
    archived: bool = False,
    leg: str = "",
    project: str = "",
) -> list[Summary]:
    filters = {column: value for column, value in (("leg", leg), ("main_project", project)) if value}
    where = "".join(f"{column} = ? AND " for column in filters)
    return db.summaries(
        f"{where}archived = ? AND (active, id) < (?, ?) AND NOT deleted "
        "ORDER BY active DESC, id DESC LIMIT ?",
        *filters.values(),
        archived,
        *after,
        limit,
    )


def pinned(db: ReadTransaction) -> list[Summary]:
    return db.summaries("pinned AND NOT deleted")


def projects(db: ReadTransaction) -> list[Group]:
    return _groups(db, "main_project", "main_project")


def agents(db: ReadTransaction) -> list[Group]:
    return _groups(db, "leg", "agent_name")


def _groups(db: ReadTransaction, key: str, name: str) -> list[Group]:
    """Leaps along the index from one key to the next, where GROUP BY would read every conversation."""
    latest = (
        f"SELECT rowid FROM conversations WHERE {key} = found AND archived = ? "
        "AND (used OR imported) AND NOT deleted ORDER BY active DESC LIMIT 1"
    )
    rows = db.database.execute(
        f"""WITH RECURSIVE keys (found) AS (
            SELECT min({key}) FROM conversations
            UNION ALL
            SELECT (SELECT min({key}) FROM conversations WHERE {key} > found) FROM keys WHERE found NOTNULL
        )
        SELECT {key}, {name}, CASE WHEN archived THEN 0 ELSE active END AS latest
        FROM keys JOIN conversations ON conversations.rowid = coalesce(({latest}), ({latest}))
        ORDER BY latest DESC""",
        (False, True),
    )
    return [Group(*row) for row in rows]
