"""A whole conversation as a file. These calls block, and raise KeyError for an unknown conversation."""

import json

from tripod.app.history.export_document import document
from tripod.app.history.export_markdown import markdown
from tripod.app.store.snapshot import Snapshot


def as_markdown(snapshot: Snapshot, conversation_id: str, before: int | None = None) -> str:
    """`before` is a position: only the top-level entries before it, with all that is nested in them."""
    return markdown(document(snapshot, conversation_id, before, image_data=False))


def as_json(snapshot: Snapshot, conversation_id: str) -> str:
    return json.dumps(document(snapshot, conversation_id), indent=2, ensure_ascii=False) + "\n"
