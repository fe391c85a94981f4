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
from tripod.app.safety.shift import Act, Shift, may_act
from tripod.app.safety.sighting import Lookout
from tripod.app.safety.stored_turns import stored_acts
from tripod.app.safety.vault import Vault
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
    shift: Shift
    span: Span
    lookout: Lookout
    number: int
    notes: AgentNotes
    opening: asyncio.Task[None] | None = None
    # The turns that it delegated.
    children: list["_Turn"] = field(default_factory=list)
    is_recovered: bool = False
    retries: int = 0
    shown: Changed | None = None

    @property
    def may_have_acted(self) -> bool:
        return (
            bool(self.shift.acts or self.children) or self.is_recovered or not self.shift.reports_every_tool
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
    def __init__(self, conversation: Conversation, vault: Vault, store: Store) -> None:
        self._conversation = conversation
        self._store = store
        self._project = self._conversation.project
        self._vault = vault
        self.notes = AgentNotes(self._conversation.leg.gate, self._project)
        self.enabled = vault.enabled and not self._conversation.leg.is_remote
        self._turn: _Turn | None = None
        self._parent: Checkpointer | None = None
        self._commands: dict[str, Shift] = {}
        self._finishing: set[asyncio.Task[None]] = set()
        # A turn whose last snapshot failed, as on a full disk, and is tried again.
        self._unfinished: tuple[_Turn, Place] | None = None
        self._timer: asyncio.Task[None] | None = None
        self._own_tools: set[str] = set()
        if left_open := self._conversation.status.checkpoint:
            self._recover(left_open)

    async def before_launch(self, launch: Launch) -> Launch:
        self._own_tools = self._conversation.leg.names_for(launch.own_tools)
        self.notes.locate(launch.inherited)
        if self.enabled:
            self._conversation.spawn(self._warm_up())
        return launch

    def turn_began(self, number: int) -> None:
        self._begun().number = number

    def tool_changed(self, id: str, call: ToolCall) -> None:
        if not (turn := self._turn):
            return
        if subagent := call.parent and turn.shift.acts.get(call.parent):
            subagent.is_itemised = True
        if may_act(call, self._conversation.leg) and call.name not in self._own_tools:
            self._note(turn, id, call)
        elif call.kind == "read" and call.status == "completed":
            # The agent may write what it read back, with someone else's change in it.
            turn.lookout.look_at(call.paths)

    def question_closed(self, question: QuestionEntry, reply: Json) -> None:
        """The call did nothing while it waited, and does nothing now unless it was allowed."""
        turn, chosen = self._turn, question.body.chosen
        # Any other dialog can come from a call that is under way.
        if turn and not question.body.form and (act := turn.shift.acts.get(question.source_id)):
            self._let_start(act)
            act.ended = act.ended if chosen and chosen.kind.startswith("allow") else 0
            turn.lookout.look_at_files_of(act)
            turn.lookout.look_at_project()

    def command_began(self, message_id: str, command: str) -> None:
        now = time.time()
        act = Act(self._project, ToolCall(kind="execute", command=command), now - _CLOCK_LAG_SECONDS, now)
        self._commands[message_id] = shift = Shift(acts={"": act})
        self._vault.join(self._project, shift)

    def command_ended(self, message_id: str, call: ToolCall) -> None:
        if shift := self._commands.pop(message_id, None):
            shift.acts[""].ended = time.time()
            self._vault.leave(shift)

    def turn_ended(self, outcome: str, end: Place) -> None:
        if turn := self._turn:
            self._turn = None
            for act in turn.shift.acts.values():
                # A command that Stop ended can write a little longer.
                act.ended = min(act.ended, time.time() + _FRAME_LAG_SECONDS)
            self._start_finishing(turn, end)

    def agent_ended(self) -> None:
        if self._turn:
            self.turn_ended("interrupted", self._conversation.reserve_changes())

    @contextmanager
    def working_for(self, parent: "Checkpointer") -> Iterator[None]:
        """What a turn that begins meanwhile changes is the parent's turn's too."""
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
        act = turn.shift.acts.get(id)
        if not act or act.call.status not in RUNNING or not (act.call.command or act.edited):
            act = self._note(turn, id, call)
        if not turn.opening:
            return "Checkpoints are switched off"
        await asyncio.wait((turn.opening,), timeout=SNAPSHOT_WAIT_SECONDS)
        await asyncio.shield(turn.lookout.look_at_files_of(act))
        self._let_start(act)
        return turn.span.problem if turn.opening.done() else "The checkpoint is taking too long"

    async def protect(self, id: str, files: list[str], *, copy_all: bool) -> bool:
        """Says whether a copy was needed. Raises CheckpointError."""
        turn, snapshots = self._begun(), self._vault.of(self._project)
        await self._vault.until_usable()
        copied = await asyncio.to_thread(turn.span.save_copies, snapshots, files, of_all=copy_all)
        self._remember(turn)
        return copied

    def _begun(self) -> _Turn:
        """A subagent can work on between turns."""
        if not self._turn:
            self._retry()
            leg = self._conversation.leg
            self._turn = turn = self._new_turn(Span(), self._conversation.turn)
            turn.shift.reports_every_tool = leg.reports_every_tool
            if self.enabled:
                turn.opening = self._conversation.spawn(self._open(turn, set(self._finishing)))
            if (parent := self._parent) and (parents_turn := parent._turn):
                parents_turn.children.append(turn)
                parents_turn.shift.children.append(turn.shift)
                parent._remember(parents_turn)
        return self._turn

    def _new_turn(self, span: Span, number: int) -> _Turn:
        self._vault.join(self._project, shift := Shift(self._conversation.id))
        lookout = Lookout(self._vault.of(self._project), shift, span, self._conversation.spawn)
        return _Turn(shift, span, lookout, number, self.notes)

    def _note(self, turn: _Turn, id: str, call: ToolCall) -> Act:
        now = time.time()
        if (act := turn.shift.acts.get(id)) and act.call.status not in RUNNING and call.status in RUNNING:
            # Some models give every call the same id.
            turn.shift.acts[f"{id} {len(turn.shift.acts)}"], act = act, None
        if not act:
            act = turn.shift.acts[id] = Act(self._project, ToolCall(), now - _FRAME_LAG_SECONDS, now)
            turn.lookout.look_at_project()
        known = (act.call.command, act.edited)
        act.update(call, self._conversation.leg)
        if (call.command, act.edited) != known and call.status in RUNNING and turn.opening:
            # It cannot start until the model has written all of it.
            if not act.is_gated:
                act.began, act.heard = now - _FRAME_LAG_SECONDS, now
            turn.lookout.look_at_files_of(act)
            turn.lookout.follow(act)
        if call.status not in RUNNING and not call.detached and now < act.ended:
            act.ended = now
            if turn.opening:
                turn.lookout.look_at_files_of(act)
            if act.is_command:
                turn.lookout.look_at_project()
        self._remember(turn)
        return act

    @staticmethod
    def _let_start(act: Act) -> None:
        act.heard, act.is_gated = time.time(), True
        act.began = act.heard - _CLOCK_LAG_SECONDS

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
        async with self._vault.during(self._project) as snapshots:
            with suppress(CheckpointError):
                if not snapshots.latest:
                    await asyncio.to_thread(snapshots.take)

    async def _open(self, turn: _Turn, earlier: set[asyncio.Task[None]]) -> None:
        if earlier:
            await asyncio.wait(earlier)
        if self._unfinished:
            self._vault.leave(self._unfinished[0].shift)
            self._unfinished = None
        await self._vault.until_usable()
        await asyncio.to_thread(turn.span.open, self._vault.of(self._project), turn.shift.began)
        self._remember(turn)

    def _start_finishing(self, turn: _Turn, place: Place, *, is_shown: bool = False) -> None:
        self._finishing.add(task := self._conversation.spawn(self._finish(turn, place, is_shown)))
        task.add_done_callback(self._finishing.discard)

    async def _finish(self, turn: _Turn, place: Place, is_shown: bool) -> None:
        try:
            await asyncio.gather(self._conversation.agent_gone(), *filter(None, [turn.opening]))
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
                self._vault.leave(turn.shift)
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
        await asyncio.gather(turn.lookout.settled(), *(child.lookout.settled() for child in turn.children))
        await self._vault.until_usable()
        turn.span.copies, evidence = turn.copies(), Evidence.of(turn.shift)
        if turn.is_recovered:
            id, leg = self._conversation.id, self._conversation.leg
            acts = await self._store.read(lambda snapshot: stored_acts(snapshot, id, turn.number, leg))
            evidence.own.extend(acts)
        return await asyncio.to_thread(_changes, turn, evidence, self._vault.of(self._project))


class Checkpointers:
    def __init__(self, vault: Vault, store: Store) -> None:
        self.vault = vault
        self.of = cache(lambda conversation: Checkpointer(conversation, vault, store))


def _changes(turn: _Turn, evidence: Evidence, snapshots: Snapshots) -> Changed:
    project, span = snapshots.project, turn.span
    paths = (path for act in evidence.own if act.call.status == "completed" for path in act.edited)
    edited = (Path(os.path.realpath(project / path)) for path in paths)
    named = [str(file.relative_to(project) if file.is_relative_to(project) else file) for file in edited]
    writes = (write for act in evidence.own for write in act.writes() if act.surely_made(write))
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
