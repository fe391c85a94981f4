"""A short-lived agent process that only reads the agent's own store, apart from every conversation."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from tripod.app.agent.connection import AgentConnection, RequestFailed
from tripod.app.agent.handshake import HANDSHAKE_SECONDS, OPEN_SECONDS, can, greeting, opening_params
from tripod.app.agent.jsonrpc import Answer, Reply, RequestId
from tripod.app.agent.launch import LaunchError
from tripod.app.agent.process import AgentProcess
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.services import AgentServices
from tripod.app.history.file_reader import FileReader
from tripod.legs.leg import Leg
from tripod.legs.wire import Json, object_at, objects_at, text_at

MOST_PAGES = 100
_PAGE_SECONDS = 15
_CLOSE_SECONDS = 10


class SessionReadError(Exception):
    """The message is the reason, in a user's words."""


class SessionReader:
    def __init__(self, leg: Leg, process: AgentProcess) -> None:
        self.handshake: Json = {}
        self.connection = AgentConnection(process, self, after_frame=lambda: None)
        self._leg = leg
        self._updates: list[Json] = []

    def notified(self, method: str, params: Json) -> None:
        if method == "session/update":
            self._updates.append(params)

    def asked(self, request_id: RequestId, method: str, params: Json) -> None:
        self.connection.send(Reply(request_id, None))

    async def answer_to(self, method: str, params: Json, seconds: int) -> Answer:
        try:
            return await self.connection.request_or_explain(method, params, seconds)
        except RequestFailed as failure:
            last_line = failure.output.rpartition("\n")[2]
            raise SessionReadError(f"{failure} {last_line}".strip()) from None

    async def ask(self, method: str, params: Json, seconds: int) -> Json:
        answer = await self.answer_to(method, params, seconds)
        if answer.error is not None:
            raise SessionReadError(answer.reason)
        return answer.result

    def pages(self, project: str | None) -> AsyncIterator[list[Json]]:
        return pages_of(lambda params: self.ask("session/list", params, _PAGE_SECONDS), project)

    async def replay(self, session_id: str, project: str) -> list[Json]:
        if not can(self.handshake, "load"):
            raise SessionReadError("It cannot load a session.")
        self._updates.clear()
        session = {"sessionId": session_id}
        await self.ask(self._leg.read_method, session | opening_params(self._leg, project), OPEN_SECONDS)
        mine = [params for params in self._updates if text_at(params, "sessionId") == session_id]
        if can(self.handshake, "close"):
            # Only to free what the session holds; the replay is whole whatever comes of it.
            with suppress(SessionReadError):
                await self.ask("session/close", session, _CLOSE_SECONDS)
        return [object_at(params, "update") for params in mine]


async def pages_of(ask: Callable[[Json], Awaitable[Json]], project: str | None) -> AsyncIterator[list[Json]]:
    """The agent's sessions in this project, or in all that it can tell of."""
    params: Json = {"cwd": project} if project else {}
    followed: list[object] = []
    for _ in range(MOST_PAGES):
        page = await ask(params)
        yield objects_at(page, "sessions")
        if (cursor := page.get("nextCursor")) in (None, "", *followed):
            return
        followed.append(cursor)
        params = params | {"cursor": cursor}


@asynccontextmanager
async def open_reader(
    services: AgentServices, leg: Leg, source: str | Conversation
) -> AsyncIterator[SessionReader | FileReader]:
    """In a project's folder, or for one conversation."""
    if (facts := leg.history) and facts.listing:
        project = source if isinstance(source, str) else str(source.project)
        yield FileReader(facts.listing, facts.listing.files(services.launcher.environment_for(project)))
        return
    async with running_reader(services, leg, source) as running:
        yield running


@asynccontextmanager
async def running_reader(
    services: AgentServices, leg: Leg, source: str | Conversation
) -> AsyncIterator[SessionReader]:
    try:
        programs = await services.programs_of(leg)
        process = await (
            services.launcher.start(leg, programs, Path(source))
            if isinstance(source, str)
            else source.start_reader(programs)
        )
    except LaunchError as error:
        raise SessionReadError(str(error)) from None
    running = SessionReader(leg, process)
    try:
        await running.connection.connect()
        running.handshake = await running.ask("initialize", greeting(leg), HANDSHAKE_SECONDS)
        yield running
    finally:
        closing = asyncio.create_task(running.connection.close())
        try:
            await asyncio.shield(closing)
        finally:
            # A shutdown can cancel this while the process is being ended.
            await closing


async def catch_up(services: AgentServices, conversation: Conversation) -> None:
    """Adds what was said in its session elsewhere. The page is told of a failure."""
    with suppress(SessionReadError), conversation.loading():
        async with open_reader(services, conversation.leg, conversation) as agent:
            await conversation.catch_up(agent.replay)
