"""Before an awake agent takes a message, finds out whether its session went on in a terminal meanwhile."""

import asyncio
import math
import time
from contextlib import suppress

from tripod.app.agent.link import LinkEnded
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import Watcher
from tripod.app.conversation.model.states import State
from tripod.app.conversation.runtime.session_setup import last_change
from tripod.app.conversation.services import Surroundings
from tripod.app.history.errand import ErrandError, errand

# The page says that the user is typing more often than this, so that sending seldom has to wait for a look.
_GOOD_FOR_SECONDS = 25
_OWN_WRITING_SECONDS = 0.7
_LIST_SECONDS = 2


class Freshness(Watcher):
    def __init__(self, conversation: Conversation, surroundings: Surroundings) -> None:
        self._conversation = conversation
        self._dialogue = conversation.dialogue
        self._surroundings = surroundings
        self._looking: asyncio.Task[None] | None = None
        self._looked_at = -math.inf

    def user_typed(self) -> None:
        if self._dialogue.state is State.IDLE and (not self._looking or self._looking.done()):
            self._looked_at, self._looking = time.time(), self._conversation.spawn(self._look())

    def turn_ended(self, outcome: str) -> None:
        self._looked_at = -math.inf

    async def before_message(self) -> None:
        # A look at an agent whose records are known is quick.
        if self._dialogue.leg.history or time.time() - self._looked_at > _GOOD_FOR_SECONDS:
            self.user_typed()
        if self._looking:
            await asyncio.wait([self._looking])

    async def _look(self) -> None:
        conversation, dialogue, project = self._conversation, self._dialogue, self._dialogue.summary.project
        link, turns, session = conversation.link, dialogue.turns, await conversation.catching_up.session()
        if not (link and turns and session):
            return
        own_last_write = max(session.synced, dialogue.last_heard) + _OWN_WRITING_SECONDS
        if time.time() < own_last_write:
            return
        with suppress(LinkEnded, ErrandError):
            # A listing may count only messages, and so miss a compaction.
            changed = await conversation.catching_up.records.modified() or await last_change(
                link,
                turns.prompts.handshake,
                dialogue.leg.remote_folder or project,
                session.id,
                _LIST_SECONDS,
            )
            if changed > own_last_write:
                with conversation.catching_up.shown():
                    async with errand(self._surroundings, dialogue.leg, project) as agent:
                        await conversation.catching_up.take(agent.replay)
