"""Takes a new process through the handshake to an open session."""

import asyncio
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from tripod.app.agent.calls import AUTHENTICATION_REQUIRED, Answer
from tripod.app.agent.link import Link
from tripod.app.conversation import notices
from tripod.app.conversation.dialogue import Dialogue
from tripod.app.conversation.entries import Notice
from tripod.app.conversation.refusal import Refusal
from tripod.legs.leg import Programs
from tripod.legs.wire import Json, integer_at, text_at, value_at

_PROTOCOL_VERSION = 1
_HANDSHAKE_SECONDS = 30
# Opening waits for the agent's MCP servers, and one that is mute takes over 30 seconds to give up on.
_OPEN_SECONDS = 60
_OPTION_SECONDS = 15
_VERSION = version("tripod")


class Failure(Exception):
    def __init__(self, notice: Notice) -> None:
        self.notice = notice


class Opening:
    def __init__(self, dialogue: Dialogue, link: Link, programs: Programs, attachments: Path) -> None:
        self._dialogue = dialogue
        self._leg = dialogue.leg
        self._status = dialogue.status
        self._link = link
        self._programs = programs
        self._login = notices.Login()
        self._attachments = attachments
        self._place: Json = {"cwd": dialogue.summary.project, "mcpServers": []}

    async def run(self) -> tuple[Json, notices.Login]:
        """Gives the answer to `initialize`, and how to log in. Raises Failure or LinkEnded."""
        handshake = await self._initialize()
        self._login = await asyncio.to_thread(notices.how_to_log_in, self._leg, self._programs, handshake)
        if (
            value_at(handshake, "agentCapabilities", "sessionCapabilities", "additionalDirectories")
            is not None
        ):
            # So that the agent may read an attachment without asking.
            await asyncio.to_thread(self._attachments.mkdir, parents=True, exist_ok=True)
            self._place["additionalDirectories"] = [str(self._attachments)]
        if not (self._status.session_id and await self._resume(handshake)):
            await self._open_new()
        await self._restore_options()
        return handshake, self._login

    async def _initialize(self) -> Json:
        capabilities = {
            "session": {"notices": {}},
            "elicitation": {"form": {}},
            "_meta": self._leg.client_meta,
        }
        params = {
            "protocolVersion": _PROTOCOL_VERSION,
            "clientCapabilities": capabilities,
            "clientInfo": {"name": "tripod", "title": "Tripod", "version": _VERSION},
        }
        answer = await self._ask("initialize", params, _HANDSHAKE_SECONDS)
        if answer.error is not None:
            raise Failure(notices.refused(self._leg.name, "start", answer, self._login))
        if (spoken := integer_at(answer.result, "protocolVersion")) not in (_PROTOCOL_VERSION, None):
            text = f"{self._leg.name} speaks ACP version {spoken}, and Tripod speaks {_PROTOCOL_VERSION}."
            raise Failure(Notice(text, "error"))
        return answer.result

    async def _resume(self, handshake: Json) -> bool:
        name, session_id = self._leg.name, self._status.session_id
        if value_at(handshake, "agentCapabilities", "sessionCapabilities", "resume") is not None:
            method = "session/resume"
        elif value_at(handshake, "agentCapabilities", "loadSession"):
            method = "session/load"
            self._dialogue.updates.loading()
        else:
            text = f"{name} cannot resume a session, so it does not remember the messages above."
            if self._status.remembers:
                self._dialogue.transcript.notify(Notice(text, "warning"))
            return False
        answer = await self._open(method, {"sessionId": session_id})
        if answer.error is None:
            return True
        needs_login = answer.code == AUTHENTICATION_REQUIRED
        if not (self._status.remembers or needs_login):
            self._dialogue.updates.left_session()
            return False
        notice = notices.refused(name, "resume its session", answer, self._login)
        raise Failure(replace(notice, offers_fresh_session=not notice.command))

    async def _open_new(self) -> None:
        self._status.session_id, self._status.remembers, self._status.usage = "", False, None
        answer = await self._open("session/new", {})
        if answer.error is not None or not self._dialogue.updates.session_id:
            raise Failure(notices.refused(self._leg.name, "open a session", answer, self._login))

    async def _open(self, method: str, params: Json) -> Answer:
        def seen(answer: Answer) -> None:
            if answer.error is None:
                session_id = text_at(params, "sessionId") or text_at(answer.result, "sessionId")
                self._dialogue.opened(session_id, answer.result)

        meta = {"_meta": self._leg.session_meta} if self._leg.session_meta else {}
        try:
            return await self._link.request(method, params | self._place | meta, _OPEN_SECONDS, seen)
        except TimeoutError:
            notice = self._silence(method, _OPEN_SECONDS)
            raise Failure(replace(notice, offers_fresh_session="sessionId" in params)) from None

    async def _restore_options(self) -> None:
        wanted = self._status.chosen
        # The model goes first, since it decides which values the other options have.
        models = {option.id for option in self._status.options if option.category == "model"}
        for id in sorted(wanted, key=lambda id: id not in models):
            option = next((option for option in self._status.options if option.id == id), None)
            if option and option.current != wanted[id] and (reason := await self._set(id, wanted[id])):
                text = f"{option.name} could not be set back to {wanted[id]}."
                self._dialogue.transcript.notify(Notice(text, "warning", output=reason))

    async def _set(self, id: str, value: str) -> str:
        """The reason, if it fails."""
        try:
            await set_option(self._dialogue, self._link, id, value)
        except Refusal as refusal:
            return str(refusal)
        return ""

    async def _ask(self, method: str, params: Json, seconds: int) -> Answer:
        try:
            return await self._link.request(method, params, seconds)
        except TimeoutError:
            raise Failure(self._silence(method, seconds)) from None

    def _silence(self, method: str, seconds: int) -> Notice:
        return Notice(f"{self._leg.name} did not answer {method} within {seconds} seconds.", "error")


async def set_option(dialogue: Dialogue, link: Link, id: str, value: str) -> None:
    request = dialogue.option_request(id, value)
    try:
        answer = await link.request(request.method, request.params, _OPTION_SECONDS, request.on_answer)
    except TimeoutError:
        raise Refusal(f"{dialogue.leg.name} did not answer within {_OPTION_SECONDS} seconds.") from None
    if answer.error is not None:
        raise Refusal(answer.reason)
