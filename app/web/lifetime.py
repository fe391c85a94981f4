"""Knows what requests are under way, and ends a server that `tripod ask` started once nobody needs it."""

import asyncio
import os
import time
from collections.abc import Callable

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tripod.app.conversation.model.states import AT_REST, State
from tripod.app.conversation.model.status import Status
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.schema import StoreError
from tripod.app.store.store import Store
from tripod.app.web.context import AppContext, context_of
from tripod.app.web.environments import apply_environment
from tripod.app.web.inputs import form_of, project_in

# The shorter outlasts a page's reload, and the look for what a turn left running.
_SHORTEST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 2, 15
_LOOK_SECONDS = 0.25
_SCOPE_KEY = "tripod.lifetime"
_CLOSING = "Tripod is shutting down."
_CUT_SHORT = "Tripod shut down before it could answer. After a restart, the page shows what was done."


class Lifetime:
    """Wraps the app to count its requests: an open page always has one under way, or about to be."""

    def __init__(self, app: ASGIApp, store: Store, in_background: bool) -> None:
        self.in_background = in_background
        self.stays = not in_background
        self.is_closing = False
        # The server sets these three. The last blocks.
        self.stop: Callable[[], None] = lambda: None
        self.restart: Callable[[], None] = lambda: None
        self.obstacle_to_restart: Callable[[], str] = lambda: ""
        # The paths of the requests under way that may change something.
        self.writes: list[str] = []
        self._app = app
        self._store = store
        self._requests = 0
        self._last_needed = time.monotonic()
        self._revision: int | None = None
        self._at_work: set[str] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self.is_closing and scope["type"] != "websocket":
            await PlainTextResponse(_CLOSING, 503)(scope, receive, send)
            return
        has_answered, is_write = False, scope.get("method") == "POST"

        async def note_and_send(message: Message) -> None:
            nonlocal has_answered
            has_answered = True
            await send(message)

        self._requests += 1
        if is_write:
            self.writes.append(scope["path"])
        try:
            await self._app({**scope, _SCOPE_KEY: self}, receive, note_and_send)
        # uvicorn cancels a request that outlasts its shutdown, and would print a traceback for it.
        except asyncio.CancelledError:
            if not has_answered:
                await PlainTextResponse(_CUT_SHORT, 503)(scope, receive, send)
        finally:
            if is_write:
                self.writes.remove(scope["path"])
            self._requests -= 1
            self._last_needed = time.monotonic()

    async def end_when_idle(
        self, sleep_after: float, busy: Callable[[], bool], end: Callable[[], None]
    ) -> None:
        wait = max(_SHORTEST_WAIT_SECONDS, min(sleep_after, _LONGEST_WAIT_SECONDS))
        while not self.stays:
            try:
                await self._store.read(self._catch_up)
            except StoreError:
                self._at_work.clear()
            if self._at_work or self._requests or busy():
                self._last_needed = time.monotonic()
            elif time.monotonic() - self._last_needed > wait:
                end()
                return
            await asyncio.sleep(_LOOK_SECONDS)

    def _catch_up(self, db: ReadTransaction) -> None:
        since = self._revision
        changed = [*db.unsettled(), *db.scheduled()] if since is None else db.summaries_since(since)
        self._revision = db.revision
        watched = self._at_work | {summary.id for summary in changed}
        self._at_work = {id for id in watched if _is_at_work(db, id)}


def _is_at_work(db: ReadTransaction, id: str) -> bool:
    if not (row := db.conversation(id)):
        return False
    status = Status.from_json(row.details)
    is_scheduled = bool(status.carry_on_at or (status.wakeups and row.summary.state == State.IDLE))
    return row.summary.state not in AT_REST or bool(status.background) or status.shell_running or is_scheduled


def serving_context(request: Request) -> AppContext:
    """The command starts another server when it is told that this one is on its way out."""
    if (context := context_of(request)).closing:
        raise HTTPException(503, _CLOSING)
    return context


def lifetime_of(request: Request) -> Lifetime:
    lifetime: Lifetime = request.scope[_SCOPE_KEY]
    return lifetime


async def keep_running(request: Request) -> Response:
    context, lifetime = serving_context(request), lifetime_of(request)
    form = await form_of(request)
    project = await project_in(form, context.project)
    if not lifetime.stays:
        lifetime.stays, context.project = True, project
    process = os.getpid() if lifetime.in_background else None
    return JSONResponse(
        {"background_process": process, "took_environment": apply_environment(context, project, form)}
    )
