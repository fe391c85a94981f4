"""Gives each conversation its sandbox, and one to a worktree that is being made."""

import secrets
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path

from tripod.app.agent.launch import LaunchError
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import Hook
from tripod.app.conversation.model.errors import Refusal
from tripod.app.hosts import matches
from tripod.app.safety.audit_log import AuditLog
from tripod.app.sandbox.briefing import Briefer
from tripod.app.sandbox.conversation_sandbox import ConversationSandbox
from tripod.app.sandbox.refusals import is_routine
from tripod.app.sandbox.sandbox import Listener, Sandbox
from tripod.app.sandbox.services import SandboxServices
from tripod.app.sandbox.starter import Owner, Starter
from tripod.legs.sandbox import with_port
from tripod.legs.wire import Json


class Sandboxes:
    def __init__(self, services: SandboxServices) -> None:
        self._services = services
        self.of = cache(lambda conversation: ConversationSandbox(conversation, services))

    def hooks_of(self, conversation: Conversation) -> tuple[Hook, ...]:
        sandbox = self.of(conversation)
        self._services.safety.approver_of(conversation).sandbox = sandbox
        return Briefer(conversation, self._services), sandbox.reporter, sandbox

    def first_among(self, conversations: Iterable[Conversation]) -> Starter | None:
        """That of the first one which is Sandboxed."""
        sandboxed = filter(self._services.safety.is_sandboxed, conversations)
        return next((self.of(one).starter for one in sandboxed), None)

    @asynccontextmanager
    async def for_new_worktree(
        self, folder: Path, project: str, environment: Mapping[str, str]
    ) -> AsyncIterator[Starter]:
        listener = _Unattended(
            self._services.safety.audit,
            self._services.page_port,
            {"project": str(folder), "main_project": project, "conversation": "", "agent": ""},
        )
        starter = Starter(
            self._services, Owner(secrets.token_hex(6), folder, project, lambda: environment), listener
        )
        try:
            await starter.runtime()
            yield starter
        except LaunchError as error:
            raise Refusal(str(error)) from None
        finally:
            starter.close()


class _Unattended(Listener):
    """With no conversation to ask in or to tell, there is only the audit."""

    def __init__(self, audit: AuditLog, page_port: int, place: Json) -> None:
        self._audit = audit
        self._page_port = page_port
        self._place = place

    async def decide_host(self, sandbox: Sandbox, name: str, port: int) -> str:
        is_allowed = port != self._page_port and any(matches(one, name, port) for one in sandbox.hosts)
        refusal = "" if is_allowed else await super().decide_host(sandbox, name, port)
        self._record({"tool": "connect", "arguments": f'"{with_port(name, port)}"'}, "fetch", refusal)
        return refusal

    def write_refused(self, sandbox: Sandbox, call: str, path: Path) -> None:
        if not is_routine(call, path) and (reason := sandbox.policy.why_read_only(path)):
            self._record({"tool": "write", "paths": [str(path)]}, "edit", reason)

    def _record(self, said: Json, action: str, refusal: str) -> None:
        id, verdict = secrets.token_hex(6), "refused" if refusal else "allowed"
        self._audit.add(
            "request",
            id,
            {"command": "", "paths": [], "arguments": ""} | said,
            **self._place,
            approvals="sandboxed",
            action=action,
        )
        self._audit.add("decision", id, {"reason": refusal}, verdict=verdict, by="sandbox", via="")
