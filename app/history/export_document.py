"""All of a conversation in the public JSON shape. The Markdown is written from this too."""

from collections import defaultdict

from tripod.app.conversation.model.status import Status
from tripod.app.history.ancestry import with_abandonment
from tripod.app.history.export_entries import entry_json, message_json
from tripod.app.history.export_summary import summary_json, timestamp
from tripod.app.history.gaps import export_warning
from tripod.app.store import queries
from tripod.app.store.export_queries import images_of, turns_of
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import EntryRow
from tripod.legs.wire import Json

VERSION = 1


def document(db: ReadTransaction, id: str, before: int | None = None, *, image_data: bool = True) -> Json:
    if not (row := db.conversation(id)):
        raise KeyError(id)
    summary, status = row.summary, Status.from_json(row.details)
    rows = queries.entries_after(db, id, -1)
    under: dict[int, list[EntryRow]] = defaultdict(list)
    for entry in rows:
        if entry.parent or before is None or entry.position < before:
            under[entry.parent].append(entry)
    abandoned = {entry.id for entry, abandoned_at in with_abandonment(rows) if abandoned_at}
    images = images_of(db, id, with_data=image_data)

    def entries_under(parent: int) -> list[Json]:
        entries = []
        for entry in under[parent]:
            # A run is only how the page folds reads into one line.
            if entry.kind == "run":
                entries += entries_under(entry.id)
                continue
            pictures = [{"mime_type": kind, "data": data} for kind, data in images.get(entry.id, ())]
            nested = {
                "abandoned": entry.id in abandoned,
                "images": pictures,
                "children": entries_under(entry.id),
            }
            entries.append(entry_json(db, id, entry) | nested)
        return entries

    return {
        "format": "tripod-conversation",
        "version": VERSION,
        "conversation": summary_json(summary) | {"model": status.model, "session": status.session_id},
        "note": export_warning(db, summary),
        "turns": [
            {
                "number": turn.number,
                "started": timestamp(turn.started),
                "ended": timestamp(turn.ended),
                "outcome": turn.outcome,
            }
            for turn in turns_of(db, id)
        ],
        "entries": entries_under(0),
        "held": [message_json(held.message) for held in status.held if before is None],
    }
