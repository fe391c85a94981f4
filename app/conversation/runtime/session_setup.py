"""Takes a new process through the handshake to an open session."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tripod.app.agent.connection import AgentConnection, NoAnswer
from tripod.app.agent.handshake import (
    HANDSHAKE_SECONDS,
    OPEN_SECONDS,
    PROTOCOL_VERSION,
    can,
    greeting,
)
from tripod.app.agent.jsonrpc import AUTHENTICATION_REQUIRED, Answer
from tripod.app.agent.login import Login, how_to_log_in, needs_login
from tripod.app.conversation.core.state_machine import ConversationState
from tripod.app.conversation.model import notices
from tripod.app.conversation.model.entries import Notice
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.status import Carried
from tripod.app.conversation.runtime.session_copy import copy_session
from tripod.app.conversation.runtime.session_sync import SessionSync, last_change
from tripod.legs.leg import Launch
from tripod.legs.wire import Json, integer_at, object_at, text_at

_RESUMING = ("session/resume", "session/load")
_OPTION_SECONDS = 15
_LIST_SECONDS = 5


class AgentFailure(Exception):
    def __init__(self, notice: Notice) -> None:
        self.notice = notice


class SessionSetup:
    def __init__(
        self,
        machine: ConversationState,
        connection: AgentConnection,
        launch: Launch,
        attachments: Path,
        session_sync: SessionSync,
        auth_methods: dict[str, str] | None = None,
    ) -> None:
        self._auth_methods = {} if auth_methods is None else auth_methods
        self._session_sync = session_sync
        self._machine = machine
        self._leg = machine.leg
        self._status = machine.status
        self._connection = connection
        self._launch = launch
        self._login = Login()
        self._attachments = attachments
        self._place: Json = {}

    async def run(
        self, place: Callable[[Json], Json], first_options: Mapping[str, str] | None = None
    ) -> tuple[Json, Login]:
        """Gives the answer to `initialize`, and how to log in. Raises AgentFailure or ConnectionEnded."""
        handshake = await self._initialize()
        self._place = place(handshake)
        self._login = await asyncio.to_thread(how_to_log_in, self._leg, self._launch.programs, handshake)
        if can(handshake, "additionalDirectories") and not self._leg.is_remote:
            # So that the agent may read an attachment without asking.
            await asyncio.to_thread(self._attachments.mkdir, parents=True, exist_ok=True)
            self._place["additionalDirectories"] = [str(self._attachments)]
        wanted = self._status.chosen
        if not (self._status.session_id and await self._resume(handshake)):
            await self._open_new(handshake)
            wanted = {**(first_options or {}), **wanted}
        await self._restore_options(wanted)
        return handshake, self._login

    async def _initialize(self) -> Json:
        answer = await self._request("initialize", greeting(self._leg), HANDSHAKE_SECONDS)
        if answer.error is not None:
            raise AgentFailure(notices.refused(self._leg.name, "start", answer, self._login))
        if (spoken := integer_at(answer.result, "protocolVersion")) not in (PROTOCOL_VERSION, None):
            text = f"{self._leg.name} speaks ACP version {spoken}, and Tripod speaks {PROTOCOL_VERSION}."
            raise AgentFailure(Notice(text, "error"))
        return answer.result

    async def _resume(self, handshake: Json) -> bool:
        name, session_id = self._leg.name, self._status.session_id
        records = self._session_sync.records
        await records.repair()
        changed = await self._changed_elsewhere(handshake)
        replayed = None
        if can(handshake, "load") and (changed or not can(handshake, "resume")):
            replayed = self._machine.updates.loading()
        elif not can(handshake, "resume"):
            text = f"{name} cannot resume a session, so it may not remember the messages above."
            if self._status.remembers:
                self._machine.transcript.notify(Notice(text, "warning", offers_handover=True))
            return False
        answer = await self._open(
            "session/resume" if replayed is None else "session/load", {"sessionId": session_id}
        )
        if answer.error is None and await self._is_lost(replayed):
            text = f"{name} has lost this session, so the model has none of the messages above."
            raise AgentFailure(Notice(text, "error", offers_fresh_session=True))
        if answer.error is None:
            if replayed is not None and (self._leg.history or changed is not False):
                await self._session_sync.merge_on_waking(replayed, surely_changed=bool(changed))
            return True
        if not (self._status.remembers or answer.code == AUTHENTICATION_REQUIRED):
            self._machine.updates.left_session()
            return False
        notice = notices.refused(name, "resume its session", answer, self._login)
        raise AgentFailure(replace(notice, offers_fresh_session=not notice.needs_login))

    async def _is_lost(self, replayed: list[Json] | None) -> bool:
        """An agent may answer the load of a session that is gone by starting an empty one."""
        is_empty = replayed == [] and self._status.remembers and self._leg.history is not None
        return is_empty and not await self._session_sync.records.read()

    async def _changed_elsewhere(self, handshake: Json) -> bool | None:
        """Whether the session was continued outside Tripod; None if the agent does not say."""
        session = await self._session_sync.session()
        if session and session.stale:
            return True
        if session and (
            changed := await last_change(
                self._connection, handshake, self._place["cwd"], session.id, _LIST_SECONDS
            )
        ):
            return changed > session.synced
        return None

    async def _fork(self, handshake: Json, carried: Carried) -> bool:
        if not carried.fork_of:
            return False
        if not (self._leg.fork_after and can(handshake, "fork")):
            return bool(carried.fork_at) and await self._open_copy(handshake, carried)
        for place in dict.fromkeys(filter(None, (carried.fork_at, carried.fork_after))):
            meta = object_at(self._place, "_meta") | self._leg.fork_after(place)
            answer = await self._open("session/fork", {"sessionId": carried.fork_of, "_meta": meta})
            if answer.error is None:
                return True
        return False

    async def _open_copy(self, handshake: Json, carried: Carried) -> bool:
        source = replace(self._session_sync.records, session_id=carried.fork_of)
        if not (copy := await copy_session(source, carried.fork_at, self._launch, self._connection.process)):
            return False
        self._machine.note_synced(copy)
        # The transcript has all that a load would replay.
        self._machine.updates.loading()
        method = "session/resume" if can(handshake, "resume") else "session/load"
        if (await self._open(method, {"sessionId": copy})).error is not None:
            self._machine.updates.left_session()
            return False
        if self._leg.fork_page and carried.back_to:
            self._status.copied_until = carried.back_to - 1
        return True

    async def _open_new(self, handshake: Json) -> None:
        status, transcript, name = self._status, self._machine.transcript, self._leg.name
        status.session_id, status.remembers, status.usage = "", False, None
        if (carried := status.carried) and await self._fork(handshake, carried):
            status.session_id, status.remembers, status.carried = self._machine.updates.session_id, True, None
            # Within one conversation, a row has said so already.
            if not carried.back_to:
                self._explain_carrying(
                    f"{name} forked its own session, so it remembers what it did at that point."
                )
            return
        status.session_start = min(
            (message_entry.position - 1 for message_entry in self._machine.outbox),
            default=transcript.last_position,
        )
        answer = await self._open("session/new", {})
        if answer.error is not None or not self._machine.updates.session_id:
            raise AgentFailure(notices.refused(self._leg.name, "open a session", answer, self._login))
        if carried:
            why = "cannot go back to that message, so it " if carried.back_to else ""
            self._explain_carrying(
                f"{name} {why}has a fresh session. It is given a brief, and the transcript as a file."
            )

    def _explain_carrying(self, text: str) -> None:
        self._machine.transcript.notify(Notice(text))
        for message_entry in self._machine.outbox:
            self._machine.transcript.move_to_end(message_entry)

    async def _open(self, method: str, params: Json) -> Answer:
        def seen(answer: Answer) -> None:
            if answer.error is None:
                session_id = text_at(params if method in _RESUMING else answer.result, "sessionId")
                self._machine.opened(session_id, answer.result)

        answer = await self._request(method, self._place | params, OPEN_SECONDS, seen)
        if needs_login(answer) and await self._authenticate():
            return await self._request(method, self._place | params, OPEN_SECONDS, seen)
        return answer

    async def _authenticate(self) -> bool:
        """In the way that the user last chose. One that fails is forgotten, since it may open a browser."""
        if not (chosen := self._auth_methods.get(self._leg.id)):
            return False
        with suppress(NoAnswer):
            answer = await self._connection.request("authenticate", {"methodId": chosen}, HANDSHAKE_SECONDS)
            if answer.error is None:
                return True
        self._auth_methods.pop(self._leg.id, None)
        return False

    async def _restore_options(self, wanted: Mapping[str, str]) -> None:
        # The model goes first, since it decides which values the other options have.
        models = {option.id for option in self._status.options if option.category == "model"}
        for id in sorted(wanted, key=lambda id: id not in models):
            option = next((option for option in self._status.options if option.id == id), None)
            if option and option.current != wanted[id] and (reason := await self._set(id, wanted[id])):
                text = f"{option.name} could not be set back to {wanted[id]}."
                self._machine.transcript.notify(Notice(text, "warning", output=reason))

    async def _set(self, id: str, value: str) -> str:
        """The reason, if it fails."""
        try:
            await set_option(self._machine, self._connection, id, value)
        except Refusal as refusal:
            return str(refusal)
        return ""

    async def _request(
        self, method: str, params: Json, seconds: int, on_answer: Callable[[Answer], None] | None = None
    ) -> Answer:
        try:
            return await self._connection.request(method, params, seconds, on_answer)
        except NoAnswer as silence:
            text = f"{self._leg.name} {silence}."
            raise AgentFailure(Notice(text, "error", offers_fresh_session=method in _RESUMING)) from None


async def set_option(machine: ConversationState, connection: AgentConnection, id: str, value: str) -> None:
    request = machine.option_request(id, value)
    try:
        answer = await connection.request(request.method, request.params, _OPTION_SECONDS, request.on_answer)
    except NoAnswer as silence:
        raise Refusal(f"{machine.leg.name} {silence}.") from None
    if answer.error is not None:
        raise Refusal(answer.reason)
