"""`/rounds N`. The next round is a held message, so the outbox pauses, resumes and sends it."""

import secrets

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import Observer
from tripod.app.conversation.model.entries import Message, Notice, Plan
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.events import Place
from tripod.app.conversation.model.states import MID_TURN
from tripod.app.conversation.model.status import Held
from tripod.app.team.checklist import as_text

MOST_ROUNDS = 10
_CARRY_ON = "Carry on with the open items of your checklist, and mark each as you finish it."


class Rounds(Observer):
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        # The round that is under way, and the list as that found it.
        self._running: tuple[tuple[int, int], Plan | None] | None = None
        if self._next:
            self._end("Tripod was restarted")

    async def arm(self, text: str) -> Notice:
        if not (text.isdecimal() and len(text) < 3 and 1 <= (count := int(text)) <= MOST_ROUNDS):
            raise Refusal(f"/rounds takes a number from 1 to {MOST_ROUNDS}.")
        if not (self._has_open_items or self._conversation.state in MID_TURN or self._conversation.has_work):
            raise Refusal("There are no open checklist items. Ask the agent to make a checklist first.")
        self._disarm()
        self._hold((1, count))
        turns = "1 more turn" if count == 1 else f"{count} more turns"
        return Notice(f"{self._conversation.leg.name} may take up to {turns} on its checklist.")

    def message_posted(self, message: Message) -> None:
        if message.round:
            number, count = message.round
            self._running = (message.round, self._conversation.status.plan)
            if number < count:
                self._hold((number + 1, count))
            return
        # The user has interrupted this round, so an unchanged checklist must not stop the rounds.
        self._running = self._running and (self._running[0], None)
        # The user's own held messages go first, and the last of them pauses it.
        if self._next and len(self._conversation.status.held) == 1:
            self._conversation.pause_held()

    def turn_ended(self, outcome: str, end: Place) -> None:
        running, self._running = self._running, None
        if not (running or self._next):
            return
        if outcome not in ("end_turn", "cancelled", ""):
            self._end("a turn was interrupted" if outcome == "interrupted" else "a turn failed")
        elif not self._has_open_items:
            self._end(
                "the checklist is done"
                if self._conversation.status.plan or running
                else "there is no checklist"
            )
        elif running and outcome != "cancelled" and running[1] == self._conversation.status.plan:
            self._end("the last one changed nothing on the checklist")
        elif held := self._next:
            self._conversation.replace_held(held.id, self._message(held.message.round))
        elif running and running[0][0] == running[0][1] and outcome == "cancelled":
            self._hold(running[0])
            self._conversation.pause_held()
        elif running and running[0][0] == running[0][1]:
            self._end("they have run out")

    @property
    def _next(self) -> Held | None:
        return next((held for held in self._conversation.status.held if held.message.round), None)

    @property
    def _has_open_items(self) -> bool:
        return bool(self._conversation.status.plan and self._conversation.status.plan.open_steps)

    def _message(self, round: tuple[int, int] | None) -> Message:
        return Message(f"{_CARRY_ON}\n\n{as_text(self._conversation.status.plan)}", round=round)

    def _hold(self, round: tuple[int, int]) -> None:
        self._conversation.hold(secrets.token_hex(8), self._message(round))

    def _disarm(self) -> None:
        self._running = None
        if held := self._next:
            self._conversation.drop_held(held.id)

    def _end(self, why: str) -> None:
        self._disarm()
        self._conversation.notify(Notice(f"The rounds have stopped: {why}."))
