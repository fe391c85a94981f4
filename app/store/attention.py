"""Finds the conversations that every page reports on, however old they are."""

from tripod.app.store.rows import Summary
from tripod.app.store.snapshot import Snapshot


def noteworthy(snapshot: Snapshot) -> list[Summary]:
    return snapshot._summaries("unread OR state NOT IN ('asleep', 'idle', 'failed')")
