"""Snapshots the project around each turn, and ends the turn with the files that it changed."""

import asyncio
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import LaunchHook, Observer
from tripod.app.conversation.model.changes import Changed, OpenCheckpoint
from tripod.app.conversation.model.events import Place, QuestionEntry
from tripod.app.safety.agent_notes import AgentNotes
from tripod.app.safety.attribution import Evidence, attribute, attribute_afterwards
from tripod.app.safety.file_watcher import FileWatcher
from tripod.app.safety.snapshot_registry import SnapshotRegistry
from tripod.app.safety.stored_turns import stored_acts
from tripod.app.safety.work_period import Operation, WorkPeriod, may_act
from tripod.app.store.store import Store
from tripod.app.workspace.checkpoints.snapshots import Snapshot, Snapshots
from tripod.app.workspace.checkpoints.span import Span
from tripod.app.workspace.checkpoints.versions import CheckpointError, Origin
from tripod.legs.leg import Launch
from tripod.legs.tools import RUNNING, ToolCall
from tripod.legs.wire import Json

SNAPSHOT_WAIT_SECONDS = 10
_CLOSING_SECONDS = 3
_LONGEST_RETRY_SECONDS = 30
# A call can be under way before its frame is read, and a file's time is a little behind the clock.
_FRAME_LAG_SECONDS, _CLOCK_LAG_SECONDS = 0.5, 0.02
_UNWATCHED = "Tripod was not running when the turn ended"


@dataclass
class _Turn:
    period: WorkPeriod
    span: Span
    file_watcher: FileWatcher
    number: int
    notes: AgentNotes
    first_snapshot: asyncio.Task[None] | None = None
    # The turns that it delegated.
    children: list["_Turn"] = field(default_factory=list)
    is_recovered: bool = False
    retries: int = 0
    shown: Changed | None = None

    @property
    def may_have_acted(self) -> bool:
        return (
            bool(self.period.operations or self.children)
            or self.is_recovered
            or not self.period.reports_every_tool
        )

    def stored(self, entry: int = 0) -> OpenCheckpoint:
        before = (self.span.before.tree, self.span.before.left_out) if self.span.before else None
        return OpenCheckpoint(before, tuple(self.span.copies.items()), self.number, entry)

    def is_note(self, path: str) -> bool:
        return self.notes.is_note(path) or any(child.is_note(path) for child in self.children)

    def copies(self) -> dict[str, str]:
        """The earliest saved version of each file that it or a child edited."""
        earlier = (pair for child in reversed(self.children) for pair in child.copies().items())
        return dict(earlier) | self.span.copies


class Checkpointer(LaunchHook, Observer):
    def __init__(self, conversation: Conversation, snapshot_registry: SnapshotRegistry, store: Store) -> None:
        self._conversation = conversation
        self._store = store
        self._project = self._conversation.project
        self._snapshot_registry = snapshot_registry
        self.notes = AgentNotes(self._conversation.leg.gate, self._project)
        self._read_setting()
        self._turn: _Turn | None = None
        self._parent: Checkpointer | None = None
        self._commands: dict[str, WorkPeriod] = {}
        self._finishing: set[asyncio.Task[None]] = set()
        # A turn whose last snapshot failed, as on a full disk, and is tried again.
        self._unfinished: tuple[_Turn, Place] | None = None
        self._timer: asyncio.Task[None] | None = None
        self._own_tools: set[str] = set()
        if left_open := self._conversation.status.checkpoint:
            self._recover(left_open)

    def _read_setting(self) -> None:
        """Between turns only."""
        self.enabled = self._snapshot_registry.enabled and not self._conversation.leg.is_remote

    async def before_launch(self, launch: Launch) -> Launch:
        self._own_tools = self._conversation.leg.names_for(launch.own_tools)
        self.notes = AgentNotes(self._conversation.leg.gate, self._project)
        self.notes.locate(launch.inherited)
        if self.enabled:
            self._conversation.spawn(self._warm_up())
        return launch

    def turn_began(self, number: int) -> None:
        self._begun().number = number

    def tool_changed(self, id: str, call: ToolCall) -> None:
        if not (turn := self._turn):
            return
        if subagent := call.parent and turn.period.operations.get(call.parent):
            subagent.is_itemised = True
        if may_act(call, self._conversation.leg) and call.name not in self._own_tools:
            self._note(turn, id, call)
        elif call.kind == "read" and call.status == "completed":
            # The agent may write what it read back, with someone else's change in it.
            turn.file_watcher.look_at(call.paths)

    def question_closed(self, question: QuestionEntry, reply: Json) -> None:
        """The call did nothing while it waited, and does nothing now unless it was allowed."""
        turn, chosen = self._turn, question.body.chosen
        # Any other dialog can come from a call that is under way.
        if turn and not question.body.form and (operation := turn.period.operations.get(question.source_id)):
            self._let_start(operation)
            operation.ended = operation.ended if chosen and chosen.kind.startswith("allow") else 0
            turn.file_watcher.look_at_files_of(operation)
            turn.file_watcher.look_at_project()

    def command_began(self, message_id: str, command: str) -> None:
        now = time.time()
        operation = Operation(
            self._project, ToolCall(kind="execute", command=command), now - _CLOCK_LAG_SECONDS, now
        )
        self._commands[message_id] = period = WorkPeriod(operations={"": operation})
        self._snapshot_registry.join(self._project, period)

    def command_ended(self, message_id: str, call: ToolCall) -> None:
        if period := self._commands.pop(message_id, None):
            period.operations[""].ended = time.time()
            self._snapshot_registry.leave(period)

    def turn_ended(self, outcome: str, end: Place) -> None:
        if turn := self._turn:
            self._turn = None
            for operation in turn.period.operations.values():
                # A command that Stop ended can write a little longer.
                operation.ended = min(operation.ended, time.time() + _FRAME_LAG_SECONDS)
            self._start_finishing(turn, end)

    def agent_ended(self) -> None:
        if self._turn:
            self.turn_ended("interrupted", self._conversation.reserve_changes())

    @contextmanager
    def working_for(self, parent: "Checkpointer") -> Iterator[None]:
        """The changes of a turn that begins in this block also count as the parent's."""
        self._parent = parent
        try:
            yield
        finally:
            self._parent = None

    async def close(self) -> None:
        await self.settled(_CLOSING_SECONDS)

    async def settled(self, seconds: float | None = None) -> None:
        self._retry()
        if self._finishing:
            await asyncio.wait(self._finishing, timeout=seconds)

    async def before_acting(self, id: str, call: ToolCall) -> str:
        """Waits for the turn's snapshot, and gives the reason if there is none."""
        turn = self._begun()
        operation = turn.period.operations.get(id)
        if (
            not operation
            or operation.call.status not in RUNNING
            or not (operation.call.command or operation.edited)
        ):
            operation = self._note(turn, id, call)
        if not turn.first_snapshot:
            return "Checkpoints are switched off"
        await asyncio.wait((turn.first_snapshot,), timeout=SNAPSHOT_WAIT_SECONDS)
        await asyncio.shield(turn.file_watcher.look_at_files_of(operation))
        self._let_start(operation)
        return turn.span.problem if turn.first_snapshot.done() else "The checkpoint is taking too long"

    async def protect(self, id: str, files: list[str], *, copy_all: bool) -> bool:
        """Says whether a copy was needed. Raises CheckpointError."""
        turn, snapshots = self._begun(), self._snapshot_registry.of(self._project)
        await self._snapshot_registry.until_usable()
        copied = await asyncio.to_thread(turn.span.save_copies, snapshots, files, of_all=copy_all)
        self._remember(turn)
        return copied

    def _begun(self) -> _Turn:
        """A subagent can work on between turns."""
        if not self._turn:
            self._retry()
            self._read_setting()
            leg = self._conversation.leg
            self._turn = turn = self._new_turn(Span(), self._conversation.turn)
            turn.period.reports_every_tool = leg.reports_every_tool
            if self.enabled:
                turn.first_snapshot = self._conversation.spawn(self._open(turn, set(self._finishing)))
            if (parent := self._parent) and (parents_turn := parent._turn):
                parents_turn.children.append(turn)
                parents_turn.period.children.append(turn.period)
                parent._remember(parents_turn)
        return self._turn

    def _new_turn(self, span: Span, number: int) -> _Turn:
        self._snapshot_registry.join(self._project, period := WorkPeriod(self._conversation.id))
        file_watcher = FileWatcher(
            self._snapshot_registry.of(self._project), period, span, self._conversation.spawn
        )
        return _Turn(period, span, file_watcher, number, self.notes)

    def _note(self, turn: _Turn, id: str, call: ToolCall) -> Operation:
        now = time.time()
        if (
            (operation := turn.period.operations.get(id))
            and operation.call.status not in RUNNING
            and call.status in RUNNING
        ):
            # Some models give every call the same id.
            turn.period.operations[f"{id} {len(turn.period.operations)}"], operation = operation, None
        if not operation:
            operation = turn.period.operations[id] = Operation(
                self._project, ToolCall(), now - _FRAME_LAG_SECONDS, now
            )
            turn.file_watcher.look_at_project()
        known = (operation.call.command, operation.edited)
        operation.update(call, self._conversation.leg)
        if (call.command, operation.edited) != known and call.status in RUNNING and turn.first_snapshot:
            # It cannot start until the model has written all of it.
            if not operation.is_gated:
                operation.began, operation.heard = now - _FRAME_LAG_SECONDS, now
            turn.file_watcher.look_at_files_of(operation)
            turn.file_watcher.follow(operation)
        if call.status not in RUNNING and not call.detached and now < operation.ended:
            operation.ended = now
            if turn.first_snapshot:
                turn.file_watcher.look_at_files_of(operation)
            if operation.is_command:
                turn.file_watcher.look_at_project()
        self._remember(turn)
        return operation

    @staticmethod
    def _let_start(operation: Operation) -> None:
        operation.heard, operation.is_gated = time.time(), True
        operation.began = operation.heard - _CLOCK_LAG_SECONDS

    def _remember(self, turn: _Turn) -> None:
        if turn is self._turn and turn.may_have_acted:
            self._conversation.set_checkpoint(turn.stored())

    def _recover(self, left_open: OpenCheckpoint) -> None:
        span = Span(Snapshot(*left_open.before) if left_open.before else None, copies=dict(left_open.copies))
        turn = self._new_turn(span, left_open.turn or self._conversation.turn)
        turn.is_recovered = True
        place = (
            Place(left_open.entry, turn.number) if left_open.entry else self._conversation.reserve_changes()
        )
        self._start_finishing(turn, place, is_shown=bool(left_open.entry))

    async def _warm_up(self) -> None:
        async with self._snapshot_registry.during(self._project) as snapshots:
            with suppress(CheckpointError):
                if not snapshots.latest:
                    await asyncio.to_thread(snapshots.take)

    async def _open(self, turn: _Turn, earlier: set[asyncio.Task[None]]) -> None:
        if earlier:
            await asyncio.wait(earlier)
        if self._unfinished:
            self._snapshot_registry.leave(self._unfinished[0].period)
            self._unfinished = None
        await self._snapshot_registry.until_usable()
        await asyncio.to_thread(turn.span.open, self._snapshot_registry.of(self._project), turn.period.began)
        self._remember(turn)

    def _start_finishing(self, turn: _Turn, place: Place, *, is_shown: bool = False) -> None:
        self._finishing.add(task := self._conversation.spawn(self._finish(turn, place, is_shown)))
        task.add_done_callback(self._finishing.discard)

    async def _finish(self, turn: _Turn, place: Place, is_shown: bool) -> None:
        try:
            await asyncio.gather(self._conversation.agent_gone(), *filter(None, [turn.first_snapshot]))
            # The first turn says so if the project is not covered, even if it changed nothing.
            if not (turn.may_have_acted or (turn.number == 1 and turn.span.problem)):
                return
            changed = await self._changes(turn)
            is_empty = changed == Changed(has_origins=True)
            if changed != turn.shown if is_shown else not is_empty:
                self._conversation.set_changes(place, changed, removed=is_empty)
                turn.shown = changed
        finally:
            if not turn.span.can_retry:
                self._snapshot_registry.leave(turn.period)
        self._conversation.set_checkpoint(turn.stored(place.id) if turn.span.can_retry else None)
        if turn.span.can_retry:
            self._unfinished, turn.retries = (turn, place), turn.retries + 1
            if not self._timer or self._timer.done():
                self._timer = self._conversation.spawn(
                    self._retry_after(min(turn.retries, _LONGEST_RETRY_SECONDS))
                )
        if self._turn:
            self._remember(self._turn)

    def _retry(self) -> None:
        if unfinished := self._unfinished:
            self._unfinished = None
            self._start_finishing(*unfinished, is_shown=True)

    async def _retry_after(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        self._retry()

    async def _changes(self, turn: _Turn) -> Changed:
        await asyncio.gather(
            turn.file_watcher.settled(), *(child.file_watcher.settled() for child in turn.children)
        )
        await self._snapshot_registry.until_usable()
        used = await self._snapshot_registry.terminal_times(self._project)
        times = [(began - _CLOCK_LAG_SECONDS, ended) for began, ended in used if ended >= turn.period.began]
        turn.span.copies, evidence = turn.copies(), Evidence.of(turn.period, times)
        if turn.is_recovered:
            id, leg = self._conversation.id, self._conversation.leg
            operations = await self._store.read(lambda db: stored_acts(db, id, turn.number, leg))
            evidence.own.extend(operations)
        return await asyncio.to_thread(_changes, turn, evidence, self._snapshot_registry.of(self._project))


class Checkpointers:
    def __init__(self, snapshot_registry: SnapshotRegistry, store: Store) -> None:
        self.snapshot_registry = snapshot_registry
        self.of = cache(lambda conversation: Checkpointer(conversation, snapshot_registry, store))


def _changes(turn: _Turn, evidence: Evidence, snapshots: Snapshots) -> Changed:
    project, span = snapshots.project, turn.span
    paths = (
        path
        for operation in evidence.own
        if operation.call.status == "completed"
        for path in operation.edited
    )
    edited = (Path(os.path.realpath(project / path)) for path in paths)
    named = [str(file.relative_to(project) if file.is_relative_to(project) else file) for file in edited]
    writes = (
        write for operation in evidence.own for write in operation.writes() if operation.surely_made(write)
    )
    written = (Path(os.path.realpath(one.destination or one.path)) for one in writes if one.action != "chmod")
    named += (
        str(file.relative_to(project)) for file in written if file.is_relative_to(project) and file.is_file()
    )
    changes, uncovered = span.close(snapshots, [] if turn.is_recovered else named)
    if turn.is_recovered:
        changes = attribute_afterwards(snapshots.versions, changes, evidence.own, Origin.UNSURE, _UNWATCHED)
    else:
        changes = attribute(snapshots, changes, span.before.files if span.before else (), evidence)
    return Changed(
        tuple(one for one in changes if one.origin is not Origin.OTHER),
        tuple(path for path in uncovered if not turn.is_note(path)),
        span.problem,
        others=tuple(one for one in changes if one.origin is Origin.OTHER),
        has_origins=True,
    )
