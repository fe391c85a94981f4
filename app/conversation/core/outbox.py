"""The user's messages that the agent has not been given yet, and the marks that say where each one is."""

from collections.abc import Iterator
from dataclasses import replace

from tripod.app.conversation.core.prompt_context import PromptContext
from tripod.app.conversation.core.transcript import Entry, Transcript
from tripod.app.conversation.model.entries import Message
from tripod.app.conversation.model.transitions import Delivery

MessageEntry = Entry[Message]


class Outbox:
    def __init__(self, transcript: Transcript, prompt_context: PromptContext) -> None:
        self._transcript = transcript
        self._prompt_context = prompt_context
        self._waiting: list[MessageEntry] = []

    def __iter__(self) -> Iterator[MessageEntry]:
        return iter(self._waiting)

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def accept(self, message_id: str, message: Message) -> None:
        message = replace(message, time=self._transcript.now())
        self._waiting.append(self._transcript.add("user", message, open=True, source_id=message_id))

    def accept_again(self, message_entry: MessageEntry) -> None:
        message_entry.body = replace(message_entry.body, time=self._transcript.now())
        self._transcript.move_to_end(message_entry)
        self.mark(message_entry, Delivery.WAITING)
        self._waiting.append(message_entry)

    def put_back(self, message_entry: MessageEntry) -> None:
        self.mark(message_entry, Delivery.WAITING)
        self._waiting.insert(0, message_entry)

    def attach_context(self, message_entry: MessageEntry) -> None:
        self._transcript.change(message_entry, self._prompt_context.attach(message_entry), open=True)

    def pop(self) -> MessageEntry:
        return self._waiting.pop(0)

    def give_back(self, reason: str) -> None:
        while self._waiting:
            self.mark(self.pop(), Delivery.UNSENT, reason)

    def mark(self, message_entry: MessageEntry, delivery: Delivery, note: str = "") -> None:
        message = message_entry.body
        if delivery in (Delivery.WAITING, Delivery.UNSENT):
            message = self._prompt_context.detach(message_entry)
        elif delivery.settled:
            self._prompt_context.forget(message_entry)
        self._transcript.change(
            message_entry, message.with_delivery(delivery, note), open=not delivery.settled
        )
