"""Before an awake agent takes a message, finds out whether its session went on in a terminal meanwhile."""

import asyncio
import math
import time

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import ContextProvider, Observer
from tripod.app.conversation.model.events import Place
from tripod.app.conversation.model.states import State
from tripod.app.conversation.services import AgentServices
from tripod.app.history.session_reader import catch_up

# The page says that the user is typing more often than this, so that sending seldom has to wait for a look.
_GOOD_FOR_SECONDS = 25


class SessionCheck(ContextProvider, Observer):
    def __init__(self, conversation: Conversation, services: AgentServices) -> None:
        self._conversation = conversation
        self._services = services
        self._looking: asyncio.Task[None] | None = None
        self._looked_at = -math.inf

    def user_typed(self) -> None:
        if self._conversation.state is State.IDLE and (not self._looking or self._looking.done()):
            self._looked_at, self._looking = time.time(), self._conversation.spawn(self._look())

    def turn_ended(self, outcome: str, end: Place) -> None:
        self._looked_at = -math.inf

    async def before_message(self) -> None:
        # A look at an agent whose records are known is quick.
        if self._conversation.leg.history or time.time() - self._looked_at > _GOOD_FOR_SECONDS:
            self.user_typed()
        if self._looking:
            await asyncio.wait([self._looking])

    async def _look(self) -> None:
        if await self._conversation.has_changed_elsewhere():
            await catch_up(self._services, self._conversation)
