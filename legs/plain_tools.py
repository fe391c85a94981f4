"""The specification's reading of a tool call, with the additions that several agents share."""

from dataclasses import replace

from tripod.legs.tools import ToolCall, read_tool_call, unplaced
from tripod.legs.wire import Json, integer_at, object_at, object_in, objects_at, text_at

_OUTPUT_KEYS = ("terminal_output", "terminal_output_delta")
_REPLACED_KEYS = ("old_str", "old_string", "oldString")


def read_plain_call(known: ToolCall, update: Json) -> ToolCall:
    call = read_tool_call(known, update)
    # Content is all the output so far, so it already has any piece that comes beside it.
    if not read_tool_call(ToolCall(), {"content": update.get("content")}).output:
        pieces = (text_at(update, "_meta", key, "data") for key in _OUTPUT_KEYS)
        call = replace(call, output=call.output + next(filter(None, pieces), ""))
    if call.changes != known.changes:
        # The specification's diff is the whole file, but some agents give only the replaced string.
        arguments = object_in(call.arguments)
        replaced = [text_at(arguments, key) for key in _REPLACED_KEYS]
        call = replace(
            call, changes=tuple(unplaced(one) if one.old in replaced else one for one in call.changes)
        )
    exit_code = _exit_code(call, update)
    return call if exit_code is None else replace(call, exit_code=exit_code)


def _exit_code(call: ToolCall, update: Json) -> int | None:
    result = object_at(update, "rawOutput") if call.kind == "execute" else {}
    holders = (object_at(update, "_meta", "terminal_exit"), result, *objects_at(result, "contents"))
    codes = (integer_at(holder, key) for holder in holders for key in ("exit_code", "exitCode"))
    return next((code for code in codes if code is not None), None)
