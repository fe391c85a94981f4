"""Writes one conversation's requests to the audit trail, with their decisions and outcomes."""

import secrets
from dataclasses import dataclass
from typing import Literal

from tripod.app.agent.actors import TRIPOD, Actor
from tripod.app.conversation.hooks import LaunchHook, Observer
from tripod.app.conversation.model.events import Place, QuestionEntry
from tripod.app.conversation.view import ConversationView
from tripod.app.safety.audit_log import AuditLog
from tripod.legs.tools import RUNNING, ToolCall
from tripod.legs.wire import Json

Verdict = Literal["allowed", "refused", "withdrawn", "unasked"]
_AGENT = Actor("agent")


@dataclass
class _Request:
    id: str
    decided: bool = False
    ended: bool = False


class Auditor(LaunchHook, Observer):
    def __init__(self, conversation: ConversationView, log: AuditLog) -> None:
        self._conversation = conversation
        self._log = log
        self._requests: dict[str, _Request] = {}
        self._announced: set[str] = set()
        # The questions that the sandbox is answering.
        self._unasked: set[int] = set()
        # The requests of the !commands that are running, by message. They outlast turns.
        self._commands: dict[str, str] = {}
        # The mode as last recorded, and who has just answered a question about it.
        self._mode, self._mode_chooser = conversation.status.mode, _AGENT

    async def session_opened(self) -> None:
        self._mode = self._conversation.status.mode

    def _note_mode(self) -> None:
        """An agent also changes its mode by itself, or with the answer to a plan."""
        if self._mode and (mode := self._conversation.status.mode) != self._mode:
            self.setting_changed("mode", self._mode, mode, self._mode_chooser)

    def requested(self, tool_id: str, call: ToolCall) -> None:
        # Some models give every call the same id.
        if (known := self._requests.get(tool_id)) and not (known.ended and call.status in RUNNING):
            return
        self._requests[tool_id] = _Request(self._add_request(call))

    def _add_request(self, call: ToolCall) -> str:
        id, paths = secrets.token_hex(6), call.paths
        said = {"tool": call.name, "command": call.command, "paths": paths}
        self._log.add(
            "request",
            id,
            said | {"arguments": "" if call.command or paths else call.arguments},
            **self._place(),
            action=call.kind,
        )
        return id

    def record(self, call: ToolCall, verdict: Verdict, actor: Actor, reason: str) -> None:
        """A request that is no tool call of the agent's, and has no outcome."""
        self._log.add(
            "decision",
            self._add_request(call),
            {"reason": reason},
            verdict=verdict,
            by=actor.by,
            via=actor.via,
        )

    def command_sent(self, message_id: str, command: str, actor: Actor) -> None:
        """An agent's program can send one too, with the token, and no gate sees it."""
        call = ToolCall(kind="execute", name="!command", command=command)
        id = self._commands[message_id] = self._add_request(call)
        self._log.add("decision", id, reason="Run by Tripod", verdict="allowed", by=actor.by, via=actor.via)

    def command_ended(self, message_id: str, call: ToolCall) -> None:
        if id := self._commands.pop(message_id, ""):
            status = "unfinished" if call.status in RUNNING else call.status
            self._log.add("outcome", id, status=status, exit_code=call.exit_code)

    def setting_changed(self, name: str, old: str, new: str, actor: Actor) -> None:
        if name == "mode":
            self._mode, self._mode_chooser = new, _AGENT
        self._log.setting_changed(name, old, new, actor, **self._place())

    def _place(self) -> Json:
        summary, status = self._conversation.summary, self._conversation.status
        return {
            "conversation": summary.id,
            "project": summary.project,
            "main_project": status.home or summary.project,
            "agent": summary.leg,
            "approvals": status.approvals,
            "mode": status.mode,
        }

    def decided(self, tool_id: str, verdict: Verdict, actor: Actor, reason: str = "") -> None:
        if request := self._requests.get(tool_id):
            request.decided = True
            self._log.add(
                "decision", request.id, {"reason": reason}, verdict=verdict, by=actor.by, via=actor.via
            )

    def answered_by_sandbox(self, question: QuestionEntry) -> None:
        self._unasked.add(question.id)

    def answered(self, question: QuestionEntry) -> None:
        if question.id in self._unasked:
            self._unasked.remove(question.id)
            self.decided(_key(question), "allowed", Actor("sandbox"), "It runs inside")
        elif question.removed:
            self.decided(
                _key(question), "allowed", TRIPOD, "The agent asked about what the user had just allowed"
            )
        elif chosen := question.body.chosen:
            verdict: Verdict = "allowed" if chosen.kind.startswith("allow") else "refused"
            self.decided(_key(question), verdict, question.body.answered_by, chosen.name)
        else:
            self.decided(_key(question), "withdrawn", TRIPOD, "It was not answered")

    def question_opened(self, question: QuestionEntry) -> None:
        if not (question.body.form or question.body.by_tripod):
            self.requested(_key(question), question.body.call)

    def question_closed(self, question: QuestionEntry, reply: Json) -> None:
        if not (question.body.form or question.body.by_tripod):
            self.answered(question)
        if question.body.call.kind == "switch_mode" and question.body.chosen:
            self._mode_chooser = question.body.answered_by

    def tool_changed(self, id: str, call: ToolCall) -> None:
        self._note_mode()
        self._announced.add(id)
        # Until then its arguments may still be arriving.
        if call.may_act and (call.status != "pending" or (call.command and call.arguments)):
            self.requested(id, call)
        if (request := self._requests.get(id)) and call.status not in RUNNING:
            self._end(id, request, call.status, call.exit_code)

    def turn_ended(self, outcome: str, end: Place) -> None:
        self._note_mode()
        self._mode_chooser = _AGENT
        self._end_all()

    def _end_all(self) -> None:
        for id, request in self._requests.items():
            self._end(id, request, "unfinished" if id in self._announced else "unreported")
        self._requests.clear()
        self._announced.clear()

    def agent_ended(self) -> None:
        self._end_all()

    def _end(self, tool_id: str, request: _Request, status: str, exit_code: int | None = None) -> None:
        if not request.decided:
            # A call that the agent's own rules refuse looks the same as one that fails.
            verdict: Verdict = "allowed" if status == "completed" else "unasked"
            self.decided(tool_id, verdict, _AGENT, "Its own rules")
        if not request.ended:
            request.ended = True
            self._log.add("outcome", request.id, status=status, exit_code=exit_code)


def _key(question: QuestionEntry) -> str:
    return question.source_id or f"question-{question.id}"
