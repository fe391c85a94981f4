"""What a running turn is doing."""

from contextlib import suppress

from tripod.app.conversation.model.entries import Tool, read_body
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import Summary
from tripod.app.web.render.words import tool_subject, tool_verb

_DOING = {"thought": "Thinking", "agent": "Writing"}


def activity_values(db: ReadTransaction, chat: Summary) -> dict[str, object]:
    turn = db.last_turn(chat.id) if chat.state == "working" else None
    if not turn or turn.ended:
        return {"turn_started": None, "doing": ""}
    return {"turn_started": turn.started, "doing": _doing(db, chat)}


def _doing(db: ReadTransaction, chat: Summary) -> str:
    for row in reversed(db.open_entries(chat.id)):
        if row.kind in _DOING:
            return _DOING[row.kind]
        with suppress(ValueError):
            if row.kind == "tool" and isinstance(body := read_body(row), Tool) and not body.by_user:
                return f"{tool_verb(body.call)} {tool_subject(body.call, chat.project)[:200]}".strip()
    return ""
