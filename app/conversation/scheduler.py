"""Has conversations carry on once their usage limit has reset, with nobody at the page."""

import asyncio
import logging
import time
from contextlib import suppress

from tripod.app.conversation.model.entries import Notice
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.states import AT_REST
from tripod.app.conversation.registry import Conversations
from tripod.app.store.notifier import SCHEDULE
from tripod.app.store.schema import StoreError
from tripod.app.store.store import Store

# A timer stands still while the computer sleeps, so the clock is read again this often.
_LOOK_SECONDS = 15
_SHORTEST_WAIT_SECONDS = 1
_LATEST_HOURS = 24
_log = logging.getLogger(__name__)


class Scheduler:
    def __init__(self, store: Store, conversations: Conversations) -> None:
        self._store = store
        self._conversations = conversations

    async def run(self) -> None:
        with self._store.notifier.listening(SCHEDULE) as changed:
            while True:
                changed.clear()
                wait = await self._send_due()
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), wait)

    async def _send_due(self) -> float:
        """Gives the seconds until the next look."""
        wait: float = _LOOK_SECONDS
        with suppress(StoreError):
            for summary in await self._store.read(lambda db: db.scheduled()):
                if summary.carry_on_at <= time.time():
                    await self._carry_on(summary.id)
                wait = min(wait, max(summary.carry_on_at - time.time(), _SHORTEST_WAIT_SECONDS))
        return wait

    async def _carry_on(self, id: str) -> None:
        conversation = await self._conversations.get(id)
        if not (conversation and conversation.state in AT_REST and (due := conversation.status.carry_on_at)):
            return
        try:
            if time.time() - due > _LATEST_HOURS * 3600:
                raise Refusal(f"It was not running then, and more than {_LATEST_HOURS} hours have passed.")
            await conversation.carry_on()
        except StoreError:
            raise
        except Exception as error:
            if not isinstance(error, Refusal):
                _log.exception("Could not carry on in %s", id)
            text = f"Tripod did not carry on after the usage limit. {error}"
            conversation.notify(Notice(text, "warning", offers_continue=True))
            conversation.mark_unread()
            await conversation.forget_limit()
