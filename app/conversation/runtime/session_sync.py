"""Brings a transcript in line with a session that went on, was compacted or was rewound outside Tripod."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace

from tripod.app.agent.connection import AgentConnection, NoAnswer
from tripod.app.agent.handshake import can, updated_at
from tripod.app.agent.session_records import SessionRecords
from tripod.app.conversation.core import replay_rows
from tripod.app.conversation.core.going_back import GoingBack
from tripod.app.conversation.core.replay_diff import COMPARED_KINDS, Difference, compare, read_known
from tripod.app.conversation.core.state_machine import ConversationState
from tripod.app.conversation.core.transcript import Entry
from tripod.app.conversation.model.context_change import ContextChange
from tripod.app.conversation.model.entries import Changed, Message, read_body
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.fork_point import ForkPoint
from tripod.app.conversation.model.replay import ReplayedTurn, split_turns
from tripod.app.conversation.model.states import AT_REST, MID_TURN, State
from tripod.app.conversation.model.status import Carried
from tripod.app.conversation.runtime.fork_points import find_fork_point
from tripod.app.conversation.runtime.writer import Writer
from tripod.app.store import queries
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import EntryRow, SessionRow
from tripod.app.store.store import Store
from tripod.legs.wire import Json, objects_at

# Says what a session that begins at this message is to be given.
Carry = Callable[[EntryRow, ForkPoint], Awaitable[Carried | None]]
_OWN_WRITING_SECONDS = 0.7
_LIST_SECONDS = 2


class SessionSync:
    def __init__(
        self,
        machine: ConversationState,
        writer: Writer,
        store: Store,
        end_agent: Callable[[], None],
        environment: Callable[[], Mapping[str, str]] = dict,
    ) -> None:
        self._machine = machine
        self._writer = writer
        self._store = store
        self._end_agent = end_agent
        self._environment = environment
        self.merging = asyncio.Lock()

    @property
    def records(self) -> SessionRecords:
        return SessionRecords(self._machine.leg, self._environment(), self._machine.status.session_id)

    async def session(self) -> SessionRow | None:
        leg, id = self._machine.leg.id, self._machine.status.session_id
        return await self._store.read(lambda db: db.session(leg, id))

    async def is_behind(self) -> bool:
        session = await self.session()
        return bool(session and session.stale) and self._machine.state in AT_REST

    async def has_changed_elsewhere(self, connection: AgentConnection | None) -> bool:
        """For an agent that is awake. Raises ConnectionEnded."""
        machine, turns, session = self._machine, self._machine.turns, await self.session()
        if not (connection and turns and session):
            return False
        own_last_write = max(session.synced, machine.last_heard) + _OWN_WRITING_SECONDS
        if time.time() < own_last_write or 0 < await self.records.database_modified() <= own_last_write:
            return False
        project = machine.leg.remote_folder or machine.summary.project
        # A listing may count only messages, and so miss a compaction.
        changed = await self.records.modified() or await last_change(
            connection, turns.prompts.handshake, project, session.id, _LIST_SECONDS
        )
        return changed > own_last_write

    async def fork_point(self, message: EntryRow) -> ForkPoint:
        machine = self._machine
        return await find_fork_point(
            self._store, machine.summary.id, machine.status, machine.leg, self._environment(), message
        )

    async def take_back(self, entry_id: int, carry: Carry, cause: str) -> None:
        """The next session has all that came before this message, and nothing from it on."""
        machine = self._machine
        async with self.merging:
            going_back, turn = await self._going_back(), machine.transcript.turn
            row = await self._store.read(lambda db: db.entry(machine.summary.id, entry_id))
            if not row or not isinstance(message := read_body(row), Message):
                raise Refusal("There is no such message.")
            if message.abandoned_at or not (first := going_back.first_from(row.position)):
                return
            point = await self.fork_point(first)
            carried = await carry(first, point)
            self._end_between_turns(turn)
            going_back.take_back(first, carried, point.session_start, cause)

    async def return_to(self, entry_id: int) -> None:
        """To the turns that this `rewind` entry took back."""
        machine = self._machine
        async with self.merging:
            going_back, turn = await self._going_back(), machine.transcript.turn
            row = await self._store.read(lambda db: db.entry(machine.summary.id, entry_id))
            if not (row and isinstance(body := read_body(row), ContextChange) and body.left_status):
                raise Refusal("There are no turns to return to there.")
            self._end_between_turns(turn)
            going_back.return_to(row)
            await self._writer.now()

    async def set_rewind_files(self, entry_id: int, *, changed: bool) -> None:
        machine = self._machine
        async with self.merging:
            await self._writer.now()
            row = await self._store.read(lambda db: db.entry(machine.summary.id, entry_id))
            if row and isinstance(body := read_body(row), ContextChange) and body.left_status:
                machine.transcript.change(
                    Entry.from_row(row), replace(body, changed_files=changed), open=False
                )
                await self._writer.now()

    async def _going_back(self) -> GoingBack:
        def read(db: ReadTransaction) -> GoingBack:
            rows = queries.entries_after(db, machine.summary.id, 0, "changes")
            changes = [(row.turn, body) for row in rows if isinstance(body := read_body(row), Changed)]
            messages = queries.entries_after(db, machine.summary.id, 0, "user")
            plan = db.entry(machine.summary.id, machine.status.plan_entry)
            return GoingBack(machine.transcript, machine.status, messages, changes, plan)

        machine = self._machine
        await self._writer.now()
        return await self._store.read(read)

    def _end_between_turns(self, turn: int) -> None:
        machine = self._machine
        if machine.state in MID_TURN or machine.outbox or turn != machine.transcript.turn:
            raise Refusal("That cannot be done during a turn. Press Stop first.")
        machine.held.pause()
        self._end_agent()

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Tells the page of a load, and of why it failed."""
        status = self._machine.status
        status.loading, status.load_problem = True, ""
        self._writer.soon()
        try:
            yield
        except Exception as error:
            status.load_problem = str(error)
            raise
        finally:
            status.loading = False
            self._writer.soon()

    async def merge(self, load: Callable[[str, str], Awaitable[list[Json]]]) -> None:
        """`load` replays a session of a project in a process other than the conversation's own."""
        machine = self._machine
        before = (machine.status.session_id, machine.transcript.turn)
        if machine.state not in AT_REST:
            return
        updates = await load(before[0], machine.summary.project)
        async with self.merging:
            difference = await self._compare(updates, surely_changed=True)
            # A turn taken since the replay would look abandoned.
            if machine.state not in AT_REST or before != (
                machine.status.session_id,
                machine.transcript.turn,
            ):
                return
            if difference and machine.state is State.IDLE:
                # Its process knows nothing of this.
                self._end_agent()
            await self._apply(difference)

    async def merge_on_waking(self, updates: list[Json], *, surely_changed: bool) -> None:
        async with self.merging:
            await self._apply(await self._compare(updates, surely_changed=surely_changed))

    async def fold_summaries(self) -> None:
        """Turns each answer that was really a compaction's summary into a compaction row."""
        if (facts := self._machine.leg.history) and facts.summary_ids:
            async with self.merging:
                await self._fold_summaries(await self.records.read())

    async def _fold_summaries(self, records: list[Json]) -> None:
        def answers(db: ReadTransaction) -> list[EntryRow]:
            rows = (row for id in ids for row in queries.entries_from_source(db, machine.summary.id, id))
            return [row for row in rows if row.kind == "agent" and not (row.removed or row.open)]

        machine, facts = self._machine, self._machine.leg.history
        if facts and facts.summary_ids and (ids := facts.summary_ids(records)):
            await self._writer.now()
            for row in await self._store.read(answers):
                replay_rows.fold_summary(machine.transcript, row)
            await self._writer.now()

    async def _compare(self, updates: list[Json], *, surely_changed: bool) -> Difference:
        def difference(db: ReadTransaction) -> Difference:
            rows = queries.entries_after(
                db, machine.summary.id, machine.status.session_start, *COMPARED_KINDS
            )
            return compare(
                read_known(rows, facts, machine.status.copied_until),
                split_turns(machine.leg, facts.correct(updates, records) if facts else updates),
                is_whole=bool(records),
                surely_changed=surely_changed,
            )

        machine, facts = self._machine, self._machine.leg.history
        records = await self.records.read()
        await self._fold_summaries(records)
        await self._writer.now()
        return await self._store.read(difference)

    async def _apply(self, difference: Difference) -> None:
        machine = self._machine
        replay_rows.mark_changes(machine.transcript, difference)
        continuation = [ReplayedTurn(updates=difference.continuation)] if difference.continuation else []
        for turn in (turns := (*continuation, *difference.new)):
            replay_rows.add_turn(machine, turn)
            self._writer.soon()
            await asyncio.sleep(0)
        for message_entry in machine.outbox if difference else ():
            machine.transcript.move_to_end(message_entry)
        if turns:
            machine.activity.tools.forget()
        if turns and (session := await self.session()):
            active = max(machine.summary.active, int(session.updated * 1000))
            machine.summary = replace(machine.summary, active=active)
        machine.status.load_problem = ""
        machine.note_synced(machine.status.session_id)
        await self._writer.now()


async def last_change(
    connection: AgentConnection, handshake: Json, project: str, session_id: str, seconds: int
) -> float:
    """When the agent says that the session last changed, or 0."""
    with suppress(NoAnswer):
        if can(handshake, "list"):
            listed = objects_at(
                (await connection.request("session/list", {"cwd": project}, seconds)).result, "sessions"
            )
            return next((updated_at(one) for one in listed if one.get("sessionId") == session_id), 0)
    return 0
