"""What was done in a project during one turn, and when."""

import json
import math
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from tripod.app.workspace.command_writes import Write, command_writes
from tripod.legs.gate import Action
from tripod.legs.leg import Leg
from tripod.legs.tools import Change, ToolCall

_NAMES_ITS_FILES = ("edit", "delete", "move")


@dataclass(eq=False)
class Operation:
    """A tool call that could change files, or one of the user's own commands."""

    # Where its relative paths start.
    project: Path
    call: ToolCall
    # The earliest that it can have started, and when Tripod learnt that it was starting.
    began: float
    heard: float
    ended: float = math.inf
    # An edit as its arguments have it. An agent's report of it is for showing, and can have other blanks.
    requested: tuple[Change, ...] = ()
    # True once Tripod has let it start, which fixes when that was.
    is_gated: bool = False
    # True for a subagent whose own calls are reported.
    is_itemised: bool = False

    @property
    def is_edit(self) -> bool:
        return self.call.kind in _NAMES_ITS_FILES or bool(self.requested)

    @property
    def is_command(self) -> bool:
        """Whether it could change any file at all."""
        return not (self.is_edit or self.is_itemised or self.was_refused)

    @property
    def was_refused(self) -> bool:
        return self.ended < self.began

    @property
    def edited(self) -> list[str]:
        paths = (*self.call.paths, *(change.path for change in self.requested))
        return list(dict.fromkeys(paths)) if self.is_edit else []

    def writes(self) -> list[Write]:
        """Blocks."""
        if self.is_edit or not self.call.command:
            return []
        folders = (self.project / path for path in self.call.paths)
        return command_writes(self.call.command, str(next(filter(os.path.isdir, folders), self.project)))

    def surely_made(self, write: Write) -> bool:
        succeeded = self.call.status == "completed" and not self.call.exit_code
        return write.runs == "surely" or (write.runs == "on success" and succeeded)

    def ran_at(self, moment: float) -> bool:
        return self.began <= moment <= self.ended

    def update(self, call: ToolCall, leg: Leg) -> None:
        if call.arguments != self.call.arguments or not self.requested:
            self.requested = _requested(call, leg) or self.requested
        self.call = replace(call, output="", images=())


@dataclass(frozen=True)
class Observation:
    """A file's version at some point of the turn, and when it had last changed."""

    path: str
    version: str
    changed: float
    # None where there was no room to hold it.
    data: bytes | None = None


@dataclass(eq=False)
class WorkPeriod:
    """A turn, a command of the user's, or Tripod's own use of the project's snapshots."""

    # The conversation, for a turn.
    owner: str = ""
    began: float = field(default_factory=time.time)
    operations: dict[str, Operation] = field(default_factory=dict)
    observations: list[Observation] = field(default_factory=list)
    alongside: list["WorkPeriod"] = field(default_factory=list)
    # The turns of the conversations that this one delegated to.
    children: list["WorkPeriod"] = field(default_factory=list)
    reports_every_tool: bool = True

    def with_children(self) -> Iterator["WorkPeriod"]:
        yield self
        for child in self.children:
            yield from child.with_children()


def may_act(call: ToolCall, leg: Leg) -> bool:
    """The gate knows more tools that change nothing, such as one that waits for the user's answer."""
    return call.delegates or (call.may_act and not (leg.gate and call.name in leg.gate.harmless))


def _requested(call: ToolCall, leg: Leg) -> tuple[Change, ...]:
    if leg.gate and call.name in leg.gate.edits:
        with suppress(ValueError):
            intent = leg.gate.read({"name": call.name, "input": json.loads(call.arguments)})
            if intent.action is Action.EDIT:
                return tuple(change for change in intent.call.changes if change.path)
    return ()
