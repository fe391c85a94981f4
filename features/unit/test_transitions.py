"""A message or a turn makes only the moves that its table lists."""

import pytest

from tripod.app.conversation.model.entries import Message
from tripod.app.conversation.model.transitions import (
    DELIVERY_MOVES,
    TURN_MOVES,
    Delivery,
    InvalidTransition,
    TurnState,
    transition,
)


def test_every_state_has_a_row():
    assert (set(DELIVERY_MOVES), set(TURN_MOVES)) == (set(Delivery), set(TurnState))


@pytest.mark.parametrize("settled", [Delivery.DELIVERED, Delivery.UNCERTAIN])
@pytest.mark.parametrize("again", [Delivery.WAITING, Delivery.SENT])
def test_a_message_that_may_have_arrived_cannot_leave_again(settled, again):
    with pytest.raises(InvalidTransition, match=f"from {settled} to {again}"):
        Message("Hello", settled).with_delivery(again)


def test_a_turn_ends_only_once():
    with pytest.raises(InvalidTransition):
        transition(TURN_MOVES, TurnState.ENDED, TurnState.ENDED)
