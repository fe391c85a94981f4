"""Decides what an agent's gate asks about, by the conversation's setting."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

from tripod.app.agent.actors import TRIPOD, Actor
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import LaunchHook, Observer
from tripod.app.conversation.model.entries import Choice, Notice, Question, Severity
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.events import QuestionEntry
from tripod.app.conversation.model.status import ExtensionState
from tripod.app.safety.auditor import Auditor, Verdict
from tripod.app.safety.gate_server import GateServer
from tripod.app.safety.guarded_edits import GuardedEdits
from tripod.app.safety.rules import Rule, Rules
from tripod.app.settings.approvals import Approvals
from tripod.app.store.schema import StoreError
from tripod.app.workspace.edit_policy import Forbidden
from tripod.legs.gate import Action, Door, Intent
from tripod.legs.leg import Launch, Leg
from tripod.legs.tools import ToolCall
from tripod.legs.wire import Json

NAMES = {
    Approvals.AGENT: "Agent's own",
    Approvals.ASK: "Ask first",
    Approvals.GUARDED: "Guarded",
    Approvals.SANDBOXED: "Sandboxed",
}
_HELLO_SECONDS = 10
# A gate can ask a moment before the frame that announces its call is read.
_ANNOUNCEMENT_SECONDS = 0.3
_ONCE, _REJECT = Choice("once", "Allow once", "allow_once"), Choice("reject", "Reject", "reject_once")
_ALWAYS = {Action.EDIT: "edits", Action.COMMAND: "this command", Action.TOOL: "this tool"}


def lack_of_gate(leg: Leg) -> str:
    return "" if leg.gate else f"Tripod has no way to stop {leg.name} before a tool runs."


def lack_of_sandbox(leg: Leg) -> str:
    return f"{leg.name} works on another machine, where Tripod cannot confine it." if leg.is_remote else ""


def obstacle_to(setting: Approvals, leg: Leg) -> str:
    """Why that agent cannot have it, if so."""
    if setting is Approvals.SANDBOXED:
        return lack_of_sandbox(leg)
    return "" if setting is Approvals.AGENT else lack_of_gate(leg)


class SandboxAdvice(Protocol):
    async def objection(self, intent: Intent) -> str: ...

    async def explanation(self, call: ToolCall) -> str: ...

    async def has_no_rule(self, command: str) -> bool: ...


@dataclass(frozen=True)
class ApproverParts:
    rules: Rules
    gate_server: GateServer
    auditor: Auditor
    guard: GuardedEdits


class Approver(LaunchHook, Observer):
    def __init__(self, conversation: Conversation, tools: ApproverParts) -> None:
        self._conversation = conversation
        self._rules, self._gate_server = tools.rules, tools.gate_server
        self._auditor, self._guard = tools.auditor, tools.guard
        # Set by the conversation's sandbox.
        self.sandbox: SandboxAdvice | None = None
        # What holds until a turn that began outside the sandbox ends.
        self._before_sandbox = Approvals.ASK
        self._door: Door | None = None
        self._own_tools: set[str] = set()
        self._hello, self._announced = asyncio.Event(), asyncio.Event()
        # In this turn: the calls that came to the gate, those that the user allowed, and the notices given.
        self._gated: set[str] = set()
        self._allowed: set[str] = set()
        self._told: set[Notice] = set()
        # In this turn too: the commands and edits that no rule of the user's asks about.
        self._unruled: set[str] = set()

    @property
    def setting(self) -> Approvals:
        return self._rules.in_force(self._conversation.summary, self._conversation.status)

    @property
    def gate_setting(self) -> Approvals:
        """What the gate has to enforce. The sandbox needs none of it."""
        if self.setting is not Approvals.SANDBOXED:
            return self.setting
        sandbox = self._conversation.status.sandbox
        if not sandbox.confined and self._conversation.is_in_turn:
            return self._before_sandbox
        return Approvals.ASK if sandbox.also_asks else Approvals.AGENT

    @property
    def gate_setting_for_others(self) -> Approvals:
        """The loosest that another agent's gate may have when it works for this one."""
        leg = self._conversation.leg
        careful = leg.holding_modes if self.setting is Approvals.SANDBOXED else leg.careful_modes
        return Approvals.ASK if self._conversation.status.mode in careful else self.gate_setting

    def choose(self, setting: Approvals, actor: Actor = TRIPOD, *, also_asks: bool = False) -> None:
        conversation = self._conversation
        if obstacle := obstacle_to(setting, conversation.leg):
            raise Refusal(obstacle)
        old, is_sandboxed = self.setting, setting is Approvals.SANDBOXED
        conversation.set_approvals(setting)
        conversation.update_sandbox(also_asks=also_asks)
        if setting is not old:
            self._before_sandbox = old
            told = f"changed approvals from “{NAMES[old]}” to “{NAMES[setting]}”"
            self.record_change("approvals", old, setting, actor, told)
        lacks_gate = self.gate_setting is not Approvals.AGENT and (
            not self._door or conversation.status.ungated
        )
        if lacks_gate or is_sandboxed != conversation.status.sandbox.confined:
            if conversation.is_in_turn:
                self._tell(Notice(f"“{NAMES[setting]}” begins with the next turn."))
            conversation.renew_agent()

    async def set_default(self, default: Approvals | None, actor: Actor) -> None:
        project = self._conversation.home_project
        old = self._rules.of(project).default
        await self._rules.set_default(project, default)
        if default is not old:
            name = NAMES[self._rules.default_for(project)]
            told = f"changed this project's approvals for new chats to “{name}”"
            self.record_change("default approvals", old or "", default or "", actor, told)

    async def revoke(self, rule: Rule, actor: Actor) -> None:
        await self._rules.set_rule(self._conversation.home_project, rule, holds=False)
        self.record_change("always allow", str(rule), "", actor, f"revoked “Always allow” for {rule}")

    def record_change(self, name: str, old: str, new: str, actor: Actor, told: str) -> None:
        """`told` is the rest of the transcript's sentence, which begins with the actor."""
        self._auditor.setting_changed(name, old, new, actor)
        severity: Severity = "info" if actor.by in ("user", "tripod") else "warning"
        self._conversation.notify(Notice(f"{actor.description} {told}.", severity))

    async def before_launch(self, launch: Launch) -> Launch:
        gate = self._conversation.leg.gate
        self._conversation.set_approvals(self.setting)
        if gate and (gate.always_loaded or self.setting is not Approvals.AGENT):
            self._hello.clear()
            self._door = await self._gate_server.register(self._judge)
        self._own_tools = self._conversation.leg.names_for(launch.own_tools)
        return replace(launch, door=self._door)

    async def session_opened(self) -> None:
        leg, wanted = self._conversation.leg, self.setting is not Approvals.AGENT
        if self._door and wanted and self._conversation.status.extension is not ExtensionState.FAILED:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._hello.wait(), _HELLO_SECONDS)
        problem = lack_of_gate(leg)
        if self._door and not self._hello.is_set():
            problem = f"{leg.name} did not load Tripod's hook. Its own settings may switch hooks off."
        self._set_ungated(problem)

    def agent_ended(self) -> None:
        if self._door:
            self._gate_server.unregister(self._door)
        self._door = None
        self._gated.clear()

    def turn_began(self, number: int) -> None:
        self._allowed.clear()
        self._unruled.clear()
        self._told.clear()

    def tool_changed(self, id: str, call: ToolCall) -> None:
        self._announced.set()
        if (
            self._door
            and call.status == "completed"
            and call.kind in ("edit", "execute")
            and id not in self._gated
        ):
            self._set_ungated(f"{self._conversation.leg.name} ran a tool without passing Tripod's hook.")

    def question_opened(self, question: QuestionEntry) -> None:
        """The agent's own rules may ask about the very call that the user has just allowed."""
        body = question.body
        once = next((choice for choice in body.choices if choice.kind == "allow_once"), None)
        if once and not (body.form or body.by_tripod):
            if question.source_id in self._allowed:
                self._conversation.answer_unseen(question.id, once)
            elif self._sandbox_answers(body, question.source_id in self._unruled):
                self._auditor.answered_by_sandbox(question)
                self._conversation.answer_unseen(question.id, once)

    def _sandbox_answers(self, question: Question, is_unruled: bool) -> bool:
        """An agent with a gate has been told not to ask, so its questions are mostly the user's own rules."""
        leg, status = self._conversation.leg, self._conversation.status
        is_unruled |= leg.offers_always_unless_ruled and any(
            one.kind == "allow_always" for one in question.choices
        )
        return (
            self.setting is Approvals.SANDBOXED
            and status.sandbox.confined
            and (not leg.gate or (is_unruled and not status.ungated))
            and not (status.sandbox.also_asks or status.mode in leg.holding_modes)
            and question.call.kind != "switch_mode"
        )

    def _set_ungated(self, problem: str) -> None:
        is_news = problem != self._conversation.status.ungated
        self._conversation.set_ungated(problem)
        if problem and is_news and self.gate_setting is not Approvals.AGENT:
            name = self._conversation.leg.name
            text = f"{NAMES[self.gate_setting]} is not in force, so {name} follows only its own rules."
            self._tell(Notice(text, "warning", hint=problem))

    async def _judge(self, asked: Json) -> str:
        if asked.get("hello") or not (gate := self._conversation.leg.gate):
            self._hello.set()
            return ""
        intent = gate.read(asked)
        if asked.get("after"):
            return await self.sandbox.explanation(intent.call) if self.sandbox else ""
        self._gated.add(intent.id)
        if intent.action is Action.HARMLESS or intent.call.name in self._own_tools:
            return ""
        await self._until_announced(intent.id)
        self._auditor.requested(intent.id, intent.call)
        if (
            self.sandbox
            and intent.action is Action.EDIT
            and (objection := await self.sandbox.objection(intent))
        ):
            self._auditor.decided(intent.id, "refused", Actor("sandbox"), objection)
            return objection
        if (
            self.sandbox
            and intent.action in (Action.COMMAND, Action.EDIT)
            and await self.sandbox.has_no_rule(intent.call.command)
        ):
            self._unruled.add(intent.id)
        setting = self.gate_setting
        if setting is not Approvals.AGENT and await self._guard.writes_only_notes(intent):
            self._auditor.decided(intent.id, "allowed", TRIPOD, "The agent's own plan or memory")
        elif setting is Approvals.GUARDED and intent.action is Action.EDIT:
            return await self._guarded(intent)
        elif setting is Approvals.ASK and (refusal := await self._ask(intent)):
            return refusal
        await self._guard.cover(intent)
        return ""

    async def _until_announced(self, id: str) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_ANNOUNCEMENT_SECONDS):
                while not self._conversation.tool_call(id):
                    self._announced.clear()
                    await self._announced.wait()

    async def _guarded(self, intent: Intent) -> str:
        ruling = await self._guard.rule_on(intent)
        verdict: Verdict = "allowed" if ruling.allowed else "refused"
        self._auditor.decided(intent.id, verdict, Actor("guard"), ruling.reason)
        for text in ruling.notices:
            self._tell(Notice(text))
        if ruling.allowed:
            return ""
        self._tell(Notice(f"Guarded refused an edit: {ruling.reason}.", "warning"))
        return f"The user's Guarded setting refused this edit: {ruling.reason}."

    async def _ask(self, intent: Intent) -> str:
        if (rule := await self._rule_for(intent)) in self._rules.of(self._conversation.home_project).always:
            self._auditor.decided(
                intent.id, "allowed", Actor("rule"), f"Always allow {_ALWAYS[intent.action]}"
            )
            return ""
        always = Choice("always", f"Always allow {_ALWAYS[intent.action]} in this project", "allow_always")
        call = replace(intent.call, parent=(self._conversation.tool_call(intent.id) or ToolCall()).parent)
        question = Question(
            call, (_ONCE, always, _REJECT) if rule else (_ONCE, _REJECT), folder=rule.folder if rule else ""
        )
        try:
            entry, _ = await self._conversation.ask(question, intent.id)
        except asyncio.CancelledError:
            self._auditor.decided(intent.id, "withdrawn", TRIPOD, "The agent gave the call up")
            raise
        self._auditor.answered(entry)
        if rule and entry.body.chosen == always:
            try:
                await self._rules.set_rule(self._conversation.home_project, rule, holds=True)
                self._auditor.setting_changed("always allow", "", str(rule), entry.body.answered_by)
            except Refusal as refusal:
                self._tell(Notice("That was allowed only this once.", "warning", hint=str(refusal)))
        if entry.body.reason:
            return f"The user refused this tool call, and said: {entry.body.reason}"
        if entry.body.chosen not in (_ONCE, always):
            # A cancel leaves with this commit. An agent that is refused first asks its model again.
            with suppress(StoreError):
                await self._conversation.save()
            return "The user refused this tool call." if entry.body.chosen else "The turn was stopped."
        self._allowed.add(intent.id)
        return ""

    async def _rule_for(self, intent: Intent) -> Rule | None:
        """The rule that would allow it. There is none for an edit that Guarded would refuse."""
        if intent.action is Action.COMMAND:
            return Rule(
                intent.action,
                intent.call.command,
                "" if intent.folder == self._conversation.summary.project else intent.folder,
            )
        if intent.action is Action.TOOL:
            return Rule(intent.action, intent.call.name)
        try:
            await self._guard.files_of(intent)
        except Forbidden:
            return None
        return Rule(intent.action)

    def _tell(self, notice: Notice) -> None:
        if notice not in self._told:
            self._told.add(notice)
            self._conversation.notify(notice)
