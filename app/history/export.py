"""A whole conversation as a file. These calls block, and raise KeyError for an unknown conversation."""

import json

from tripod.app.history.ancestry import context_at
from tripod.app.history.export_document import document
from tripod.app.history.export_markdown import markdown
from tripod.app.store.read_transaction import ReadTransaction


def as_markdown(db: ReadTransaction, conversation_id: str, before: int | None = None) -> str:
    """`before` is a position: only the top-level entries before it, with all that is nested in them."""
    return markdown(document(db, conversation_id, before, image_data=False))


def context_as_markdown(db: ReadTransaction, conversation_id: str, before: int | None = None) -> str:
    """For a model to read: across forks, and without abandoned turns or a cleared context."""
    parts = []
    for id, rows in context_at(db, conversation_id, before).items():
        kept, whole = (
            {row.id for row in db.with_children(id, rows)},
            document(db, id, image_data=False),
        )
        entries = [entry | {"abandoned": False} for entry in whole["entries"] if entry["id"] in kept]
        parts.append(markdown(whole | {"entries": entries, "held": [], "note": ""}))
    return "\n".join(parts)


def as_json(db: ReadTransaction, conversation_id: str) -> str:
    return json.dumps(document(db, conversation_id), indent=2, ensure_ascii=False) + "\n"
