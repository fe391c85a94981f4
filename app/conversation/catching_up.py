"""Adds to a transcript the turns that were taken outside Tripod. What it has already is never replaced."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from tripod.app.conversation import replay
from tripod.app.conversation.dialogue import AT_REST, Dialogue, State
from tripod.app.conversation.entries import Delivery, Message
from tripod.app.conversation.saver import Saver
from tripod.app.conversation.status import title_from
from tripod.app.store.rows import SessionRow
from tripod.app.store.snapshot import Snapshot
from tripod.app.store.store import Store
from tripod.legs.wire import Json


class CatchingUp:
    def __init__(self, dialogue: Dialogue, saver: Saver, store: Store, end_agent: Callable[[], None]) -> None:
        self._dialogue = dialogue
        self._saver = saver
        self._store = store
        self._end_agent = end_agent
        self.merging = asyncio.Lock()

    async def session(self) -> SessionRow | None:
        leg, id = self._dialogue.leg.id, self._dialogue.status.session_id
        return await self._store.read(lambda snapshot: snapshot.session(leg, id))

    async def is_behind(self) -> bool:
        session = await self.session()
        return bool(session and session.stale) and self._dialogue.state in AT_REST

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Tells the page of a load, and of why it failed."""
        status = self._dialogue.status
        status.loading, status.load_problem = True, ""
        self._saver.soon()
        try:
            yield
        except Exception as error:
            status.load_problem = str(error)
            raise
        finally:
            status.loading = False
            self._saver.soon()

    async def take(self, updates: list[Json]) -> None:
        """From a process other than the conversation's own, which checks for itself as it wakes."""
        async with self.merging:
            turns = await self._new_turns(updates, surely_changed=True)
            if self._dialogue.state not in AT_REST:
                return
            if turns and self._dialogue.state is State.IDLE:
                # Its process knows nothing of these turns.
                self._end_agent()
            await self._add(turns)

    async def take_on_waking(self, updates: list[Json], *, surely_changed: bool) -> None:
        async with self.merging:
            await self._add(await self._new_turns(updates, surely_changed=surely_changed))

    async def _new_turns(self, updates: list[Json], *, surely_changed: bool) -> list[replay.ReplayedTurn]:
        def compare(snapshot: Snapshot) -> list[replay.ReplayedTurn]:
            where = "kind IN ('user', 'agent') AND position > ? ORDER BY position"
            known = replay.known_turns(
                snapshot.entries(dialogue.summary.id, where, dialogue.status.session_start)
            )
            return replay.new_turns(
                known, replay.split_turns(dialogue.leg, updates), surely_changed=surely_changed
            )

        dialogue = self._dialogue
        await self._saver.now()
        return await self._store.read(compare)

    async def _add(self, turns: list[replay.ReplayedTurn]) -> None:
        dialogue, transcript = self._dialogue, self._dialogue.transcript
        for turn in turns:
            row = transcript.begin_turn()
            if turn.text or turn.images:
                message = Message(turn.text, Delivery.DELIVERED, images=len(turn.images))
                transcript.keep_images(transcript.add("user", message), turn.images)
                dialogue.status.title = dialogue.status.title or title_from(turn.text)
            for update in turn.updates:
                dialogue.updates.take_content(update)
            dialogue.activity.settle()
            transcript.end_turn(row, "replayed")
            self._saver.soon()
            await asyncio.sleep(0)
        if turns:
            dialogue.activity.tools.forget()
        if turns and (session := await self.session()):
            active = max(dialogue.summary.active, int(session.updated * 1000))
            dialogue.summary = replace(dialogue.summary, active=active)
        dialogue.status.load_problem = ""
        dialogue.note_synced(dialogue.status.session_id)
        await self._saver.now()
