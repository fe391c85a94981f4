"""A conversation's summary in the public JSON shape. Apart from the rest, which is slow to import."""

from datetime import UTC, datetime
from typing import Any

from tripod.app.store.rows import Summary


def summary_json(summary: Summary) -> dict[str, Any]:
    return {
        "id": summary.id,
        "title": summary.title,
        # The first release gave a compared conversation's worktree here.
        "project": summary.project if summary.comparison else summary.main_project,
        "folder": summary.project,
        "branch": summary.branch or None,
        "agent": summary.leg,
        "agent_name": summary.agent_name,
        "state": summary.state,
        "unread": bool(summary.unread),
        "outcome": summary.outcome or None,
        "active": timestamp(summary.active / 1000),
        "pinned": bool(summary.pinned),
        "archived": bool(summary.archived),
        "stored_by_agent": bool(summary.imported),
        "parent": summary.parent or None,
    }


def timestamp(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    try:
        return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    except (OverflowError, OSError, ValueError):
        # The time of a stored session is whatever its agent said.
        return None
