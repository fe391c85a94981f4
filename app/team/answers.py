"""What an agent last answered."""

from tripod.app.conversation.model.entries import Message, Notice, Prose, read_body
from tripod.app.store import queries
from tripod.app.store.read_transaction import ReadTransaction


def last_answer(db: ReadTransaction, conversation: str, *, final: bool = False) -> tuple[str, str]:
    """Its words since the last message, and what Tripod had to say of trouble since then.

    With `final`, only the last thing that it said.
    """
    asked = queries.last_message(db, conversation)
    rows = queries.entries_after(
        db, conversation, asked.position - 1 if asked else 0, "user", "agent", "notice"
    )
    words, trouble = [], []
    for row in (row for row in rows if not row.parent):
        match body := read_body(row):
            case Prose():
                words.append(body.text or "".join(part.text for part in db.parts_of(conversation, [row])))
            case Notice() if body.severity != "info":
                trouble.append(" ".join(filter(None, (body.text, body.output, body.command))))
            case Message() if body.delivery == "unsent":
                trouble.append(f"The message was not sent. {body.note}")
    said = list(filter(None, words))
    return "\n\n".join(said[-1:] if final else said), "\n".join(trouble)
