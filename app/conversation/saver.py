"""Stores a dialogue's changes, and only then lets its frames go to the agent."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from tripod.app.agent.calls import Outgoing, Request
from tripod.app.agent.link import Link
from tripod.app.conversation.dialogue import Dialogue
from tripod.app.conversation.prompts import with_image_data
from tripod.app.store.rows import Changes
from tripod.app.store.schema import StoreError
from tripod.app.store.store import Store

_GATHER_SECONDS, _UNWATCHED_GATHER_SECONDS = 0.04, 1.0
_RETRY_SECONDS = 1.0

Spawn = Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]]


class Saver:
    def __init__(self, dialogue: Dialogue, store: Store, spawn: Spawn) -> None:
        self.link: Link | None = None
        self._dialogue = dialogue
        self._store = store
        self._spawn = spawn
        self._unstored = Changes()
        self._unsent: list[tuple[Link, Outgoing]] = []
        self._waiters: list[asyncio.Future[StoreError | None]] = []
        self._hurry = asyncio.Event()
        self._wanted = self._running = False

    @property
    def is_watched(self) -> bool:
        return self._store.bell.is_heard(self._dialogue.summary.id)

    def soon(self) -> None:
        """The first change after a pause is stored at once; later ones are gathered."""
        self._wanted = True
        if self._dialogue.outgoing or self._dialogue.state != self._dialogue.summary.state:
            self._hurry.set()
        if not self._running:
            self._running = True
            self._spawn(self._run())

    async def now(self) -> None:
        """Raises StoreError; the changes are then kept, and stored when the store works again."""
        waiter: asyncio.Future[StoreError | None] = asyncio.Future()
        self._waiters.append(waiter)
        self._hurry.set()
        self.soon()
        if error := await asyncio.shield(waiter):
            raise error

    async def _run(self) -> None:
        try:
            while self._wanted:
                self._wanted = False
                self._hurry.clear()
                waiters, self._waiters = self._waiters, []
                visible, error = await self._save()
                for waiter in waiters:
                    waiter.set_result(error)
                if error or visible:
                    gather = _GATHER_SECONDS if self.is_watched else _UNWATCHED_GATHER_SECONDS
                    with suppress(TimeoutError):
                        async with asyncio.timeout(_RETRY_SECONDS if error else gather):
                            await self._hurry.wait()
        finally:
            self._running = False

    async def _save(self) -> tuple[bool, StoreError | None]:
        self._unstored.absorb(self._dialogue.take_changes())
        outgoing = self._dialogue.take_outgoing()
        if link := self.link:
            self._unsent += ((link, frame) for frame in outgoing)
        changes, error = self._unstored, None
        try:
            if changes:
                await self._store.commit(self._dialogue.summary.id, changes)
            self._unstored = Changes()
        except StoreError as failure:
            self._wanted, error = True, failure
        frames, self._unsent = self._unsent, []
        for link, frame in frames:
            # A message waits until it is on record, but Stop has to work on a full disk too.
            if error and isinstance(frame, Request):
                self._unsent.append((link, frame))
            else:
                link.send(await with_image_data(frame))
        return bool(changes.entries or changes.parts), error
