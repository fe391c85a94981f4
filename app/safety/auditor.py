"""Writes one conversation's requests to the audit trail, with their decisions and outcomes."""

import secrets
from dataclasses import dataclass
from typing import Literal

from tripod.app.conversation.dialogue import Dialogue
from tripod.app.conversation.entries import Question
from tripod.app.conversation.transcript import Entry
from tripod.app.conversation.watching import Watcher
from tripod.app.safety.audit_log import AuditLog
from tripod.legs.tools import RUNNING, ToolCall

Verdict = Literal["allowed", "refused", "withdrawn", "unasked"]
Decider = Literal["user", "rule", "guard", "agent", "tripod"]


@dataclass
class _Request:
    id: str
    decided: bool = False
    ended: bool = False


class Auditor(Watcher):
    def __init__(self, dialogue: Dialogue, log: AuditLog) -> None:
        self._dialogue = dialogue
        self._log = log
        self._requests: dict[str, _Request] = {}

    def requested(self, tool_id: str, call: ToolCall) -> None:
        if tool_id in self._requests:
            return
        request = self._requests[tool_id] = _Request(secrets.token_hex(6))
        paths = call.paths
        said = {"tool": call.name, "command": call.command, "paths": paths}
        summary = self._dialogue.summary
        self._log.add(
            "request",
            request.id,
            said | {"arguments": "" if call.command or paths else call.arguments},
            conversation=summary.id,
            project=summary.project,
            agent=summary.leg,
            approvals=self._dialogue.status.approvals,
            action=call.kind,
        )

    def decided(self, tool_id: str, verdict: Verdict, by: Decider, reason: str = "") -> None:
        if request := self._requests.get(tool_id):
            request.decided = True
            self._log.add("decision", request.id, {"reason": reason}, verdict=verdict, by=by)

    def answered(self, question: Entry[Question]) -> None:
        if question.removed:
            self.decided(
                _key(question), "allowed", "tripod", "The agent asked about what the user had just allowed"
            )
        elif chosen := question.body.chosen:
            verdict: Verdict = "allowed" if chosen.kind.startswith("allow") else "refused"
            self.decided(_key(question), verdict, "user", chosen.name)
        else:
            self.decided(_key(question), "withdrawn", "tripod", "It was not answered")

    def question_opened(self, question: Entry[Question]) -> None:
        if not (question.body.form or question.body.by_tripod):
            self.requested(_key(question), question.body.call)

    def question_closed(self, question: Entry[Question]) -> None:
        if not (question.body.form or question.body.by_tripod):
            self.answered(question)

    def tool_changed(self, id: str, call: ToolCall) -> None:
        # Until then its arguments may still be arriving.
        if call.may_act and (call.status != "pending" or (call.command and call.arguments)):
            self.requested(id, call)
        if (request := self._requests.get(id)) and call.status not in RUNNING:
            self._end(id, request, call.status, call.exit_code)

    def turn_ended(self, outcome: str) -> None:
        tools = self._dialogue.activity.tools
        for id, request in self._requests.items():
            self._end(id, request, "unfinished" if tools.knows(id) else "unreported")
        self._requests.clear()

    def agent_ended(self) -> None:
        self.turn_ended("interrupted")

    def _end(self, tool_id: str, request: _Request, status: str, exit_code: int | None = None) -> None:
        if not request.decided:
            # A call that the agent's own rules refuse looks the same as one that fails.
            self.decided(tool_id, "allowed" if status == "completed" else "unasked", "agent", "Its own rules")
        if not request.ended:
            request.ended = True
            self._log.add("outcome", request.id, status=status, exit_code=exit_code)


def _key(question: Entry[Question]) -> str:
    return question.source_id or f"question-{question.id}"
