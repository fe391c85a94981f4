"""One assistant message, built up as the Messages API's stream of events."""

import json
from collections.abc import Callable
from uuid import uuid4

from tripod.app.demo.steps import Call, Fail
from tripod.legs.wire import Json, objects_at, text_at

_ERROR_TYPES = {
    401: "authentication_error",
    429: "rate_limit_error",
    500: "api_error",
    529: "overloaded_error",
}


def error_body(failure: Fail) -> Json:
    kind = _ERROR_TYPES.get(failure.status, "invalid_request_error")
    return {"type": "error", "error": {"type": kind, "message": failure.message}}


class ModelReply:
    def __init__(self, request: Json, emit: Callable[[Json], None]) -> None:
        self._emit = emit
        # Grows as a real context does, but too slowly to make an agent compact it.
        self._usage = {"input_tokens": 1000 + 50 * len(objects_at(request, "messages")), "output_tokens": 20}
        self._blocks: list[Json] = []
        self._message: Json = {
            "id": f"msg_{uuid4().hex[:24]}",
            "type": "message",
            "role": "assistant",
            "model": text_at(request, "model"),
            "content": [],
            "stop_reason": None,
            "usage": self._usage,
        }
        emit({"type": "message_start", "message": self._message})

    def write(self, kind: str, piece: str) -> None:
        """Adds `text` or `thinking`, to the open block if that is of the same kind."""
        if not self._blocks or self._blocks[-1]["type"] != kind:
            self._open({"type": kind, kind: ""})
        self._blocks[-1][kind] += piece
        self._delta({"type": f"{kind}_delta", kind: piece})

    def call(self, call: Call) -> None:
        self._open({"type": "tool_use", "id": f"toolu_{uuid4().hex[:24]}", "name": call.tool, "input": {}})
        self._blocks[-1]["input"] = call.input
        self._delta({"type": "input_json_delta", "partial_json": json.dumps(call.input)})

    def finish(self, *, is_cut_off: bool = False) -> Json:
        """Ends the stream, and gives the message whole."""
        self._close()
        calls_tool = any(block["type"] == "tool_use" for block in self._blocks)
        ending = {"stop_reason": "max_tokens" if is_cut_off else "tool_use" if calls_tool else "end_turn"}
        self._emit({"type": "message_delta", "delta": ending, "usage": self._usage})
        self._emit({"type": "message_stop"})
        return self._message | ending | {"content": self._blocks}

    def _open(self, block: Json) -> None:
        self._close()
        self._emit({"type": "content_block_start", "index": len(self._blocks), "content_block": block})
        self._blocks.append(dict(block))

    def _delta(self, delta: Json) -> None:
        self._emit({"type": "content_block_delta", "index": len(self._blocks) - 1, "delta": delta})

    def _close(self) -> None:
        if not self._blocks:
            return
        if self._blocks[-1]["type"] == "thinking":
            self._blocks[-1]["signature"] = "c2NyaXB0ZWQ="
            self._delta({"type": "signature_delta", "signature": self._blocks[-1]["signature"]})
        self._emit({"type": "content_block_stop", "index": len(self._blocks) - 1})
