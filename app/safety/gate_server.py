"""The loopback port at which agents' gates ask, as legs/gate.py describes."""

import asyncio
import json
import logging
import secrets
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from tripod.app.agent.framing import without_surrogates
from tripod.legs.gate import Door
from tripod.legs.wire import Json, object_in, text_at

# Gives the reason for a refusal, or "".
Judge = Callable[[Json], Coroutine[Any, Any, str]]

_LONGEST_REQUEST = 64 * 2**20
_REQUEST_SECONDS = 30
_log = logging.getLogger(__name__)


class GateServer:
    def __init__(self) -> None:
        self._judges: dict[str, Judge] = {}
        self._server: asyncio.Server | None = None
        self._opening = asyncio.Lock()

    async def register(self, judge: Judge) -> Door:
        async with self._opening:
            if not self._server:
                self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0, limit=_LONGEST_REQUEST)
        door = Door(self._server.sockets[0].getsockname()[1], secrets.token_urlsafe(24))
        self._judges[door.secret] = judge
        return door

    def unregister(self, door: Door) -> None:
        del self._judges[door.secret]

    def close(self) -> None:
        if self._server:
            self._server.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # Python 3.11 logs a handler that ends by being cancelled.
        with suppress(OSError, ValueError, asyncio.CancelledError):
            line = await asyncio.wait_for(reader.readline(), _REQUEST_SECONDS)
            asked = await asyncio.to_thread(_decoded, line)
            if judge := self._judges.get(text_at(asked, "secret")):
                writer.write(json.dumps({"refusal": await _verdict(judge, asked, reader)}).encode())
        writer.close()


def _decoded(line: bytes) -> Json:
    return object_in(
        without_surrogates(json.dumps(object_in(line.decode(errors="replace")), ensure_ascii=False))
    )


async def _verdict(judge: Judge, asked: Json, reader: asyncio.StreamReader) -> str:
    """Judging is cancelled if the gate hangs up."""
    judging, hanging_up = asyncio.create_task(judge(asked)), asyncio.create_task(reader.read(1))
    try:
        await asyncio.wait((judging, hanging_up), return_when=asyncio.FIRST_COMPLETED)
        return judging.result() if judging.done() else "The call was given up."
    except Exception as error:
        _log.exception("Cannot judge a tool call")
        return f"Tripod had an internal error, so the call was not made: {error!r}"
    finally:
        judging.cancel()
        hanging_up.cancel()
        await asyncio.gather(judging, hanging_up, return_exceptions=True)
