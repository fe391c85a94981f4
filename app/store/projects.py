"""The queries about projects."""

from tripod.app.store.snapshot import Snapshot


def recent_projects(snapshot: Snapshot, limit: int) -> list[str]:
    rows = snapshot._database.execute("SELECT path FROM projects ORDER BY opened DESC LIMIT ?", (limit,))
    return [path for (path,) in rows]
