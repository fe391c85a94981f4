"""One reply, built up as the stream of events of OpenAI's Responses API."""

import json
import shlex
from collections.abc import Callable
from uuid import uuid4

from tripod.app.demo.responses_request import offered_tools
from tripod.app.demo.steps import Call, Fail
from tripod.legs.wire import Json, objects_at

# Without it, a script that waits for the user's permission would be left running in the background.
_SCRIPT_SETTINGS = '// @exec: {"yield_time_ms": 600000}'


def failure_event(failure: Fail) -> Json:
    error = {"code": "invalid_prompt" if failure.status < 500 else "server_error", "message": failure.message}
    return {"type": "response.failed", "response": {"error": error}}


def failure_body(failure: Fail) -> Json:
    if reset := dict(failure.headers).get("x-codex-primary-reset-at"):
        return {"error": {"type": "usage_limit_reached", "resets_at": int(reset)}}
    return {"error": {"type": "scripted_error", "message": failure.message}}


class ResponsesReply:
    def __init__(self, request: Json, emit: Callable[[Json], None]) -> None:
        self._emit = emit
        self._tools = offered_tools(request)
        tokens = 1000 + 50 * len(objects_at(request, "input"))
        usage = {"input_tokens": tokens, "output_tokens": 20, "total_tokens": tokens + 20}
        self._response: Json = {"id": _new_id("resp"), "usage": usage}
        self._kind = self._id = self._text = ""
        emit({"type": "response.created", "response": self._response})

    def write(self, kind: str, piece: str) -> None:
        """Adds `text` or `thinking`, to the open item if that is of the same kind."""
        if kind != self._kind:
            self._close()
            self._kind, self._id = kind, _new_id("msg" if kind == "text" else "rs")
            self._emit({"type": "response.output_item.added", "item": self._item()})
        self._text += piece
        event = "output_text" if kind == "text" else "reasoning_summary_text"
        self._emit(
            {"type": f"response.{event}.delta", "item_id": self._id, "summary_index": 0, "delta": piece}
        )

    def call(self, call: Call) -> None:
        self._close()
        name, arguments = _in_codex_terms(call)
        if "exec" in self._tools and name not in self._tools:
            # Newer models reach most tools only from a script.
            script = (
                f"const result = await tools.{name}({json.dumps(arguments)});\ntext(result.output ?? result);"
            )
            name, arguments = "exec", f"{_SCRIPT_SETTINGS}\n{script}"
        if isinstance(arguments, str):
            item = {"type": "custom_tool_call", "name": name, "input": arguments}
        else:
            namespace, _, name = name.rpartition("__")
            namespace = namespace or self._tools.get(name, "")
            item = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
            item |= {"namespace": namespace} if namespace else {}
        self._emit({"type": "response.output_item.done", "item": item | {"call_id": _new_id("call")}})

    def finish(self, *, is_cut_off: bool = False) -> Json:
        self._close()
        cut = {"incomplete_details": {"reason": "max_output_tokens"}} if is_cut_off else {}
        self._emit(
            {"type": "response.incomplete" if cut else "response.completed", "response": self._response | cut}
        )
        return self._response

    def _item(self) -> Json:
        if self._kind == "text":
            content = [{"type": "output_text", "text": self._text}] if self._text else []
            return {"type": "message", "id": self._id, "role": "assistant", "content": content}
        summary = [{"type": "summary_text", "text": self._text}] if self._text else []
        return {"type": "reasoning", "id": self._id, "summary": summary}

    def _close(self) -> None:
        if self._kind:
            self._emit({"type": "response.output_item.done", "item": self._item()})
        self._kind = self._text = ""


def _in_codex_terms(call: Call) -> tuple[str, Json | str]:
    given = call.input
    match call.tool:
        case "bash":
            return "exec_command", {"cmd": given["command"]}
        case "read":
            return "exec_command", {"cmd": f"cat {shlex.quote(given['path'])}"}
        case "write":
            return _patch(f"*** Add File: {given['path']}\n{_marked('+', given['content'])}")
        case "edit":
            lines = _marked("-", given["old_string"]) + _marked("+", given["new_string"])
            return _patch(f"*** Update File: {given['path']}\n@@\n{lines}")
        case _:
            return call.tool, given


def _patch(body: str) -> tuple[str, str]:
    return "apply_patch", f"*** Begin Patch\n{body}*** End Patch"


def _marked(mark: str, text: str) -> str:
    return "".join(f"{mark}{line}\n" for line in text.splitlines())


def _new_id(kind: str) -> str:
    return f"{kind}_{uuid4().hex[:24]}"
