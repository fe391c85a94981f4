"""Snapshots the project around each turn, and ends the turn with the files that it changed."""

import asyncio
import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.entries import Changed, Question
from tripod.app.conversation.status import OpenCheckpoint
from tripod.app.conversation.transcript import Entry
from tripod.app.conversation.watching import Watcher
from tripod.app.safety.shift import Act, Shift
from tripod.app.safety.vault import Vault
from tripod.app.workspace.checkpoints.snapshots import Snapshot, Snapshots
from tripod.app.workspace.checkpoints.span import Span
from tripod.app.workspace.checkpoints.versions import CheckpointError
from tripod.legs.leg import Launch
from tripod.legs.tools import RUNNING, ToolCall

SNAPSHOT_WAIT_SECONDS = 10
_CLOSING_SECONDS = 3
# A call can be under way before its frame is read, and a file's time is a little behind the clock.
_FRAME_LAG_SECONDS, _CLOCK_LAG_SECONDS = 0.5, 0.02
_NAMES_ITS_FILES = ("edit", "delete", "move")


@dataclass
class _Turn:
    shift: Shift
    span: Span
    opening: asyncio.Task[None] | None = None
    # As the agent gave them.
    edited: set[str] = field(default_factory=set)
    doubt: str = ""


class Checkpointer(Watcher):
    def __init__(self, conversation: Conversation, vault: Vault) -> None:
        self._conversation = conversation
        self._dialogue = conversation.dialogue
        self._project = Path(self._dialogue.summary.project)
        self._vault = vault
        self.enabled = vault.enabled and not self._dialogue.leg.is_remote
        self._turn: _Turn | None = None
        self._finishing: set[asyncio.Task[None]] = set()
        self._own_tools: set[str] = set()
        if left_open := self._dialogue.status.checkpoint:
            self._recover(left_open)

    async def before_launch(self, launch: Launch) -> Launch:
        self._own_tools = self._dialogue.leg.names_for(launch.own_tools)
        if self.enabled:
            self._conversation.spawn(self._warm_up())
        return launch

    def turn_began(self) -> None:
        self._begun()

    def tool_changed(self, id: str, call: ToolCall) -> None:
        if (turn := self._turn) and call.may_act and call.name not in self._own_tools:
            act = self._note(turn, id, call)
            if call.status not in RUNNING and not call.detached:
                act.ended = min(act.ended, time.time())
            if call.kind in _NAMES_ITS_FILES and call.status == "completed":
                turn.edited.update(call.paths)

    def question_closed(self, question: Entry[Question]) -> None:
        """The call did nothing while it waited, and does nothing now unless it was allowed."""
        turn, chosen = self._turn, question.body.chosen
        # Any other dialog can come from a call that is under way.
        if turn and not question.body.form and (act := turn.shift.acts.get(question.source_id)):
            act.began = time.time() - _CLOCK_LAG_SECONDS
            act.ended = act.ended if chosen and chosen.kind.startswith("allow") else 0
            self._conversation.spawn(self._look_at(turn, act.paths or set()))

    def user_ran_command(self) -> None:
        if self._turn:
            self._turn.shift.alongside.append(Shift(acts={"command": Act(time.time())}))

    def turn_ended(self, outcome: str) -> None:
        if turn := self._turn:
            self._turn = None
            entry = self._dialogue.transcript.reserve("changes", Changed())
            self._finishing.add(task := self._conversation.spawn(self._finish(turn, entry)))
            task.add_done_callback(self._finishing.discard)

    def agent_ended(self) -> None:
        self.turn_ended("interrupted")

    async def close(self) -> None:
        await self.settled(_CLOSING_SECONDS)

    async def settled(self, seconds: float | None = None) -> None:
        if self._finishing:
            await asyncio.wait(self._finishing, timeout=seconds)

    async def before_acting(self, id: str, call: ToolCall) -> str:
        """Waits for the turn's snapshot, and gives the reason if there is none."""
        self._note(turn := self._begun(), id, call)
        if not turn.opening:
            return "Checkpoints are switched off"
        await asyncio.wait((turn.opening,), timeout=SNAPSHOT_WAIT_SECONDS)
        return turn.span.problem if turn.opening.done() else "The checkpoint is taking too long"

    async def protect(self, id: str, files: list[str], *, copy_all: bool) -> bool:
        """Says whether a copy was needed. Raises CheckpointError."""
        turn, snapshots = self._begun(), self._vault.of(self._project)
        await self._look_at(turn, set(files))
        if (act := turn.shift.acts.get(id)) and act.paths is not None:
            act.paths |= set(files)
        await self._vault.until_usable()
        copied = await asyncio.to_thread(turn.span.save_copies, snapshots, files, of_all=copy_all)
        self._remember(turn)
        return copied

    def _begun(self) -> _Turn:
        """A subagent can work on between turns."""
        if not self._turn:
            self._turn = turn = _Turn(Shift(self._conversation.id), Span())
            self._vault.join(self._project, turn.shift)
            if self._dialogue.status.shell_running:
                self.user_ran_command()
            if self.enabled:
                turn.opening = self._conversation.spawn(self._open(turn, set(self._finishing)))
            if not self._dialogue.leg.reports_every_tool:
                self._note(turn, "", ToolCall())
        return self._turn

    def _note(self, turn: _Turn, id: str, call: ToolCall) -> Act:
        act = turn.shift.acts.setdefault(id, Act(time.time() - _FRAME_LAG_SECONDS))
        if call.kind in _NAMES_ITS_FILES:
            named = {os.path.relpath(self._project / path, self._project) for path in call.paths}
            if new := named - (act.paths or set()):
                self._conversation.spawn(self._look_at(turn, new))
            act.paths = named | (act.paths or set())
        self._remember(turn)
        return act

    async def _look_at(self, turn: _Turn, paths: set[str]) -> None:
        snapshots = self._vault.of(self._project)
        times = await asyncio.to_thread(lambda: [(path, snapshots.changed_at(path)) for path in paths])
        turn.shift.found += ((path, moment) for path, moment in times if moment)

    def _remember(self, turn: _Turn) -> None:
        if turn is self._turn and turn.shift.acts:
            before = turn.span.before
            self._dialogue.status.checkpoint = OpenCheckpoint(
                (before.tree, before.left_out) if before else None, tuple(turn.span.copies.items())
            )

    def _recover(self, left_open: OpenCheckpoint) -> None:
        span = Span(Snapshot(*left_open.before) if left_open.before else None, copies=dict(left_open.copies))
        self._turn = _Turn(
            Shift(self._conversation.id, acts={"": Act(0)}),
            span,
            doubt="Tripod was not running when the turn ended",
        )
        self._vault.join(self._project, self._turn.shift)
        self.turn_ended("interrupted")

    async def _warm_up(self) -> None:
        async with self._vault.during(self._project, Shift()) as snapshots:
            with suppress(CheckpointError):
                if not snapshots.latest:
                    await asyncio.to_thread(snapshots.take)

    async def _open(self, turn: _Turn, earlier: set[asyncio.Task[None]]) -> None:
        if earlier:
            await asyncio.wait(earlier)
        await self._vault.until_usable()
        await asyncio.to_thread(turn.span.open, self._vault.of(self._project), turn.shift.began)
        self._remember(turn)

    async def _finish(self, turn: _Turn, entry: Entry[Changed]) -> None:
        try:
            await asyncio.gather(self._conversation.agent_gone(), *filter(None, [turn.opening]))
            if not turn.shift.acts:
                return
            await self._vault.until_usable()
            if (
                changed := await asyncio.to_thread(self._changes, turn, self._vault.of(self._project))
            ) != Changed():
                self._dialogue.transcript.change(entry, changed, open=False)
        finally:
            self._vault.leave(turn.shift)
        self._dialogue.status.checkpoint = None
        if self._turn:
            self._remember(self._turn)
        self._conversation.follow_up()

    def _changes(self, turn: _Turn, snapshots: Snapshots) -> Changed:
        edited = (Path(os.path.realpath(self._project / path)) for path in turn.edited)
        named = [
            str(file.relative_to(self._project) if file.is_relative_to(self._project) else file)
            for file in edited
        ]
        files, uncovered = turn.span.close(
            snapshots,
            named,
            lambda path: turn.doubt or turn.shift.doubt_about(path, snapshots.changed_at(path)),
        )
        return Changed(tuple(files), tuple(uncovered), turn.span.problem)
