"""What the agents have spent."""

from collections.abc import Iterable
from sqlite3 import Connection

from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import SpendingRow

_SLOT_SECONDS = 900


def add_spending(database: Connection, rows: Iterable[SpendingRow]) -> None:
    database.executemany(
        """INSERT INTO spending VALUES (:time, :project, :leg, :currency, :agent_name, :amount)
        ON CONFLICT (time, project, leg, currency) DO UPDATE SET amount = amount + :amount""",
        (vars(row) | {"time": int(row.time // _SLOT_SECONDS) * _SLOT_SECONDS} for row in rows),
    )


def spent_since(db: ReadTransaction, time: float) -> list[SpendingRow]:
    """Oldest first."""
    rows = db.database.execute("SELECT * FROM spending WHERE time >= ? ORDER BY time", (time,))
    return [SpendingRow(*row) for row in rows]


def totals(db: ReadTransaction) -> dict[str, float]:
    """Of all time, by currency."""
    return dict(db.database.execute("SELECT currency, sum(amount) FROM spending GROUP BY 1 ORDER BY 1"))


def first_time(db: ReadTransaction) -> float | None:
    time: float | None = db.database.execute("SELECT min(time) FROM spending").fetchone()[0]
    return time


def legs_with_spending(db: ReadTransaction) -> set[str]:
    return {leg for (leg,) in db.database.execute("SELECT DISTINCT leg FROM spending")}
