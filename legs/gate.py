"""The gate: a hook inside an agent that asks Tripod before each tool runs.

The hook connects to the door and writes one line of JSON: `secret`, and then `hello` as it loads, or a
call's `id`, `name`, `input` and `folder`. Tripod answers `{"refusal": REASON}`, with no reason to let the
call go on to the agent's own rules. No answer is a refusal.

In the sandbox, a hook also writes `after` with a command's `id` and `input` once that has ended. The
answer's `refusal` then says what the sandbox refused meanwhile, and the hook adds that to the output.
"""

import json
import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

from tripod.legs.tools import Change, Location, ToolCall, unplaced
from tripod.legs.wire import Json, object_at, text_at, value_at


@dataclass(frozen=True)
class Door:
    port: int
    secret: str


class Action(StrEnum):
    HARMLESS = "harmless"
    EDIT = "edit"
    COMMAND = "command"
    # Any tool that the leg does not know.
    TOOL = "tool"


@dataclass(frozen=True)
class Intent:
    id: str
    action: Action
    call: ToolCall
    # Where its relative paths start, or its command runs; empty for the project.
    folder: str


@dataclass(frozen=True)
class Notes:
    """Where an agent keeps its plans or its memory, which it may write under any approvals."""

    # Absolute, or from the project or any folder above it.
    folder: str
    # A regular expression for the rest of a note's path.
    pattern: str


@dataclass(frozen=True)
class Gate:
    """Which of an agent's tools do what, by name."""

    harmless: frozenset[str]
    commands: frozenset[str]
    edits: Mapping[str, Callable[[Json], tuple[Change, ...]]]
    # The argument with which a command names a folder of its own.
    folder_argument: str = ""
    # True when it costs nothing to load, so that no change of setting needs a restart.
    always_loaded: bool = False
    # From the server's name and the tool's own.
    mcp_tool_name: str = "mcp__{}__{}"
    # From the agent's environment.
    notes: Callable[[Mapping[str, str]], tuple[Notes, ...]] = lambda environment: ()

    def read(self, asked: Json) -> Intent:
        name, arguments, folder = text_at(asked, "name"), object_at(asked, "input"), text_at(asked, "folder")
        call = ToolCall(name, name, arguments=json.dumps(arguments, indent=2, ensure_ascii=False))
        action = Action.HARMLESS if name in self.harmless else Action.TOOL
        if name in self.edits:
            changes = self.edits[name](arguments)
            places = tuple(dict.fromkeys(Location(change.path) for change in changes))
            action, call = Action.EDIT, replace(call, kind="edit", changes=changes, locations=places)
        elif name in self.commands and (command := text_at(arguments, "command")):
            action, call = Action.COMMAND, replace(call, kind="execute", command=command)
            if own_folder := text_at(arguments, self.folder_argument):
                folder = posixpath.join(folder, own_folder)
        return Intent(text_at(asked, "id"), action, call, folder)


def writing(path_key: str, text_key: str = "content") -> Callable[[Json], tuple[Change, ...]]:
    return lambda arguments: (Change(text_at(arguments, path_key), None, text_at(arguments, text_key)),)


def replacing(
    path_key: str, old_key: str, new_key: str, all_key: str = ""
) -> Callable[[Json], tuple[Change, ...]]:
    """For a tool that takes one replacement, or a list of them as `edits`."""

    def changes(arguments: Json) -> tuple[Change, ...]:
        listed = arguments.get("edits")
        path, edits = (
            text_at(arguments, path_key),
            listed if isinstance(listed, list) and listed else [arguments],
        )
        return tuple(
            replace(
                unplaced(Change(path, text_at(edit, old_key) or None, text_at(edit, new_key))),
                everywhere=bool(value_at(edit, all_key)),
            )
            for edit in edits
        )

    return changes
