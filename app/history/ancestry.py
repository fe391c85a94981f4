"""A fork's history begins in the conversation that it was forked from."""

from tripod.app.conversation.status import Status
from tripod.app.store.snapshot import Snapshot


def lineage(snapshot: Snapshot, id: str, before: int | None) -> list[tuple[str, int | None]]:
    """Oldest first, each conversation with the position at which its part ends."""
    stretches: list[tuple[str, int | None]] = []
    part: tuple[str, int | None] | None = (id, before)
    while part and (row := snapshot.conversation(part[0])):
        stretches.insert(0, part)
        part = Status.from_json(row.details).ancestor
    return stretches
