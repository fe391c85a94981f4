"""The ACP connection to one process. Everything it receives is passed on in wire order."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from tripod.app.agent.framing import LineTransport
from tripod.app.agent.jsonrpc import Answer, Notification, Outgoing, Reply, Request, RequestId
from tripod.app.agent.process import AgentProcess
from tripod.app.agent.progress import wait_while_working
from tripod.app.imports import import_in_thread
from tripod.legs.wire import Json, object_at

if TYPE_CHECKING:
    from acp.connection import Connection, StreamEvent

_STARTING = ("initialize", "session/new", "session/load", "session/resume", "session/fork", "session/list")
_log = logging.getLogger(__name__)


class Listener(Protocol):
    def notified(self, method: str, params: Json) -> None: ...

    def asked(self, request_id: RequestId, method: str, params: Json) -> None: ...


class ConnectionEnded(Exception):
    """The process ended before it answered."""


class NoAnswer(TimeoutError):
    """The message completes a sentence about the agent."""


class RequestFailed(Exception):
    def __init__(self, reason: str, output: str = "") -> None:
        super().__init__(reason)
        self.output = output


@dataclass
class _Asking:
    method: str
    params: object
    reply: asyncio.Future[Json | None]
    handled: bool = False


class AgentConnection:
    _connection: "Connection"

    def __init__(
        self,
        process: AgentProcess,
        listener: Listener,
        after_frame: Callable[[], None],
        record: Callable[[str, Json], None] = lambda side, frame: None,
    ) -> None:
        self._record = record
        self.process = process
        self._listener = listener
        self._after_frame = after_frame
        self._transport = LineTransport(process, self._handle)
        self.ended = self._transport.ended
        self._unsent: deque[Request] = deque()
        self._unanswered: dict[RequestId, Request] = {}
        self._asking: dict[RequestId, _Asking] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._detached = False

    async def connect(self) -> None:
        # The import takes most of a second, which passes while the agent starts.
        await import_in_thread("acp")
        from acp.connection import Connection

        self._connection = Connection(self._await_reply, self._transport, observers=[self._observe])

    def send(self, outgoing: Outgoing) -> None:
        # Tasks start in the order that they were made, and write before they first yield.
        task = asyncio.create_task(self._send(outgoing))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def request(
        self, method: str, params: Json, seconds: float, on_answer: Callable[[Answer], None] | None = None
    ) -> Answer:
        """Raises NoAnswer or ConnectionEnded. While an agent starts, only the time that it is idle counts."""
        answered: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()

        def settle(answer: Answer) -> None:
            if not answered.done():
                answered.set_result(answer)
                if on_answer:
                    on_answer(answer)

        self.send(Request(method, params, settle))
        ending = asyncio.create_task(self.ended.wait())
        try:
            if method in _STARTING:
                await wait_while_working(self.process.pid, (answered, ending), seconds)
            else:
                await asyncio.wait((answered, ending), timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            if answered.done():
                return answered.result()
            raise (
                ConnectionEnded
                if ending.done()
                else NoAnswer(f"did not answer {method} within {seconds} seconds")
            )
        finally:
            ending.cancel()
            answered.cancel()

    async def request_or_explain(
        self, method: str, params: Json, seconds: float, on_answer: Callable[[Answer], None] | None = None
    ) -> Answer:
        """For a short-lived process. Raises RequestFailed in place of the other two."""
        try:
            return await self.request(method, params, seconds, on_answer)
        except NoAnswer as silence:
            raise RequestFailed(f"It {silence}.") from None
        except ConnectionEnded:
            await self.process.wait_for_exit()
            raise RequestFailed(f"It {self.process.ending()}.", self.process.last_output()) from None

    def detach(self) -> None:
        """Pass nothing more on."""
        self._detached = True

    async def close(self) -> None:
        await self.process.close()
        if hasattr(self, "_connection"):
            await self._connection.close()

    async def _send(self, outgoing: Outgoing) -> None:
        from acp import RequestError

        # The observer has passed on any error that was answered, and `ended` tells of the rest.
        with suppress(RequestError, ConnectionError):
            match outgoing:
                case Request():
                    self._unsent.append(outgoing)
                    await self._connection.send_request(outgoing.method, outgoing.params)
                case Notification():
                    await self._connection.send_notification(outgoing.method, outgoing.params)
                case Reply():
                    self._reply(outgoing)

    def _reply(self, reply: Reply) -> None:
        asking = self._asking.get(reply.request_id)
        if asking and not asking.reply.done():
            asking.reply.set_result(reply.result)

    def _observe(self, event: "StreamEvent") -> None:
        method, id = event.message.get("method"), event.message.get("id")
        if event.direction != "outgoing":
            self._handle(event.message)
            return
        self._record("client", event.message)
        if method and id is not None:
            self._unanswered[id] = self._unsent.popleft()
        elif id is not None:
            self._asking.pop(id, None)

    def _handle(self, frame: Json) -> None:
        if self._detached:
            return
        self._record("agent", frame)
        method, id, params = frame.get("method"), frame.get("id"), object_at(frame, "params")
        try:
            if method is None:
                if id is not None and (request := self._unanswered.pop(id, None)):
                    request.on_answer(Answer(object_at(frame, "result"), frame.get("error")))
            elif id is None:
                self._listener.notified(method, params)
            else:
                self._asking[id] = _Asking(method, frame.get("params"), asyncio.Future())
                self._listener.asked(id, method, params)
        except Exception:
            _log.exception("Cannot take a frame from the agent")
        self._after_frame()

    async def _await_reply(self, method: str, params: object, is_notification: bool) -> Json | None:
        """Only carries the reply. The SDK does not say which id it is handling, so find it by content."""
        from acp import RequestError

        if is_notification:
            return None
        for asking in self._asking.values():
            if not asking.handled and (asking.method, asking.params) == (method, params):
                asking.handled = True
                if (result := await asking.reply) is not None:
                    return result
                break
        raise RequestError.method_not_found(method)
