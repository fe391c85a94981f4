"""The default script: the user's message says what the model does, as in `@@run ls @@say Done.`"""

import json
import re
import shlex
from collections.abc import Sequence

from tripod.app.demo.calls import edit_file, read_file, run_command, write_file
from tripod.app.demo.outages import allowance
from tripod.app.demo.request import ModelRequest
from tripod.app.demo.steps import Call, CutOff, Fail, Flaky, Hold, Say, ScriptStep, Think, UsedUp

_TOOL_DIRECTIVES = ("tool", "run", "read", "write", "edit")
_LIMITS = ("flaky", "limit", "allowance")
_NAMES = "|".join(("say", "think", "words", "hold", "silent", "error", "cut", *_LIMITS, *_TOOL_DIRECTIVES))
_DIRECTIVE = re.compile(rf"@@({_NAMES})\b ?(.*?)(?= ?@@(?:{_NAMES})\b|\Z)", re.DOTALL)
_QUOTED_RESULT_LENGTH = 200


def follow_directives(request: ModelRequest) -> Sequence[ScriptStep]:
    results = request.tool_results
    # Only a tool's result carries an older message's script on; otherwise a new message replaces it.
    for remark in reversed(request.remarks if results else request.remarks[-1:]):
        if replies := _split_into_replies(remark.text):
            if remark.replies < len(replies):
                return [
                    step for name, rest in replies[remark.replies] for step in _steps(request, name, rest)
                ]
            break
    return [Say(f"tool said: {results[-1][:_QUOTED_RESULT_LENGTH]}" if results else "ok")]


def without_directives(text: str) -> str:
    return _DIRECTIVE.sub("", text)


def _split_into_replies(text: str) -> list[list[tuple[str, str]]]:
    replies: list[list[tuple[str, str]]] = [[]]
    for name, rest in _DIRECTIVE.findall(text):
        replies[-1].append((name, rest))
        if name in _TOOL_DIRECTIVES:
            replies.append([])
    return [reply for reply in replies if reply]


def _steps(request: ModelRequest, name: str, rest: str) -> list[ScriptStep]:
    match name:
        case "say":
            return [Say(_unescaped(rest))]
        case "think":
            return [Think(_unescaped(rest))]
        case "words":
            count, _, delay = rest.strip().partition(" ")
            return [Say("".join(f"w{number} " for number in range(int(count))), float(delay or 0))]
        case "hold":
            return [Hold(rest.strip())]
        case "error":
            status, _, message = rest.strip().partition(" ")
            return [Fail(int(status), message) if message else Fail(int(status))]
        case "flaky":
            times, status, seconds = rest.split()
            return [Flaky(int(times), int(status), int(seconds))]
        case "limit":
            seconds, _, message = rest.strip().partition(" ")
            return [UsedUp(int(seconds), message or "This request would exceed your usage limit.")]
        case "allowance":
            return [allowance(int(rest))]
        case "cut":
            return [CutOff()]
        case "silent":
            return []
        case _:
            return [_call(request, name, rest)]


def _call(request: ModelRequest, name: str, rest: str) -> Call:
    first, _, others = rest.partition(" ")
    match name:
        case "run":
            return run_command(request, rest.strip())
        case "read":
            return read_file(request, rest.strip())
        case "write":
            return write_file(request, first, _unescaped(others))
        case "edit":
            path, old, new = shlex.split(rest)
            return edit_file(request, path, _unescaped(old), _unescaped(new))
        case _:
            return Call(first, json.loads(others or "{}"))


def _unescaped(text: str) -> str:
    return text.replace("\\n", "\n")
