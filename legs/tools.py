"""One shape for every agent's tool calls, and the reading of them that the specification gives."""

import json
from dataclasses import dataclass, replace

from tripod.legs.wire import Json, integer_at, object_at, objects_at, text_at, value_at

RUNNING = ("pending", "in_progress")
_STATUSES = (*RUNNING, "completed", "failed")
_ONLY_LOOK = ("read", "search", "think", "fetch", "switch_mode")
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


@dataclass(frozen=True)
class Change:
    """A file's text, or a part of it, before and after."""

    path: str
    # None when there was no file, or the agent did not say what it held.
    old: str | None
    new: str
    # Where each side starts; None for a fragment whose place is unknown.
    old_line: int | None = 1
    new_line: int | None = 1
    # True when a file was there, though the agent did not say what it held.
    overwrites: bool = False
    # True for a fragment that is replaced wherever it occurs.
    everywhere: bool = False


@dataclass(frozen=True)
class Image:
    mime_type: str
    # Base64.
    data: str


@dataclass(frozen=True)
class Step:
    text: str
    status: str
    evidence: str = ""


@dataclass(frozen=True)
class Location:
    path: str
    line: int | None = None


@dataclass(frozen=True)
class ToolCall:
    # The first title, which holds when the agent rewrites `title`.
    name: str = ""
    title: str = ""
    kind: str = "other"
    status: str = "pending"
    command: str = ""
    locations: tuple[Location, ...] = ()
    # The call's arguments as JSON text.
    arguments: str = ""
    output: str = ""
    exit_code: int | None = None
    changes: tuple[Change, ...] = ()
    images: tuple[Image, ...] = ()
    # The id of the call that started the subagent which made this one.
    parent: str = ""
    # Whether this call starts a subagent, and whether that works on after the call has completed.
    delegates: bool = False
    detached: bool = False
    # Set on a call that only writes the to-do list, which is then shown in its place.
    plan: tuple[Step, ...] | None = None
    # The whole text of the file that was read, for agents that do not say what a later write replaces.
    file_text: str | None = None

    @property
    def paths(self) -> list[str]:
        named = (*(change.path for change in self.changes), *(place.path for place in self.locations))
        return list(dict.fromkeys(named))

    @property
    def may_act(self) -> bool:
        """Whether it could change a file."""
        return self.delegates or (self.kind not in _ONLY_LOOK and self.plan is None)


def read_tool_call(call: ToolCall, update: Json) -> ToolCall:
    """Fold one `tool_call` or `tool_call_update` into what is known; absent fields keep their value."""
    title = text_at(update, "title") or call.title
    status = text_at(update, "status")
    arguments = value_at(update, "rawInput")
    content = objects_at(update, "content")
    return replace(
        call,
        name=call.name or title,
        title=title,
        kind=text_at(update, "kind") or call.kind,
        status=status if status in _STATUSES else call.status,
        command=_command(arguments) or call.command,
        locations=_locations(update) or call.locations,
        arguments=json.dumps(arguments, indent=2, ensure_ascii=False) if arguments else call.arguments,
        output=_output(content) or call.output,
        changes=_changes(content) or call.changes,
        images=tuple(filter(None, (read_image(object_at(item, "content")) for item in content)))
        or call.images,
    )


def unplaced(change: Change) -> Change:
    """For a diff that is only the replaced string."""
    return change if change.old is None else replace(change, old_line=None, new_line=None)


def read_image(block: Json) -> Image | None:
    """Only kinds that cannot hold a script."""
    image = Image(text_at(block, "mimeType"), text_at(block, "data"))
    return image if block.get("type") == "image" and image.mime_type in _IMAGE_TYPES and image.data else None


def read_steps(items: list[Json]) -> tuple[Step, ...]:
    return tuple(Step(text_at(item, "content"), text_at(item, "status")) for item in items)


def read_terminal_meta(call: ToolCall, update: Json) -> ToolCall:
    """Add the output and exit code that some adapters send under `_meta`."""
    meta = object_at(update, "_meta")
    exit_code = integer_at(meta, "terminal_exit", "exit_code")
    return replace(
        call,
        output=call.output + text_at(meta, "terminal_output", "data"),
        exit_code=call.exit_code if exit_code is None else exit_code,
    )


def describe_content(block: Json) -> str:
    """A content block's text, or a placeholder that names what it was."""
    if text_at(block, "type") == "text":
        return text_at(block, "text")
    if text := text_at(block, "resource", "text"):
        return text
    about = text_at(block, "uri") or text_at(block, "resource", "uri") or text_at(block, "mimeType")
    return f"[{text_at(block, 'type') or 'unknown content'}{about and ': ' + about}]"


def _command(arguments: object) -> str:
    command = value_at(arguments, "command")
    if isinstance(command, list):
        return " ".join(map(str, command))
    return command if isinstance(command, str) else ""


def _locations(update: Json) -> tuple[Location, ...]:
    return tuple(
        Location(text_at(place, "path"), integer_at(place, "line"))
        for place in objects_at(update, "locations")
        if text_at(place, "path")
    )


def _output(content: list[Json]) -> str:
    blocks = (object_at(item, "content") for item in content if item.get("type") == "content")
    return "\n".join(describe_content(block) for block in blocks if not read_image(block))


def _changes(content: list[Json]) -> tuple[Change, ...]:
    return tuple(
        Change(text_at(item, "path"), text_at(item, "oldText") or None, text_at(item, "newText"))
        for item in content
        if item.get("type") == "diff"
    )
