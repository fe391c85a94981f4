"""Sends events so that the page can tell a quiet stream from a dead or a broken one."""

import logging
from collections.abc import AsyncIterator

from sse_starlette import EventSourceResponse, ServerSentEvent

_ALIVE_SECONDS = 5
_STALLED_SECONDS = 30
_LONGEST_REASON = 200
_log = logging.getLogger(__name__)


def event_response(events: AsyncIterator[ServerSentEvent]) -> EventSourceResponse:
    return EventSourceResponse(
        _telling_faults(events),
        ping=_ALIVE_SECONDS,
        # The usual ping is a comment, which a page's script never sees.
        ping_message_factory=lambda: ServerSentEvent("", event="alive"),
        send_timeout=_STALLED_SECONDS,
    )


async def _telling_faults(events: AsyncIterator[ServerSentEvent]) -> AsyncIterator[ServerSentEvent]:
    try:
        async for event in events:
            yield event
    except Exception as error:
        _log.exception("Cannot bring a page up to date")
        yield ServerSentEvent(f"{type(error).__name__}: {error}"[:_LONGEST_REASON], event="fault")
