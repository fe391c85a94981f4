"""What an agent last answered."""

from tripod.app.conversation.entries import Message, Notice, Prose, read_body
from tripod.app.store.snapshot import Snapshot


def last_answer(snapshot: Snapshot, conversation: str) -> tuple[str, str]:
    """Its words since the last message, and what Tripod had to say of trouble since then."""
    asked = snapshot.entries(conversation, "kind = 'user' ORDER BY position DESC LIMIT 1")
    where = "parent = 0 AND position >= ? AND kind IN ('user', 'agent', 'notice') ORDER BY position"
    words, trouble = [], []
    for row in snapshot.entries(conversation, where, asked[0].position if asked else 0):
        match body := read_body(row):
            case Prose():
                words.append(
                    body.text or "".join(part.text for part in snapshot.parts_of(conversation, [row]))
                )
            case Notice() if body.severity != "info":
                trouble.append(" ".join(filter(None, (body.text, body.output, body.command))))
            case Message() if body.delivery == "unsent":
                trouble.append(f"The message was not sent. {body.note}")
    return "\n\n".join(filter(None, words)), "\n".join(trouble)
