"""Decides which hosts one conversation's sandboxes reach."""

import asyncio
from collections.abc import Sequence

from tripod.app.agent.actors import TRIPOD, Actor
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.entries import Choice, Notice, Question
from tripod.app.conversation.model.errors import Refusal
from tripod.app.hosts import is_loopback, matches, split_port
from tripod.app.safety.auditor import Auditor, Verdict
from tripod.app.safety.rules import Rules
from tripod.app.sandbox.refusals import Refusals
from tripod.legs.sandbox import with_port
from tripod.legs.tools import ToolCall

ANSWER_SECONDS = 20
_MOST_OPEN, _MOST_LISTED = 5, 20
_ONCE = Choice("once", "Allow once", "allow_once")
_ALWAYS = Choice("always", "Always allow in this project", "allow_always")
_REJECT = Choice("reject", "Reject", "reject_once")
_SANDBOX = Actor("sandbox")


class Network:
    def __init__(
        self,
        conversation: Conversation,
        rules: Rules,
        auditor: Auditor,
        refusals: Refusals,
        page: Sequence[str],
    ) -> None:
        """`page` has patterns for every way to Tripod's own page."""
        self._conversation = conversation
        self._rules = rules
        self._auditor = auditor
        self._refusals = refusals
        self._page = page
        self._asking: dict[str, asyncio.Task[None]] = {}
        # In this turn: why each host was refused, and what the audit has.
        self._refused: dict[str, str] = {}
        self._recorded: set[tuple[str, Verdict]] = set()

    async def decide(self, name: str, port: int, allowed: Sequence[str], declined: Sequence[str]) -> str:
        """Gives the reason for a refusal, or nothing."""
        host = (
            name if port in (80, 443) and not is_loopback(name) and ":" not in name else with_port(name, port)
        )

        def is_in(patterns: Sequence[str]) -> bool:
            return any(matches(pattern, name, port) for pattern in patterns)

        if any(split_port(one) in (("", port), (name, port)) for one in self._page):
            if self._record(host, "refused", _SANDBOX, "Tripod's own page"):
                self._refusals.tell(
                    Notice(f"The sandbox refused {host}, which is Tripod's own page.", "warning")
                )
            return _phrase(host, "it is Tripod's own page")
        if is_in(allowed):
            self._record(host, "allowed", _SANDBOX, "A provider, a registry or a host in config.toml")
        elif host in self._rules.of(self._conversation.home_project).hosts:
            self._record(host, "allowed", Actor("rule"), "Always allow in this project")
        elif host in self._conversation.status.sandbox.once_hosts:
            self._record(host, "allowed", Actor("rule"), "Allowed until the turn ends")
        elif is_in(declined):
            self._record(host, "refused", _SANDBOX, "The agent's own telemetry or updates")
            return _phrase(host, "it is not needed")
        else:
            return await self._ask_once(host)
        return ""

    async def allow(self, host: str, actor: Actor, *, always: bool) -> None:
        """A host that was refused earlier."""
        if host not in self._conversation.status.sandbox.refused_hosts:
            raise Refusal(
                f"{host} is not among the hosts that were refused. It may have been allowed already."
            )
        await self._grant(host, actor, always=always)
        self._record(host, "allowed", actor, (_ALWAYS if always else _ONCE).name)
        until = "in this project" if always else "until the next turn ends"
        self._conversation.notify(Notice(f"{actor.description} allowed {host} {until}."))
        self._refusals.tell_agent(f"The user has now allowed {host}.")

    async def revoke(self, host: str, actor: Actor) -> None:
        conversation = self._conversation
        await self._rules.set_host(conversation.home_project, host, allowed=False)
        conversation.update_sandbox(once_hosts=_without(host, conversation.status.sandbox.once_hosts))
        self._auditor.setting_changed("allowed host", host, "", actor)
        conversation.notify(Notice(f"{actor.description} revoked {host}."))

    def dismiss(self, host: str) -> None:
        unanswered = self._conversation.status.sandbox.unanswered_hosts
        self._conversation.update_sandbox(unanswered_hosts=_without(host, unanswered))

    def turn_ended(self) -> None:
        self._conversation.update_sandbox(once_hosts=())
        self._refused.clear()
        self._recorded.clear()

    async def _ask_once(self, host: str) -> str:
        """A download opens many connections, which share one question."""
        if host not in self._refused and host not in self._asking:
            self._asking[host] = self._conversation.spawn(self._ask(host))
        if asking := self._asking.get(host):
            await asyncio.wait([asking])
        is_allowed = host in (
            *self._conversation.status.sandbox.once_hosts,
            *self._rules.of(self._conversation.home_project).hosts,
        )
        return "" if is_allowed else _phrase(host, self._refused.get(host, "the user has not allowed it"))

    async def _ask(self, host: str) -> None:
        chosen, actor = None, TRIPOD
        try:
            if len(self._asking) <= _MOST_OPEN:
                question = Question(_call(host), (_ONCE, _ALWAYS, _REJECT), host=host)
                entry, _ = await asyncio.wait_for(self._conversation.ask(question), ANSWER_SECONDS)
                chosen, actor = entry.body.chosen, entry.body.answered_by
            if chosen in (_ONCE, _ALWAYS):
                self._record(host, "allowed", actor, chosen.name)
                await self._grant(host, actor, always=chosen == _ALWAYS)
                return
        except TimeoutError:
            pass
        finally:
            del self._asking[host]
        self._refuse(host, actor if chosen else None)

    def _refuse(self, host: str, by: Actor | None) -> None:
        self._refused[host] = why = "the user rejected it" if by else "the user has not answered"
        self._record(host, "refused", by or _SANDBOX, _REJECT.name if by else "It was not answered")
        listed = (*_without(host, self._conversation.status.sandbox.refused_hosts), host)
        self._conversation.update_sandbox(refused_hosts=listed[-_MOST_LISTED:])
        if by:
            self.dismiss(host)
        else:
            text = f"The sandbox refused {host}, since the question was not answered."
            self._conversation.notify(Notice(text))
            unanswered = (*_without(host, self._conversation.status.sandbox.unanswered_hosts), host)
            self._conversation.update_sandbox(unanswered_hosts=unanswered[-_MOST_OPEN:])
        self._refusals.tell_agent(f"The sandbox refused a connection to {host}: {why}.")

    async def _grant(self, host: str, actor: Actor, *, always: bool) -> None:
        conversation, status = self._conversation, self._conversation.status.sandbox
        self._refused.pop(host, None)
        self.dismiss(host)
        once = (*_without(host, status.once_hosts), host)
        conversation.update_sandbox(refused_hosts=_without(host, status.refused_hosts), once_hosts=once)
        if not always:
            return
        try:
            await self._rules.set_host(conversation.home_project, host, allowed=True)
        except Refusal as reason:
            conversation.notify(Notice("That was allowed only this once.", "warning", hint=str(reason)))
        else:
            conversation.update_sandbox(once_hosts=_without(host, conversation.status.sandbox.once_hosts))
            self._auditor.setting_changed("allowed host", "", host, actor)

    def _record(self, host: str, verdict: Verdict, actor: Actor, reason: str) -> bool:
        """Once in a turn. True if it is new."""
        if is_new := (host, verdict) not in self._recorded:
            self._recorded.add((host, verdict))
            self._auditor.record(_call(host), verdict, actor, reason)
        return is_new


def _call(host: str) -> ToolCall:
    return ToolCall(title=f"Connect to {host}", name="connect", kind="fetch", arguments=f'"{host}"')


def _phrase(host: str, why: str) -> str:
    """It becomes the status line of the proxy's answer."""
    return f"Tripod's sandbox refused {host}: {why}"


def _without(host: str, hosts: Sequence[str]) -> tuple[str, ...]:
    return tuple(one for one in hosts if one != host)
