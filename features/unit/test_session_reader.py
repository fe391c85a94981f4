"""The process that reads an agent's sessions never outlives its task."""

import asyncio
from unittest.mock import AsyncMock, Mock

import pytest

from tripod.app.history import session_reader
from tripod.legs import BUILT_IN


def test_a_cancel_while_it_is_being_ended_waits_for_the_end(monkeypatch):
    closing, may_close, closed = asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def close():
        closing.set()
        await may_close.wait()
        closed.set()

    reader = Mock(ask=AsyncMock(), connection=Mock(connect=AsyncMock(), close=close))
    monkeypatch.setattr(session_reader, "SessionReader", lambda leg, process: reader)

    async def read():
        async with session_reader.open_reader(AsyncMock(), BUILT_IN[0], "/"):
            pass

    async def shut_down():
        reading = asyncio.create_task(read())
        await closing.wait()
        reading.cancel()
        asyncio.get_running_loop().call_soon(may_close.set)
        with pytest.raises(asyncio.CancelledError):
            await reading

    asyncio.run(shut_down())
    assert closed.is_set()
