"""The user's messages that the agent has not been given yet, and the marks that say where each one is."""

from collections.abc import Iterator

from tripod.app.conversation.core.prompt_context import Enclosures
from tripod.app.conversation.core.transcript import Entry, Transcript
from tripod.app.conversation.model.entries import Message
from tripod.app.conversation.model.transitions import Delivery

Letter = Entry[Message]


class Outbox:
    def __init__(self, transcript: Transcript, enclosures: Enclosures) -> None:
        self._transcript = transcript
        self._enclosures = enclosures
        self._waiting: list[Letter] = []

    def __iter__(self) -> Iterator[Letter]:
        return iter(self._waiting)

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def accept(self, message_id: str, message: Message) -> None:
        self._waiting.append(self._transcript.add("user", message, open=True, source_id=message_id))

    def accept_again(self, letter: Letter) -> None:
        self._transcript.move_to_end(letter)
        self.mark(letter, Delivery.WAITING)
        self._waiting.append(letter)

    def put_back(self, letter: Letter) -> None:
        self.mark(letter, Delivery.WAITING)
        self._waiting.insert(0, letter)

    def enclose(self, letter: Letter) -> None:
        self._transcript.change(letter, self._enclosures.put_in(letter), open=True)

    def take(self) -> Letter:
        return self._waiting.pop(0)

    def give_back(self, reason: str) -> None:
        while self._waiting:
            self.mark(self.take(), Delivery.UNSENT, reason)

    def mark(self, letter: Letter, delivery: Delivery, note: str = "") -> None:
        message = letter.body
        if delivery in (Delivery.WAITING, Delivery.UNSENT):
            message = self._enclosures.take_back(letter)
        elif delivery.settled:
            self._enclosures.forget(letter)
        self._transcript.change(letter, message.with_delivery(delivery, note), open=not delivery.settled)
