"""Values as a person reads them."""

import re
from datetime import UTC, datetime
from pathlib import Path, PurePath

from tripod.app.team.definitions import SERVER
from tripod.legs.tools import Location, ToolCall
from tripod.legs.wire import object_in, text_at

_VERBS = {
    "read": "Read",
    "edit": "Edit",
    "delete": "Delete",
    "move": "Move",
    "search": "Search",
    "execute": "Run",
    "fetch": "Fetch",
}
_OWN_VERBS = {
    "ask_user": "Ask you",
    "checklist": "Checklist",
    "notes": "Notes",
    "delegate": "Delegate",
    "run_outside": "Ask to run outside",
}
# Each agent joins the server's name and the tool's in its own way.
_OWN_TOOL = re.compile(rf"(?:mcp\W*_*)?{SERVER}[\W_]+({'|'.join(_OWN_VERBS)})")
_OWN_SUBJECTS = ("question", "task", "command", "text")
_ABOUT_A_FILE = ("read", "edit", "delete", "move")
# These reorder or hide text, so that a command could read as something other than what it runs.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\u200b\u202a-\u202e\u2066-\u2069]+")


def duration(seconds: float) -> str:
    minutes, rest = divmod(max(int(seconds), 0), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60}m"
    return f"{minutes}m {rest}s" if minutes else f"{rest}s"


def moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def tokens(count: int) -> str:
    for size, suffix in ((1_000_000, "M"), (1000, "k")):
        if count >= size:
            return f"{count / size:.1f}".removesuffix(".0") + suffix
    return str(count)


def size(count: int) -> str:
    for unit, suffix in ((2**20, "MB"), (2**10, "kB")):
        if count >= unit:
            return f"{count / unit:.1f}".removesuffix(".0") + f" {suffix}"
    return f"{count} B"


def money(amount: float, currency: str) -> str:
    return f"${amount:.2f}" if currency in ("USD", "") else f"{amount:.2f} {currency}"


def last_lines(output: str, count: int) -> str:
    return "\n".join(output.rstrip().rsplit("\n", count)[-count:])


def short_path(path: str | Path, project: str = "") -> str:
    file = PurePath(path)
    if project and file.is_relative_to(project):
        return str(file.relative_to(project))
    return str("~" / file.relative_to(Path.home())) if file.is_relative_to(Path.home()) else str(path)


def folder_name(path: str | Path) -> str:
    return PurePath(path).name or str(path)


def exact(text: str) -> str:
    return _INVISIBLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _own_verb(call: ToolCall) -> str:
    found = _OWN_TOOL.fullmatch(call.name) or _OWN_TOOL.fullmatch(call.title)
    return _OWN_VERBS[found[1]] if found else ""


def tool_verb(call: ToolCall) -> str:
    if verb := _own_verb(call):
        return verb
    return "Subagent" if call.delegates else _VERBS.get(call.kind) or call.name or "Tool"


def tool_file(call: ToolCall) -> Location | None:
    """The one file that the call reads or changes."""
    places = call.locations or tuple(Location(change.path) for change in call.changes)
    if call.kind not in ("read", "edit") or call.command or len({place.path for place in places}) != 1:
        return None
    return places[0] if call.kind == "read" and places[0].line != 1 else Location(places[0].path)


def tool_subject(call: ToolCall, project: str) -> str:
    if _own_verb(call):
        arguments = object_in(call.arguments)
        return next(filter(None, (text_at(arguments, name) for name in _OWN_SUBJECTS)), "")
    if call.command:
        return call.command
    paths = [change.path for change in call.changes] or [place.path for place in call.locations]
    if call.kind in _ABOUT_A_FILE and paths:
        return ", ".join(dict.fromkeys(short_path(path, project) for path in paths))
    return "" if call.title.lower() == tool_verb(call).lower() else call.title
