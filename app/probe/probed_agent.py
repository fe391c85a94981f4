"""One process of the agent under probe. Every frame that crosses is kept."""

import asyncio
import time
from collections.abc import Callable

from tripod.app.agent.connection import AgentConnection, RequestFailed
from tripod.app.agent.handshake import OPEN_SECONDS
from tripod.app.agent.jsonrpc import Answer, Notification, Reply, RequestId
from tripod.app.agent.process import AgentProcess
from tripod.legs.wire import Json, objects_at, text_at

TURN_SECONDS = 120
_LOOK_SECONDS = 0.02


class ProbeError(Exception):
    """The message says why the probe cannot go on."""


class ProbedAgent:
    def __init__(self, process: AgentProcess, recording: list[Json]) -> None:
        self.connection = AgentConnection(process, self, after_frame=lambda: None, record=self._record)
        self.session: Json = {}
        self._recording = recording

    def notified(self, method: str, params: Json) -> None:
        """The recording has it."""

    def asked(self, request_id: RequestId, method: str, params: Json) -> None:
        """A permission is always refused."""
        refusals = [one for one in objects_at(params, "options") if one.get("kind") == "reject_once"]
        outcome = (
            {"outcome": "selected", "optionId": refusals[0].get("optionId")}
            if refusals
            else {"outcome": "cancelled"}
        )
        self.connection.send(
            Reply(request_id, {"outcome": outcome} if method == "session/request_permission" else None)
        )

    @property
    def mark(self) -> int:
        return len(self._recording)

    def heard(self, since: int) -> list[Json]:
        return [line["frame"] for line in self._recording[since:] if line["from"] == "agent"]

    def updates(self, since: int) -> list[Json]:
        return [
            frame["params"]["update"]
            for frame in self.heard(since)
            if text_at(frame, "params", "update", "sessionUpdate")
        ]

    def chunks(self, since: int) -> list[str]:
        said = (update for update in self.updates(since) if update["sessionUpdate"] == "agent_message_chunk")
        return [text_at(update, "content", "text") for update in said]

    async def request(
        self,
        method: str,
        params: Json,
        seconds: float = OPEN_SECONDS,
        on_answer: Callable[[Answer], None] | None = None,
    ) -> Answer:
        try:
            return await self.connection.request_or_explain(method, params, seconds, on_answer)
        except RequestFailed as failure:
            raise ProbeError(f"{failure}\n{failure.output}".strip()) from None

    def prompt(self, text: str, on_answer: Callable[[Answer], None] | None = None) -> asyncio.Task[Answer]:
        params = self.session | {"prompt": [{"type": "text", "text": text}]}
        return asyncio.create_task(self.request("session/prompt", params, TURN_SECONDS, on_answer))

    def cancel(self) -> None:
        self.connection.send(Notification("session/cancel", self.session))

    async def until(self, condition: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not (condition() or self.connection.ended.is_set() or time.monotonic() > deadline):  # noqa: ASYNC110 (some conditions are files)
            await asyncio.sleep(_LOOK_SECONDS)
        return bool(condition())

    def _record(self, side: str, frame: Json) -> None:
        self._recording.append({"from": side, "frame": frame})
