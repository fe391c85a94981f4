"""Everyday tool calls, spelled the way the request's own tools want them."""

from tripod.app.demo.request import ModelRequest
from tripod.app.demo.steps import Call
from tripod.legs.wire import Json

_GEMINI_NAMES = {"bash": "run_shell_command", "read": "read_file", "write": "write_file", "edit": "replace"}


def run_command(request: ModelRequest, command: str) -> Call:
    return _call(request, "bash", {"command": command, "description": command})


def read_file(request: ModelRequest, path: str) -> Call:
    return _call(request, "read", _path_spellings(path))


def write_file(request: ModelRequest, path: str, text: str) -> Call:
    return _call(request, "write", _path_spellings(path) | {"content": text})


def edit_file(request: ModelRequest, path: str, old: str, new: str) -> Call:
    spellings: Json = {
        "old_string": old,
        "new_string": new,
        "instruction": "Replace it.",
        "oldString": old,
        "newString": new,
        "edits": [{"oldText": old, "newText": new}],
    }
    return _call(request, "edit", _path_spellings(path) | spellings)


def _path_spellings(path: str) -> Json:
    return dict.fromkeys(("file_path", "filePath", "path"), path)


def _call(request: ModelRequest, wanted: str, spellings: Json) -> Call:
    for name, parameters in request.tools.items():
        if name.lower() in (wanted, _GEMINI_NAMES[wanted]):
            return Call(name, {key: value for key, value in spellings.items() if key in parameters})
    raise LookupError(f"the request offers no {wanted} tool")
