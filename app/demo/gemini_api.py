"""Google's Gemini API, translated to and from the Messages API that the scripted model speaks."""

import json
import re

from tripod.app.demo.steps import Fail
from tripod.legs.wire import Json, object_at, objects_at, text_at

GEMINI_PATH = re.compile(r"/v1\w*/models/([^:]+):(streamGenerateContent|generateContent|countTokens)")
_STATUSES = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED"}


def as_messages_request(body: Json, model: str, *, streams: bool) -> Json:
    declared = (one for tool in objects_at(body, "tools") for one in objects_at(tool, "functionDeclarations"))
    return {
        "model": model,
        "stream": streams,
        "system": list(map(_block, objects_at(body, "systemInstruction", "parts"))),
        "tools": [
            {"name": one.get("name"), "input_schema": one.get("parametersJsonSchema")} for one in declared
        ],
        "messages": [
            {
                "role": "assistant" if content.get("role") == "model" else "user",
                "content": list(map(_block, objects_at(content, "parts"))),
            }
            for content in objects_at(body, "contents")
        ],
    }


def _block(part: Json) -> Json:
    if call := object_at(part, "functionCall"):
        return {"type": "tool_use", "name": call.get("name"), "input": call.get("args")}
    if response := object_at(part, "functionResponse", "response"):
        return {"type": "tool_result", "content": text_at(response, "output") or text_at(response, "error")}
    if data := object_at(part, "inlineData"):
        return {"type": "image", "source": {"media_type": data.get("mimeType"), "data": data.get("data")}}
    return {"type": "text", "text": text_at(part, "text")}


def gemini_error(failure: Fail) -> Json:
    status = _STATUSES.get(failure.status, "INTERNAL")
    return {"error": {"code": failure.status, "message": failure.message, "status": status}}


def as_gemini_answer(message: Json) -> Json:
    parts = [{"text": block["text"]} for block in objects_at(message, "content") if "text" in block]
    return _chunk(parts, message["stop_reason"], message["usage"])


class GeminiStream:
    def __init__(self) -> None:
        self._tool = ""
        self._thought = ""

    def translate(self, event: Json) -> Json | None:
        delta = object_at(event, "delta")
        self._tool = text_at(event, "content_block", "name") or self._tool
        # Each of its chunks is a whole thought.
        self._thought += text_at(delta, "thinking")
        if "signature" in delta:
            thought, self._thought = self._thought, ""
            return _chunk([{"text": thought, "thought": True}])
        if "text" in delta:
            return _chunk([{"text": delta["text"]}])
        if "partial_json" in delta:
            return _chunk([{"functionCall": {"name": self._tool, "args": json.loads(delta["partial_json"])}}])
        if "stop_reason" in delta:
            return _chunk([], delta["stop_reason"], event["usage"])
        return event if "error" in event else None


def _chunk(parts: list[Json], stop_reason: str = "", usage: Json | None = None) -> Json:
    candidate: Json = {"content": {"role": "model", "parts": parts}}
    if not usage:
        return {"candidates": [candidate]}
    read, written = usage["input_tokens"], usage["output_tokens"]
    counts = {"promptTokenCount": read, "candidatesTokenCount": written, "totalTokenCount": read + written}
    candidate["finishReason"] = "MAX_TOKENS" if stop_reason == "max_tokens" else "STOP"
    return {"candidates": [candidate], "usageMetadata": counts}
