"""Decides whose each change is. The card, Review, Commit and Undo all go by this. Blocks."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import pairwise

from tripod.app.safety.replaying import EMPTY, UNKNOWN, Replay, Replayed, content_of
from tripod.app.safety.shift import Act, Shift, Sighting
from tripod.app.workspace.checkpoints.snapshots import Snapshots
from tripod.app.workspace.checkpoints.versions import ABSENT, FileChange, Origin, Versions

_UNCOVERED_SOURCE = "It was moved or copied here from a place that no checkpoint covers"
# Changes that are closer together than this count as one write.
_ONE_WRITE_SECONDS = 0.3
_NOT_ONLY_EDITS = "The turn changed it, but that does not explain all that is in it"


@dataclass(frozen=True)
class Evidence:
    own: list[Act]
    # Other conversations', and the user's own commands.
    others: list[Act]
    sightings: list[Sighting]
    reports_every_tool: bool

    @staticmethod
    def of(shift: Shift) -> "Evidence":
        """A copy, which another thread can read."""
        own = list(shift.with_children())
        others = (act for other in shift.alongside if other not in own for act in other.acts.values())
        return Evidence(
            [copy(act) for one in own for act in one.acts.values()],
            [copy(act) for act in others if act.ended >= shift.began],
            [seen for one in own for seen in one.sightings],
            all(one.reports_every_tool for one in own),
        )


def attribute(
    snapshots: Snapshots, changes: Sequence[FileChange], listed: Collection[str], evidence: Evidence
) -> list[FileChange]:
    """`listed` has the files that were there as the turn began."""
    before = {change.path: change.old for change in changes}
    last = (Sighting(one.path, one.new, snapshots.changed_by(one.path)) for one in changes)
    sightings: defaultdict[str, list[Sighting]] = defaultdict(list)
    moments: defaultdict[str, list[float]] = defaultdict(list)
    for seen in (*evidence.sightings, *last):
        if content_of(seen.version) not in (EMPTY, ABSENT):
            moments[seen.path].append(seen.changed)
        # The first sight of a version is the nearest to when it came.
        if not any(_is_same(earlier, seen, evidence.own) for earlier in sightings[seen.path][-1:]):
            sightings[seen.path].append(seen)
    own = Replay(snapshots.versions, before, listed, sightings=sightings).run(evidence.own)
    others = Replay(snapshots.versions, before, listed).run(evidence.others)
    judge = _Judge(evidence, own, others, sightings, moments)
    return [_with_origin(change, own.get(change.path), *judge.origin_of(change)) for change in changes]


def attribute_afterwards(
    versions: Versions, changes: Sequence[FileChange], acts: Sequence[Act], origin: Origin, doubt: str
) -> list[FileChange]:
    """For a turn of which only the stored calls are known. What they do not explain gets this origin."""
    before = {change.path: change.old for change in changes}
    own = Replay(versions, before, trusts_overwrites=False).run(acts)

    def attributed(change: FileChange) -> FileChange:
        file = own.get(change.path)
        if file and file.acts and content_of(change.new) in file.history:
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
    sightings: defaultdict[str, list[Sighting]]
    # When each file was seen to be written, even with what it held already.
    moments: defaultdict[str, list[float]]

    def origin_of(self, change: FileChange) -> tuple[Origin, str]:
        path = change.path
        file = self.own.get(path) or Replayed([], {content_of(change.old)})
        strays = [seen for one in (path, *file.sources) for seen in self._strays(one, change)]
        is_clean = not strays and all(map(self._has_few_versions, (path, *file.sources)))
        if file.acts and is_clean and content_of(change.new) in file.history:
            return Origin.OWN, ""
        not_own = Origin.UNSURE if file.acts else Origin.OTHER
        if (theirs := self.others.get(path)) and theirs.acts:
            return not_own, "Another conversation, or a command of yours, changed it during the turn"
        last = self.sightings[path][-1]
        if is_clean and self._is_unknown_write(file, last) and self._has_few_writes(path, file):
            return Origin.OWN, ""
        moments = [seen.changed for seen in (*strays, last)]
        commands = [act for act in self.evidence.own if act.is_command]
        if all(_any_ran_at([*commands, *file.acts], moment) for moment in moments) and any(
            act.began <= last.changed for act in commands
        ):
            is_shared = any(_any_ran_at(self.evidence.others, moment) for moment in moments)
            return Origin.COMMAND, "Something else was running here at the same time" * is_shared
        if file.acts:
            return Origin.UNSURE, _NOT_ONLY_EDITS
        if not self.evidence.reports_every_tool:
            return Origin.UNSURE, "No call explains it, but this agent may not report every call"
        return Origin.OTHER, "It changed during the turn, and no tool of the turn explains that"

    def _has_few_versions(self, path: str) -> bool:
        """`sed -i` leaves one version, however long the rest of its command runs."""
        seen, file = {content_of(one.version) for one in self.sightings[path]}, self.own.get(path)
        return file is not None and len(seen - {*file.history, EMPTY}) <= file.most_unknown

    def _has_few_writes(self, path: str, file: Replayed) -> bool:
        """A `sed -i` that matches nothing writes the file too, so a further write is someone else's."""
        pauses = (
            later - earlier > _ONE_WRITE_SECONDS for earlier, later in pairwise(sorted(self.moments[path]))
        )
        return file.most_unknown == math.inf or sum(pauses) < len(file.acts)

    def _strays(self, path: str, change: FileChange) -> list[Sighting]:
        """The versions seen on the way that the turn's calls cannot have left."""
        file = self.own.get(path) or Replayed([], {content_of(change.old)})
        seen = self.sightings[path]
        return [
            one
            for one, after in zip(seen, (*seen[1:], None), strict=False)
            # A file is empty for a moment as it is written.
            if content_of(one.version) not in (*file.history, EMPTY)
            and (after or path != change.path)
            and not self._is_unknown_write(file, one, after)
        ]

    @staticmethod
    def _is_unknown_write(file: Replayed, seen: Sighting, after: Sighting | None = None) -> bool:
        """Whether it comes from a call that plainly writes the file, and does not say what."""
        if UNKNOWN not in file.history or not seen.version:
            return False
        running = [act for act in file.acts if act.ran_at(seen.changed)]
        if not after:
            return bool(running) and not {UNKNOWN, content_of(seen.version)}.isdisjoint(file.contents)
        # It is not the work of a call that was announced later, and then went on to change it.
        went_on = {act for act in file.acts if act.ran_at(after.changed)}
        return any(act.heard <= seen.changed or went_on != {act} for act in running)


def _is_same(earlier: Sighting, later: Sighting, acts: Sequence[Act]) -> bool:
    """False when a call wrote the same again, which shows that the earlier one is not that call's work."""
    rewritten = (act.began <= earlier.changed < act.heard <= later.changed <= act.ended for act in acts)
    return earlier.version == later.version and not (later.version and any(rewritten))


def _any_ran_at(acts: Sequence[Act], moment: float) -> bool:
    return any(act.ran_at(moment) for act in acts)
