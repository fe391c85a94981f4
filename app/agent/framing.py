"""JSON lines on a process's pipes, as a transport for the SDK's connection.

The SDK's own transport answers a line that is not JSON with an error, and loses a frame that follows such
output on the same line. It has no limit on a line's length, and decodes a long one on the event loop.
"""

import asyncio
import json
import re
from collections.abc import Callable

from tripod.app.agent.process import AgentProcess
from tripod.legs.wire import Json

LARGEST_FRAME_MEGABYTES = 128
_ESCAPED_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_FRAME_START = re.compile(rb'\{\s*"(jsonrpc|id|method)"')
_DEEPEST_FRAME = 200
_FRAMES_BETWEEN_YIELDS = 50
_LONG_LINE = 2**20
_DECODER = json.JSONDecoder(strict=False)


def without_surrogates(text: str) -> str:
    """A lone surrogate is legal in JSON, but cannot be stored or sent as UTF-8."""
    return _SURROGATE.sub("\ufffd", text)


def decode_frame(line: bytes) -> Json | None:
    if not line.lstrip().startswith(b"{"):
        return None
    try:
        frame = _DECODER.decode(line.decode(errors="replace"))
        if b"\\u" in line and _ESCAPED_SURROGATE.search(line):
            frame = json.loads(without_surrogates(json.dumps(frame, ensure_ascii=False)))
    except (ValueError, RecursionError):
        return None
    if not isinstance(frame, dict) or (
        line.count(b"[") + line.count(b"{") >= _DEEPEST_FRAME - 1 and _is_too_deep(frame)
    ):
        return None
    is_call = isinstance(frame.get("method"), str)
    is_answer = "method" not in frame and "id" in frame and ("result" in frame or "error" in frame)
    if not isinstance(frame.get("id"), int | str | None) or not (is_call or is_answer):
        return None
    if not isinstance(frame.get("error"), dict | None):
        frame["error"] = {"message": str(frame["error"])}
    return frame


def _is_too_deep(frame: Json) -> bool:
    """The SDK copies each frame recursively, and stops reading for good if that fails."""
    level: list[object] = [frame]
    for _ in range(_DEEPEST_FRAME):
        inside = (
            item.values() if isinstance(item, dict) else item
            for item in level
            if isinstance(item, dict | list)
        )
        if not (level := [value for values in inside for value in values]):
            return False
    return True


class LineTransport:
    def __init__(self, process: AgentProcess, take_update: Callable[[Json], None]) -> None:
        self._take_update = take_update
        self.ended = asyncio.Event()
        self._process = process
        self._lines_read = 0

    async def send(self, message: Json) -> None:
        # Never yields: the connection relies on frames being observed in the order that they were sent.
        self._process.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> Json | None:
        while line := await self._read_line():
            frame = (
                await asyncio.to_thread(decode_frame, line) if len(line) > _LONG_LINE else decode_frame(line)
            )
            if not (frame := frame or self._salvage(line)):
                continue
            # Nearly every frame is one of these. The SDK copies each and makes it a task: 37 µs, against 3.
            if frame.get("method") != "session/update" or "id" in frame:
                return frame
            self._take_update(frame)
        self.ended.set()
        return None

    async def close(self) -> None:
        self.ended.set()

    def _salvage(self, line: bytes) -> Json | None:
        """Output that ended without a line break runs into the frame after it."""
        start = _FRAME_START.search(line)
        frame = decode_frame(line[start.start() :]) if start else None
        self._process.note(line[: start.start()] + b"\n" if start and frame else line)
        return frame

    async def _read_line(self) -> bytes:
        # Reading from a full buffer never yields, so a flood would starve every other conversation.
        self._lines_read += 1
        if self._lines_read % _FRAMES_BETWEEN_YIELDS == 0:
            await asyncio.sleep(0)
        stdout = self._process.stdout
        pieces: list[bytes] = []
        while True:
            try:
                return b"".join((*pieces, await stdout.readuntil()))
            except asyncio.LimitOverrunError as overrun:
                pieces.append(await stdout.readexactly(overrun.consumed))
                if sum(map(len, pieces)) > LARGEST_FRAME_MEGABYTES * 2**20:
                    self._process.protocol_error = (
                        f"sent a line of over {LARGEST_FRAME_MEGABYTES} MB, and was ended"
                    )
                    return b""
            except asyncio.IncompleteReadError as ending:
                return b"".join((*pieces, ending.partial))
