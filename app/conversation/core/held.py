"""Messages that the user has held for after this turn. They enter the outbox one at a time."""

from dataclasses import replace

from tripod.app.conversation.model.entries import Message
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.status import Held, RemovedHeld, Status


class HeldMessages:
    def __init__(self, status: Status) -> None:
        self._status = status

    def __contains__(self, id: str) -> bool:
        return any(held.id == id for held in self._status.held)

    @property
    def due(self) -> Held | None:
        """The one to send as soon as the agent is idle."""
        first = next(iter(self._status.held), None)
        return first if first and not first.editing and not self._status.held_paused else None

    def add(self, id: str, message: Message) -> None:
        """A round stays behind the user's own."""
        held = (*self._status.held, Held(id, message))
        self._status.held = tuple(sorted(held, key=lambda one: one.message.round is not None))

    def pop(self, id: str) -> Message:
        remaining = list(self._status.held)
        taken = remaining.pop(self._index(id))
        self._status.held = tuple(remaining)
        self._status.held_paused &= bool(remaining)
        return taken.message

    def remove(self, id: str) -> None:
        rows = self._status.held_rows
        if self.pop(id).round is None:
            self._set_rows([(held, removed or held.id == id) for held, removed in rows])

    def restore(self, id: str) -> None:
        rows = self._status.held_rows
        if not any(removed and held.id == id for held, removed in rows):
            raise Refusal("That message can no longer be put back.")
        self._set_rows([(held, removed and held.id != id) for held, removed in rows])

    def forget_removed(self) -> None:
        self._status.held_removed = ()

    def _set_rows(self, rows: list[tuple[Held, bool]]) -> None:
        self._status.held = tuple(held for held, removed in rows if not removed)
        self._status.held_removed = tuple(
            RemovedHeld(held, row) for row, (held, removed) in enumerate(rows) if removed
        )

    def replace(self, id: str, message: Message) -> None:
        self._status.held = tuple(
            replace(one, message=message) if one.id == id else one for one in self._status.held
        )

    def move(self, id: str, places: int) -> None:
        order, index = list(self._status.held), self._index(id)
        order.insert(max(index + places, 0), order.pop(index))
        self._status.held = tuple(order)

    def edit(self, id: str, *, editing: bool, text: str | None = None) -> None:
        edited = list(self._status.held)
        message = edited[index := self._index(id)].message
        if text is not None and not (text.strip() or message.attachments):
            raise Refusal("A message cannot be empty. Remove it instead.")
        edited[index] = Held(id, message if text is None else replace(message, text=text), editing)
        self._status.held = tuple(edited)

    def pause(self) -> None:
        self._status.held_paused = bool(self._status.held)

    def resume(self) -> None:
        self._status.held_paused = False

    def _index(self, id: str) -> int:
        for index, held in enumerate(self._status.held):
            if held.id == id:
                return index
        raise Refusal("That message is no longer held.")
