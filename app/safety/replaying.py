"""Replays edits and commands on the files as they were, to see what those alone would have left. Blocks."""

import math
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from tripod.app.safety.edit_results import loose_result, results_of, stripped
from tripod.app.safety.work_period import Observation, Operation
from tripod.app.workspace.checkpoints.spelling import folded
from tripod.app.workspace.checkpoints.versions import ABSENT, CheckpointError, Versions, object_id
from tripod.app.workspace.command_writes import Write
from tripod.legs.tools import Change

# A content is an object id, or ABSENT, or this where the call does not say what it writes.
UNKNOWN = "?"
EMPTY = object_id(b"")
_MOST_CONTENTS = 8


def content_of(version: str) -> str:
    return version.rpartition(" ")[2]


@dataclass
class Replayed:
    # Several, since a step of a command may not have run.
    contents: list[str]
    # Every content that it may have had on the way.
    history: set[str]
    operations: list[Operation] = field(default_factory=list)
    # The files that were moved or copied here, and whether one came from where no snapshot reaches.
    sources: set[str] = field(default_factory=set)
    has_uncovered_source: bool = False
    # How many versions the calls can have left without saying what is in them.
    most_unknown: float = 0
    last_unknown: Operation | None = None


@dataclass
class Replay:
    versions: Versions
    # The version that each changed file had at the start.
    before: Mapping[str, str]
    # All the files at the start, if that is known.
    listed: Collection[str] = ()
    # False when nothing else would show that an edit overwrote, and perhaps copied, someone's change.
    trusts_overwrites: bool = True
    observations: Mapping[str, Sequence[Observation]] = field(default_factory=dict)
    files: dict[str, Replayed] = field(default_factory=dict)
    # Each one's source and target, and how many calls had written the source by then.
    _uncovered_copies: list[tuple[str, str, int]] = field(default_factory=list)
    _data: dict[str, bytes] = field(default_factory=lambda: {EMPTY: b""})

    def __post_init__(self) -> None:
        self._by_folded = {folded(path): path for path in self.before}

    def run(self, operations: Iterable[Operation]) -> dict[str, Replayed]:
        for operation in sorted(operations, key=lambda operation: (operation.ended, operation.heard)):
            if operation.was_refused:
                continue
            if operation.is_edit and operation.call.status != "failed":
                self._edit(operation)
            for write in operation.writes():
                self._transfer(operation, write) if write.destination else self._write(operation, write)
        for source, target, writes in self._uncovered_copies:
            # The copy may now be all that is left of it.
            self.files[target].has_uncovered_source |= len(self.files[source].operations) > writes
        return self.files

    def _edit(self, operation: Operation) -> None:
        keys = {
            path: self._key(str(operation.project / path), follows_link=True) for path in operation.edited
        }
        for key in set(keys.values()):
            requested, reported = (
                [change for change in changes if keys[change.path] == key]
                for changes in (operation.requested, operation.call.changes)
            )
            # What was seen may already have this edit in it.
            is_sure = not self._fill_in(key, operation) and operation.call.status == "completed"
            edited = [
                result
                for content in self._file(key).contents
                for result in self._edited(content, requested, reported)
            ]
            self._record(key, operation, edited, is_sure=is_sure)

    def _edited(self, content: str, requested: Sequence[Change], reported: Sequence[Change]) -> list[str]:
        if not reported:
            return [UNKNOWN, ABSENT]
        overwrite = next((one.new for one in requested or reported if one.old is None), None)
        if (text := self._text(content)) is None:
            return [UNKNOWN if overwrite is None else self._put(overwrite)]
        if overwrite is not None and not content and any(one.old or one.overwrites for one in reported):
            # Someone else had made the file.
            return []
        if overwrite is not None and content:
            # The report says what was replaced, unless Tripod had to fill that in.
            if all(one.old is not None and not one.overwrites for one in reported):
                if loose_result(text, reported) != stripped(overwrite):
                    return []
            elif not self.trusts_overwrites:
                return [UNKNOWN]
        forms = (changes for changes in (requested, reported) if changes)
        results = [self._put(result) for changes in forms for result in results_of(text, changes)]
        # An agent can match what it was asked to replace loosely.
        return results or ([] if loose_result(text, reported) is None else [UNKNOWN])

    def _write(self, operation: Operation, write: Write) -> None:
        is_about_name = write.action == "remove"
        key = self._key(write.path, follows_link=not is_about_name)
        if write.is_glob or write.action in ("remove", "chmod"):
            keys = [path for path, _ in _matching(key, write.is_glob, {*self.before, *self.files})]
        else:
            keys = [key]
        for key in keys:
            self._fill_in(key, operation)
            pairs = ((content, self._written(content, write)) for content in self._file(key).contents)
            written = [
                new for old, new in pairs if (operation.surely_made(write) if new == UNKNOWN else new != old)
            ]
            self._record(key, operation, written, is_sure=False)
            if write.is_streamed:
                self.files[key].most_unknown = math.inf

    def _written(self, content: str, write: Write) -> str:
        match write.action:
            case "remove":
                return ABSENT
            case "chmod":
                return content
            case "touch":
                return content or EMPTY
            case "change":
                return content and UNKNOWN
        start = self._text(content) if write.action == "append" else ""
        return UNKNOWN if start is None or write.text is None else self._put(start + write.text)

    def _transfer(self, operation: Operation, write: Write) -> None:
        start, end = self._key(write.path), self._key(write.destination)
        found = list(_matching(start, write.is_glob, {*self.listed, *self.before, *self.files}))
        for source, root in found or ([] if write.is_glob else [(start, start)]):
            inner = PurePosixPath(source).relative_to(root)
            nested = str(PurePosixPath(end, PurePosixPath(root).name, inner))
            goes_in = nested in self.before or (source == root and (self.versions.project / end).is_dir())
            target = nested if goes_in else str(PurePosixPath(end, inner))
            if target == source or (write.action == "copy" and found[1:] and target not in self.before):
                continue
            self._fill_in(source, operation)
            moved, file = self._file(source), self._file(target)
            contents = [content for content in moved.contents if content]
            if write.action == "copy" and not (contents or os.path.lexists(self.versions.project / source)):
                continue
            file.sources |= {source, *moved.sources} - {target}
            file.has_uncovered_source |= moved.has_uncovered_source
            file.operations += [one for one in moved.operations if one not in file.operations]
            self._record(
                target, operation, contents or [UNKNOWN] * operation.surely_made(write), is_sure=False
            )
            if not contents:
                self._uncovered_copies.append((source, target, len(moved.operations)))
            if write.action == "move":
                file.has_uncovered_source |= not contents
                self._record(source, operation, [ABSENT], is_sure=False)

    def _fill_in(self, key: str, operation: Operation) -> bool:
        """Goes on from what an earlier call was seen to leave, so that a later save does not pass for it."""
        file = self._file(key)
        if UNKNOWN not in file.contents or not (writer := file.last_unknown) or writer is operation:
            return False
        seen = [one for one in self.observations.get(key, ()) if one.version and writer.ran_at(one.changed)]
        self._data |= {content_of(one.version): one.data for one in seen if one.data is not None}
        left = [content_of(one.version) for one in reversed(seen)]
        # A file is empty for a moment as it is written.
        if left := [content for content in left if content != EMPTY]:
            file.contents = left + [content for content in file.contents if content != UNKNOWN]
        return bool(left)

    def _record(self, key: str, operation: Operation, contents: list[str], *, is_sure: bool) -> None:
        file = self._file(key)
        earlier = [] if is_sure else [content for content in file.contents if content != UNKNOWN]
        file.contents = list(dict.fromkeys(contents + earlier))[:_MOST_CONTENTS]
        file.history.update(contents)
        if UNKNOWN in contents:
            file.most_unknown, file.last_unknown = file.most_unknown + 1, operation
        file.operations.append(operation)

    def _file(self, key: str) -> Replayed:
        if key not in self.files:
            content = content_of(self.before[key]) if key in self.before else self._unchanged(key)
            self.files[key] = Replayed([content], {content})
        return self.files[key]

    def _unchanged(self, key: str) -> str:
        try:
            return content_of(self.versions.current(key)) if key in self.listed else ABSENT
        except CheckpointError:
            return UNKNOWN

    def _key(self, path: str, *, follows_link: bool = False) -> str:
        """From the project's folder, or absolute outside it."""
        project = self.versions.project
        file = Path(path.replace("\0", ""))
        key = _relative(project, Path(os.path.realpath(file.parent), file.name))
        if follows_link and key not in self.before:
            key = _relative(project, Path(os.path.realpath(file)))
        if key not in self.before and key not in self.listed and os.path.lexists(project / key):
            return self._by_folded.get(folded(key), key)
        return key

    def _text(self, content: str) -> str | None:
        try:
            data = self._data[content] if content in self._data else self.versions.content(content)
        except CheckpointError:
            return None
        return data.decode(errors="surrogateescape")

    def _put(self, text: str) -> str:
        data = text.encode(errors="surrogateescape")
        self._data[content := object_id(data)] = data
        return content


def _relative(project: Path, file: Path) -> str:
    return str(file.relative_to(project) if file.is_relative_to(project) else file)


def _matching(wanted: str, is_glob: bool, paths: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each file that it names, with the file or folder that matched."""
    if not is_glob and wanted in paths:
        yield wanted, wanted
    parts = wanted.split("/")
    matches: Callable[[str, str], bool] = _glob_matches if is_glob else str.__eq__
    for path in sorted(path for path in paths if is_glob or path.startswith(f"{wanted}/")):
        names = path.split("/")[: len(parts)]
        if len(names) == len(parts) and all(map(matches, names, parts)):
            yield path, "/".join(names)


def _glob_matches(name: str, pattern: str) -> bool:
    return fnmatchcase(name, pattern) and (pattern.startswith(".") or not name.startswith("."))
