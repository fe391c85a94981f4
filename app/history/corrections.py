"""Editing a message and retrying an answer, within the conversation."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.entries import Changed, Message, read_body
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.transitions import Delivery
from tripod.app.history.handover import Handover, reworded
from tripod.app.store import queries
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import EntryRow
from tripod.app.workspace.checkpoints.restoring import combined

_ARRIVED = (Delivery.SENT, Delivery.DELIVERED, Delivery.UNCERTAIN)


@dataclass(frozen=True)
class Correction:
    """The message to go back to, and what that would take back."""

    row: EntryRow
    message: Message
    later_messages: int
    changed_files: int
    # True when the model has no message from before it.
    is_first: bool = False

    @staticmethod
    def of_message(db: ReadTransaction, conversation: str, entry_id: int) -> "Correction":
        if not (row := db.entry(conversation, entry_id)) or not isinstance(
            message := read_body(row), Message
        ):
            raise Refusal("There is no such message.")
        if message.abandoned_at:
            raise Refusal("The model no longer has that turn. Return to it first, or fork from it.")
        later = [
            read_body(one) for one in queries.entries_after(db, conversation, row.position, "user", "changes")
        ]
        messages = sum(
            isinstance(one, Message) and one.delivery in _ARRIVED and not one.abandoned_at for one in later
        )
        files = combined(file for one in later if isinstance(one, Changed) for file in one.files)
        earlier = message_before(db, conversation, row.position)
        while earlier and earlier[1].abandoned_at:
            earlier = message_before(db, conversation, earlier[0].position)
        return Correction(row, message, messages, len(files), is_first=not earlier)

    @staticmethod
    def of_answer(db: ReadTransaction, conversation: str, entry_id: int) -> "Correction":
        if not (answer := db.entry(conversation, entry_id)) or answer.kind != "agent":
            raise Refusal("There is no such answer.")
        if found := message_before(db, conversation, answer.position):
            return Correction.of_message(db, conversation, found[0].id)
        raise Refusal("No message of yours comes before that answer.")

    async def send(
        self,
        handover: Handover,
        conversation: Conversation,
        message_id: str,
        text: str,
        options: Mapping[str, str],
    ) -> None:
        is_edited = text != self.message.text
        cause = "Edited." if is_edited else "Retried."
        carry = partial(handover.carried_up_to, conversation, conversation)
        message = reworded(self.message, text)
        await conversation.send_in_place_of(
            self.row.id, message_id, message, carry, cause, options, gives_title=is_edited and self.is_first
        )


def message_before(db: ReadTransaction, conversation: str, position: int) -> tuple[EntryRow, Message] | None:
    """The nearest that reached the agent."""
    while row := queries.message_before(db, conversation, position):
        if isinstance(message := read_body(row), Message) and message.delivery in _ARRIVED:
            return row, message
        position = row.position
    return None
