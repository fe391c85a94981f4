"""What has come of one message since the last look, as the events that `tripod ask` prints."""

from collections import defaultdict
from dataclasses import dataclass, field

from tripod.app.conversation.model.entries import Message, read_body
from tripod.app.conversation.model.states import MID_TURN, State
from tripod.app.conversation.model.status import Status
from tripod.app.conversation.model.transitions import Delivery
from tripod.app.history.export_entries import entry_json
from tripod.app.history.export_summary import summary_json
from tripod.app.store import queries
from tripod.app.store.export_queries import turns_of
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import ConversationRow, EntryRow, PartRow
from tripod.legs.wire import Json

_ERRORS = {
    "cancelled": "The turn was stopped.",
    "failed": "The turn failed.",
    "interrupted": "The agent ended before the turn did.",
    "silent": "There was no answer.",
}


@dataclass
class _Said:
    length: int = 0
    # Where each of its parts starts. A part can shrink, when its end is moved to the next.
    starts: dict[int, int] = field(default_factory=lambda: {0: 0})

    def rest_of(self, text: str, start: int = 0) -> str:
        rest = text[self.length - start :]
        self.length += len(rest)
        return rest

    def growth(self, parts: list[PartRow]) -> str:
        for part in parts:
            self.starts[part.number + 1] = self.starts[part.number] + len(part.text)
        return self.rest_of("".join(part.text for part in parts), self.starts[parts[0].number])


@dataclass
class AskProgress:
    conversation: str
    message_id: str
    # From just before the message was stored.
    revision: int
    _said: dict[int, _Said] = field(default_factory=dict)
    _acted: bool = False

    def catch_up(self, db: ReadTransaction) -> list[Json]:
        id, since, self.revision = self.conversation, self.revision, db.revision
        chat, message_entries = db.conversation(id), queries.entries_from_source(db, id, self.message_id)
        if not chat or not message_entries or chat.summary.deleted:
            return [{"type": "end", "outcome": "cancelled", "error": "The conversation was deleted."}]
        message_entry, message = message_entries[0], read_body(message_entries[0])
        assert isinstance(message, Message)
        turn = None if message.delivery is Delivery.WAITING else message_entry.turn
        events = self._news(db, since, turn, message_entry.position)
        if outcome := self._outcome(db, chat, message_entry, message):
            error = _error(outcome, message)
            events.append(
                {
                    "type": "end",
                    "outcome": outcome,
                    "error": error,
                    "conversation": summary_json(chat.summary),
                }
            )
        return events

    def _news(self, db: ReadTransaction, since: int, turn: int | None, asked_at: int) -> list[Json]:
        id = self.conversation
        parts: dict[int, list[PartRow]] = defaultdict(list)
        for part in db.parts_since(id, since):
            parts[part.entry].append(part)
        grown = filter(None, (db.entry(id, entry) for entry in parts))
        events: list[Json] = []
        for row in sorted({*db.entries_since(id, since), *grown}, key=lambda row: row.position):
            in_turn = row.turn == turn and row.position > asked_at
            if row.removed or row.kind in ("user", "thought", "run", "changes"):
                continue
            if row.kind == "agent" and in_turn:
                self._acted = True
                if text := self._new_text(db, row, parts[row.id]):
                    events.append({"type": "text", "entry": row.id, "text": text})
            elif row.kind != "agent" and (in_turn or self._must_be_told(row, asked_at)):
                self._acted |= in_turn and row.kind in ("tool", "plan", "question")
                events.append({"type": "entry", "entry": entry_json(db, id, row)})
        return events

    @staticmethod
    def _must_be_told(row: EntryRow, asked_at: int) -> bool:
        """Whichever turn it is in. An earlier failure changes too, when it is closed."""
        return row.kind == "question" or (row.kind in ("notice", "plan") and row.position > asked_at)

    def _new_text(self, db: ReadTransaction, row: EntryRow, parts: list[PartRow]) -> str:
        said = self._said.setdefault(row.id, _Said())
        if row.open:
            return said.growth(parts) if parts else ""
        return said.rest_of(entry_json(db, self.conversation, row)["text"])

    def _outcome(
        self, db: ReadTransaction, chat: ConversationRow, message_entry: EntryRow, message: Message
    ) -> str:
        """Empty until there is one."""
        if message.delivery is Delivery.WAITING:
            return "unsent" if chat.summary.state == State.FAILED else ""
        if message.delivery is Delivery.UNSENT:
            return "unsent"
        turn = next(iter(turns_of(db, self.conversation, message_entry.turn)), None)
        if not message.delivery.settled or not turn or turn.ended is None:
            return "" if message_entry.open or chat.summary.state in MID_TURN else "interrupted"
        if turn.outcome not in ("end_turn", ""):
            return turn.outcome
        return (
            "end_turn" if self._acted or Status.from_json(chat.details).is_command(message.text) else "silent"
        )


def _error(outcome: str, message: Message) -> str:
    if outcome == "unsent":
        return f"The message was not sent. {message.note}".strip()
    return "" if outcome == "end_turn" else _ERRORS.get(outcome, f"The turn ended early: {outcome}.")
