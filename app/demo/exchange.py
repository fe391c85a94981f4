"""One HTTP request to the scripted model, answered by playing its steps."""

import json
import re
import select
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import urlsplit

from tripod.app.demo.gates import Gates
from tripod.app.demo.gemini_api import (
    GEMINI_PATH,
    GeminiStream,
    as_gemini_answer,
    as_messages_request,
    gemini_error,
)
from tripod.app.demo.reply import ModelReply, error_body
from tripod.app.demo.request import ModelRequest
from tripod.app.demo.responses_reply import ResponsesReply, failure_body, failure_event
from tripod.app.demo.responses_request import read_responses_request
from tripod.app.demo.steps import Call, CutOff, Fail, Headers, Hold, Pause, Say, ScriptStep, Think
from tripod.legs.wire import Json

Script = Callable[[ModelRequest], Sequence[ScriptStep]]

_WORD = re.compile(r"\S+\s*|\s+")


class Exchange(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def __init__(self, script: Script, gates: Gates, *connection: Any) -> None:
        self._script = script
        self._gates = gates
        # Set for a request to the Gemini API.
        self._gemini: GeminiStream | None = None
        with suppress(ConnectionError):
            super().__init__(*connection)

    def log_message(self, format: str, *args: Any) -> None:
        """Stays quiet: the terminal belongs to the demo."""

    @property
    def _is_responses(self) -> bool:
        return urlsplit(self.path).path == "/v1/responses"

    def do_GET(self) -> None:
        # With OpenAI's own provider, Codex first tries a WebSocket. This status makes it post instead.
        self.protocol_version = "HTTP/1.1"
        self._refuse(Fail(426 if self._is_responses else 404, "not found"))

    def do_POST(self) -> None:
        try:
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        except ValueError:
            body = None
        path = urlsplit(self.path).path
        if not isinstance(body, dict):
            self._refuse(Fail(400, "the body is not a JSON object"))
        elif path == "/v1/messages":
            self._play(body, self._script(ModelRequest(body)))
        elif self._is_responses:
            self._play(body, self._script(ModelRequest(read_responses_request(body))))
        elif path == "/v1/messages/count_tokens":
            self._send_json(200, {"input_tokens": 100})
        elif gemini := GEMINI_PATH.fullmatch(path):
            self._play_gemini(body, *gemini.groups())
        else:
            self._refuse(Fail(404, "not found"))

    def _play_gemini(self, body: Json, model: str, method: str) -> None:
        if method == "countTokens":
            self._send_json(200, {"totalTokens": 100})
            return
        self._gemini = GeminiStream()
        request = as_messages_request(body, model, streams=method.startswith("stream"))
        self._play(request, self._script(ModelRequest(request)))

    def _play(self, body: Json, steps: Sequence[ScriptStep]) -> None:
        first_output = next((step for step in steps if not isinstance(step, Hold | Pause | Headers)), None)
        streams = bool(body.get("stream")) and not isinstance(first_output, Fail)
        if streams:
            headers = [pair for step in steps if isinstance(step, Headers) for pair in step.values]
            self._send_head(200, "text/event-stream", headers)
        new_reply = ResponsesReply if self._is_responses else ModelReply
        reply = new_reply(body, self._send_event if streams else lambda event: None)
        for step in steps:
            match step:
                case Say() | Think():
                    for word in _WORD.findall(step.text):
                        reply.write("text" if isinstance(step, Say) else "thinking", word)
                        time.sleep(step.delay)
                case Call():
                    reply.call(step)
                case Pause():
                    time.sleep(step.seconds)
                case Hold():
                    if not self._gates.wait(step.gate, self._client_left):
                        return
                case Fail() if streams:
                    self._send_event(failure_event(step) if self._is_responses else error_body(step))
                    return
                case Fail():
                    self._refuse(step)
                    return
        message = reply.finish(is_cut_off=CutOff() in steps)
        if not streams:
            self._send_json(200, as_gemini_answer(message) if self._gemini else message)

    def _client_left(self) -> bool:
        # The request has been read to its end, so anything more to read is the hang-up.
        return bool(select.select([self.connection], [], [], 0)[0])

    def _refuse(self, failure: Fail) -> None:
        describe = failure_body if self._is_responses else gemini_error if self._gemini else error_body
        body = describe(failure)
        self._send_json(failure.status, body, failure.headers)

    def _send_json(self, status: int, body: Json, headers: Sequence[tuple[str, str]] = ()) -> None:
        self._send_head(status, "application/json", headers)
        self.wfile.write(json.dumps(body).encode())

    def _send_event(self, event: Json) -> None:
        if not self._gemini:
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())
        elif chunk := self._gemini.translate(event):
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    def _send_head(self, status: int, content_type: str, headers: Sequence[tuple[str, str]] = ()) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        for name, value in headers:
            self.send_header(name, value)
        if status == HTTPStatus.TOO_MANY_REQUESTS and not headers:
            # Without it, opencode waits for minutes between its tries.
            self.send_header("Retry-After-Ms", "10")
        self.end_headers()
