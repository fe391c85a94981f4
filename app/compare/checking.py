"""Runs the user's check command after each turn of a conversation that is being compared."""

import secrets
from contextlib import suppress

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.dialogue import State
from tripod.app.conversation.watching import Watcher
from tripod.app.safety.checkpointer import Checkpointer
from tripod.app.store.schema import StoreError

ID_PREFIX = "check-"


class Checker(Watcher):
    def __init__(self, conversation: Conversation, command: str) -> None:
        self.is_due = False
        self._conversation = conversation
        self._command = command

    def turn_ended(self, outcome: str) -> None:
        if self._command and self._conversation.dialogue.summary.comparison and outcome == "end_turn":
            self.is_due = True
            self._conversation.spawn(self._check())

    async def _check(self) -> None:
        dialogue = self._conversation.dialogue
        with suppress(StoreError):
            # What the check writes is not the turn's work.
            await dialogue.watchers.find(Checkpointer).settled()
            if dialogue.state is State.IDLE:
                await self._conversation.run_shell(ID_PREFIX + secrets.token_hex(8), self._command)
        self.is_due = False
