"""Who sent a request."""

import asyncio

from starlette.requests import Request

from tripod.app.agent.actors import Actor, Decider, launched_process_connects
from tripod.app.web.context import context_of


async def actor_of(request: Request) -> Actor:
    """Call it after the body has been read."""
    running = context_of(request).safety.audit.home / "running"
    ports = (request.scope["client"][1], request.scope["server"][1])
    by: Decider = "user"
    if await asyncio.to_thread(launched_process_connects, running, *ports):
        by = "program"
    elif await request.is_disconnected():
        # It hung up before its process could be looked for.
        by = "unknown"
    return Actor(by, "token" if "authorization" in request.headers else "page")
