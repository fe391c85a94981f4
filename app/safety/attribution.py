"""Decides whose each change is. The card, Review, Commit and Undo all go by this. Blocks."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import pairwise

from tripod.app.safety.replaying import EMPTY, UNKNOWN, Replay, Replayed, content_of
from tripod.app.safety.work_period import Observation, Operation, WorkPeriod
from tripod.app.workspace.checkpoints.snapshots import Snapshots
from tripod.app.workspace.checkpoints.versions import ABSENT, FileChange, Origin, Versions

_UNCOVERED_SOURCE = "It was moved or copied here from a place that no checkpoint covers"
# Changes that are closer together than this count as one write.
_ONE_WRITE_SECONDS = 0.3
_NOT_ONLY_EDITS = "The turn changed it, but that does not explain all that is in it"
_TERMINAL_IN_USE = "It changed while both a command of the turn and your terminal were at work"


@dataclass(frozen=True)
class Evidence:
    own: list[Operation]
    # Other conversations', and the user's own commands.
    others: list[Operation]
    observations: list[Observation]
    reports_every_tool: bool
    # When something ran in one of the user's terminals.
    terminal_times: Sequence[tuple[float, float]] = ()

    @staticmethod
    def of(period: WorkPeriod, terminal_times: Sequence[tuple[float, float]]) -> "Evidence":
        """A copy, which another thread can read."""
        own = list(period.with_children())
        others = (
            operation
            for other in period.alongside
            if other not in own
            for operation in other.operations.values()
        )
        return Evidence(
            [copy(operation) for one in own for operation in one.operations.values()],
            [copy(operation) for operation in others if operation.ended >= period.began],
            [seen for one in own for seen in one.observations],
            all(one.reports_every_tool for one in own),
            terminal_times,
        )


def attribute(
    snapshots: Snapshots, changes: Sequence[FileChange], listed: Collection[str], evidence: Evidence
) -> list[FileChange]:
    """`listed` has the files that were there as the turn began."""
    before = {change.path: change.old for change in changes}
    last = (Observation(one.path, one.new, snapshots.changed_by(one.path)) for one in changes)
    observations: defaultdict[str, list[Observation]] = defaultdict(list)
    moments: defaultdict[str, list[float]] = defaultdict(list)
    for seen in (*evidence.observations, *last):
        if content_of(seen.version) not in (EMPTY, ABSENT):
            moments[seen.path].append(seen.changed)
        # Only the first observation of a version is kept, as the closest to when it was written.
        if not any(_is_same(earlier, seen, evidence.own) for earlier in observations[seen.path][-1:]):
            observations[seen.path].append(seen)
    own = Replay(snapshots.versions, before, listed, observations=observations).run(evidence.own)
    others = Replay(snapshots.versions, before, listed).run(evidence.others)
    judge = _Judge(evidence, own, others, observations, moments)
    return [_with_origin(change, own.get(change.path), *judge.origin_of(change)) for change in changes]


def attribute_afterwards(
    versions: Versions,
    changes: Sequence[FileChange],
    operations: Sequence[Operation],
    origin: Origin,
    doubt: str,
) -> list[FileChange]:
    """For a turn of which only the stored calls are known. What they do not explain gets this origin."""
    before = {change.path: change.old for change in changes}
    own = Replay(versions, before, trusts_overwrites=False).run(operations)

    def attributed(change: FileChange) -> FileChange:
        file = own.get(change.path)
        if file and file.operations and content_of(change.new) in file.history:
            return _with_origin(change, file, Origin.OWN, "")
        return _with_origin(change, file, origin, change.doubt or doubt)

    return list(map(attributed, changes))


def _with_origin(change: FileChange, file: Replayed | None, origin: Origin, doubt: str) -> FileChange:
    doubt = doubt or change.doubt or (_UNCOVERED_SOURCE if file and file.has_uncovered_source else "")
    return replace(change, origin=origin, doubt=doubt, sources=tuple(sorted(file.sources)) if file else ())


@dataclass(frozen=True)
class _Judge:
    evidence: Evidence
    own: dict[str, Replayed]
    others: dict[str, Replayed]
    observations: defaultdict[str, list[Observation]]
    # When each file was seen to be written, even with what it held already.
    moments: defaultdict[str, list[float]]

    def origin_of(self, change: FileChange) -> tuple[Origin, str]:
        path = change.path
        file = self.own.get(path) or Replayed([], {content_of(change.old)})
        strays = [seen for one in (path, *file.sources) for seen in self._strays(one, change)]
        is_clean = not strays and all(map(self._has_few_versions, (path, *file.sources)))
        if file.operations and is_clean and content_of(change.new) in file.history:
            return Origin.OWN, ""
        not_own = Origin.UNSURE if file.operations else Origin.OTHER
        if (theirs := self.others.get(path)) and theirs.operations:
            return not_own, "Another conversation, or a command of yours, changed it during the turn"
        last = self.observations[path][-1]
        moments = [seen.changed for seen in (*strays, last)]
        may_be_typed = any(
            began <= seen.changed <= ended
            for began, ended in self.evidence.terminal_times
            for seen in (*strays, *self.observations[path])
        )
        if is_clean and self._is_unknown_write(file, last) and self._has_few_writes(path, file):
            return (Origin.UNSURE, _TERMINAL_IN_USE) if may_be_typed else (Origin.OWN, "")
        commands = [operation for operation in self.evidence.own if operation.is_command]
        if all(_any_ran_at([*commands, *file.operations], moment) for moment in moments) and any(
            operation.began <= last.changed for operation in commands
        ):
            if may_be_typed:
                return Origin.UNSURE, _TERMINAL_IN_USE
            is_shared = any(_any_ran_at(self.evidence.others, moment) for moment in moments)
            return Origin.COMMAND, "Something else was running here at the same time" * is_shared
        if file.operations:
            return Origin.UNSURE, _NOT_ONLY_EDITS
        if not self.evidence.reports_every_tool:
            return Origin.UNSURE, "No call explains it, but this agent may not report every call"
        return Origin.OTHER, "It changed during the turn, and no tool of the turn explains that"

    def _has_few_versions(self, path: str) -> bool:
        """`sed -i` leaves one version, however long the rest of its command runs."""
        seen, file = {content_of(one.version) for one in self.observations[path]}, self.own.get(path)
        return file is not None and len(seen - {*file.history, EMPTY}) <= file.most_unknown

    def _has_few_writes(self, path: str, file: Replayed) -> bool:
        """A `sed -i` that matches nothing writes the file too, so a further write is someone else's."""
        pauses = (
            later - earlier > _ONE_WRITE_SECONDS for earlier, later in pairwise(sorted(self.moments[path]))
        )
        return file.most_unknown == math.inf or sum(pauses) < len(file.operations)

    def _strays(self, path: str, change: FileChange) -> list[Observation]:
        """The versions seen on the way that the turn's calls cannot have left."""
        file = self.own.get(path) or Replayed([], {content_of(change.old)})
        seen = self.observations[path]
        return [
            one
            for one, after in zip(seen, (*seen[1:], None), strict=False)
            # A file is empty for a moment as it is written.
            if content_of(one.version) not in (*file.history, EMPTY)
            and (after or path != change.path)
            and not self._is_unknown_write(file, one, after)
        ]

    @staticmethod
    def _is_unknown_write(file: Replayed, seen: Observation, after: Observation | None = None) -> bool:
        """Whether it comes from a call that plainly writes the file, and does not say what."""
        if UNKNOWN not in file.history or not seen.version:
            return False
        running = [operation for operation in file.operations if operation.ran_at(seen.changed)]
        if not after:
            return bool(running) and not {UNKNOWN, content_of(seen.version)}.isdisjoint(file.contents)
        # A call that was announced after this version, and wrote the next one, did not write this one.
        went_on = {operation for operation in file.operations if operation.ran_at(after.changed)}
        return any(operation.heard <= seen.changed or went_on != {operation} for operation in running)


def _is_same(earlier: Observation, later: Observation, operations: Sequence[Operation]) -> bool:
    """False if a call wrote the same content again: the earlier write was then someone else's."""
    rewritten = (
        operation.began <= earlier.changed < operation.heard <= later.changed <= operation.ended
        for operation in operations
    )
    return earlier.version == later.version and not (later.version and any(rewritten))


def _any_ran_at(operations: Sequence[Operation], moment: float) -> bool:
    return any(operation.ran_at(moment) for operation in operations)
