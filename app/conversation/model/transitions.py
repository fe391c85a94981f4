"""The states of a message and of a turn, and every move between them."""

from collections.abc import Mapping
from enum import StrEnum
from typing import TypeVar


class Delivery(StrEnum):
    WAITING = "waiting"
    # Written to the agent, which has shown no sign of it yet.
    SENT = "sent"
    QUEUED = "queued"
    DELIVERED = "delivered"
    # Surely did not arrive, so it can be sent again.
    UNSENT = "unsent"
    UNCERTAIN = "uncertain"

    @property
    def settled(self) -> bool:
        return self not in (Delivery.WAITING, Delivery.SENT, Delivery.QUEUED)


class TurnState(StrEnum):
    # Behind another turn, in the agent's own queue.
    QUEUED = "queued"
    RUNNING = "running"
    STOPPING = "stopping"
    ENDED = "ended"


_ENDS = {Delivery.DELIVERED, Delivery.UNSENT, Delivery.UNCERTAIN}
DELIVERY_MOVES = {
    Delivery.WAITING: {Delivery.SENT, Delivery.UNSENT},
    # It waits again when the agent turns steering away.
    Delivery.SENT: {Delivery.WAITING, Delivery.SENT, Delivery.QUEUED, *_ENDS},
    Delivery.QUEUED: {Delivery.SENT, *_ENDS},
    # An agent can drop a message that its model had no room for.
    Delivery.DELIVERED: {Delivery.DELIVERED, Delivery.UNSENT},
    # The user sends it again, or a replay shows that it did arrive.
    Delivery.UNSENT: {Delivery.WAITING, Delivery.DELIVERED},
    Delivery.UNCERTAIN: {Delivery.DELIVERED},
}
TURN_MOVES = {
    TurnState.QUEUED: {TurnState.RUNNING, TurnState.ENDED},
    TurnState.RUNNING: {TurnState.STOPPING, TurnState.ENDED},
    TurnState.STOPPING: {TurnState.ENDED},
    TurnState.ENDED: set[TurnState](),
}

AnyState = TypeVar("AnyState", bound=StrEnum)


class InvalidTransition(Exception):
    pass


def transition(moves: Mapping[AnyState, set[AnyState]], old: AnyState, new: AnyState) -> AnyState:
    if new not in moves[old]:
        raise InvalidTransition(f"{type(old).__name__} cannot go from {old} to {new}")
    return new
