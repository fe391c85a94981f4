"""A short-lived agent process that is only asked how to log in, and to do so."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from tripod.app.agent.connection import AgentConnection
from tripod.app.agent.handshake import HANDSHAKE_SECONDS, greeting
from tripod.app.agent.jsonrpc import Reply, RequestId
from tripod.app.agent.launch import Launcher
from tripod.app.agent.login import AuthMethod, auth_methods
from tripod.app.agent.process import AgentProcess
from tripod.app.conversation.model.errors import Refusal
from tripod.legs.leg import Launch, Leg
from tripod.legs.wire import Json, text_at

_ADDRESS = re.compile(r"https?://[^\s\x00-\x1f\"'<>]*[^\s\x00-\x1f\"'<>.,)]")


class LoginConnection:
    def __init__(self, leg: Leg, process: AgentProcess) -> None:
        self._leg = leg
        self._asked = ""
        self.connection = AgentConnection(process, self, after_frame=lambda: None)

    @property
    def said(self) -> str:
        """What the agent has told the user. ACP has no place for that, so most print it."""
        return self._asked or self.connection.process.last_output()

    @property
    def addresses(self) -> list[str]:
        return list(dict.fromkeys(_ADDRESS.findall(self.said)))

    def notified(self, method: str, params: Json) -> None:
        pass

    def asked(self, request_id: RequestId, method: str, params: Json) -> None:
        reply = {"action": "decline"} if method == "elicitation/create" else None
        if reply and params.get("mode") == "url":
            self._asked = f"{text_at(params, 'message')}\n{text_at(params, 'url')}".strip()
            reply = {"action": "accept"}
        self.connection.send(Reply(request_id, reply))

    async def methods(self) -> list[AuthMethod]:
        params = greeting(self._leg)
        # A form could carry a key through Tripod.
        params["clientCapabilities"]["elicitation"] = {"url": {}}
        return auth_methods(self._leg, await self._ask("initialize", params, HANDSHAKE_SECONDS))

    async def authenticate(self, method: AuthMethod, seconds: float) -> None:
        await self._ask("authenticate", {"methodId": method.id}, seconds)

    async def _ask(self, method: str, params: Json, seconds: float) -> Json:
        answer = await self.connection.request_or_explain(method, params, seconds)
        if answer.error is not None:
            raise Refusal(f"{self._leg.name} did not log in: {answer.reason}")
        return answer.result


@asynccontextmanager
async def login_connection(launcher: Launcher, leg: Leg, launch: Launch) -> AsyncIterator[LoginConnection]:
    agent = LoginConnection(leg, await launcher.carry_out(leg, launch, Path("/")))
    try:
        await agent.connection.connect()
        yield agent
    finally:
        await agent.connection.close()
