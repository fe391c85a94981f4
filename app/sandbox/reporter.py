"""Acts on what one conversation's sandboxes report."""

import secrets
from contextlib import suppress
from pathlib import Path

from tripod.app.agent.actors import Actor
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import Observer
from tripod.app.conversation.model.entries import Message, Notice
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.events import Place
from tripod.app.sandbox.monitor import Findings
from tripod.app.sandbox.network import Network
from tripod.app.sandbox.policy import real
from tripod.app.sandbox.refusals import Refusals, is_routine
from tripod.app.sandbox.sandbox import Listener, Sandbox
from tripod.app.sandbox.services import SandboxServices
from tripod.legs.tools import ToolCall

_MOST_RESTARTS = 3
_CARRY_ON = "The sandbox had to restart, which ended what you were running. Carry on with the task."


class Reporter(Listener, Observer):
    def __init__(self, conversation: Conversation, services: SandboxServices) -> None:
        self._conversation = conversation
        self._services = services
        self._auditor = auditor = services.safety.auditor_of(conversation)
        self.refusals = Refusals(conversation, auditor)
        self.network = Network(
            conversation, services.safety.rules, auditor, self.refusals, services.page_hosts
        )
        self.agent: Sandbox | None = None
        self.running_tools: set[str] = set()
        self._restarts = 0
        # Since the agent's sandbox was last looked at: whether a turn ran, and whether a command did.
        self._had_turn = self._had_command = False

    async def decide_host(self, sandbox: Sandbox, name: str, port: int) -> str:
        return await self.network.decide(name, port, sandbox.hosts, sandbox.scope.needs.declined_hosts)

    def write_refused(self, sandbox: Sandbox, call: str, path: Path) -> None:
        if not is_routine(call, path) and (reason := sandbox.policy.why_read_only(path := real(path))):
            # An agent keeps files of its own up to date between its tools, and does without if it cannot.
            self.refusals.add("write", path, reason, shown=not sandbox.scope.leg or bool(self.running_tools))

    def is_working(self, sandbox: Sandbox) -> bool:
        """What a `!command` or `run_outside` writes is the user's."""
        if not sandbox.scope.leg:
            return not sandbox.links
        conversation = self._conversation
        had_turn, self._had_turn = self._had_turn, conversation.is_in_turn
        had_command, self._had_command = self._had_command, conversation.status.shell_running
        return (had_turn or self._had_turn) and not (had_command or self._had_command)

    def found(self, sandbox: Sandbox, findings: Findings) -> None:
        for path, kept in findings.taken_back:
            text = (
                f"{path} changed while the sandbox was at work. That reaches outside, so it was taken back."
            )
            hint = f"It is kept in {kept}. If it was yours, put it back between turns." if kept else ""
            self.refusals.add("write", path, "protected: it would run outside", shown=False)
            self.refusals.tell(Notice(text, "warning", hint=hint))
        for path in findings.accepted:
            text = f"{path} has changed, and Tripod did not see the sandbox write it, so it stays."
            hint = "It can run programs outside the sandbox. Look at it if the change was not yours."
            self._conversation.notify(Notice(text, "warning", hint=hint))
            self._auditor.setting_changed("protected file", "", str(path), Actor("unknown"))
        if findings.ending and sandbox is self.agent:
            self._end_agent(findings)

    def links_changed(self, sandbox: Sandbox) -> None:
        serving = self._services.serving
        serving[:] = [one for one in serving if one is not sandbox] + [sandbox] * bool(sandbox.links)
        folder = self._conversation.project
        # A branch's app is shown in each of its conversations.
        links = {
            port: link for one in serving if one.scope.project == folder for port, link in one.links.items()
        }
        for conversation in self._services.conversations.in_folder(folder):
            own = next(
                (one.links for one in serving if one.scope.attachments == conversation.attachments), {}
            )
            if conversation.project == folder:
                conversation.update_sandbox(links=links | own)

    def ended(self, sandbox: Sandbox) -> None:
        self.refusals.flush()
        if sandbox in self._services.serving:
            self.links_changed(sandbox)

    def _end_agent(self, findings: Findings) -> None:
        conversation = self._conversation
        was_working, had_tasks = conversation.is_in_turn, bool(conversation.status.background)
        self._restarts += was_working
        goes_on = was_working and findings.may_restart and self._restarts <= _MOST_RESTARTS
        if was_working or had_tasks or not findings.may_restart:
            hint = f"Tripod starts {conversation.leg.name} in a new one, and asks it to carry on." * goes_on
            text = f"The sandbox was ended. {findings.ending}"
            conversation.notify(
                Notice(text, "warning", hint=hint, offers_continue=was_working and not goes_on)
            )
        conversation.sleep()
        if goes_on:
            conversation.spawn(self._carry_on())

    async def _carry_on(self) -> None:
        with suppress(Refusal):
            await self._conversation.send(secrets.token_hex(8), Message(_CARRY_ON, by_tripod=True))

    def message_posted(self, message: Message) -> None:
        if not message.by_tripod:
            self._restarts = 0
        if untold := self.refusals.take_untold():
            self._conversation.add_context(untold)

    def command_began(self, message_id: str, command: str) -> None:
        self._had_command = True

    def command_ended(self, message_id: str, call: ToolCall) -> None:
        self._had_command = True
        if call.title and self._services.safety.is_sandboxed(self._conversation):
            self.refusals.note_output(call.output)

    def turn_began(self, number: int) -> None:
        self._had_turn = True
        self.refusals.turn_began()

    def turn_ended(self, outcome: str, end: Place) -> None:
        self.network.turn_ended()

    def agent_ended(self) -> None:
        self.agent = None
        self.running_tools.clear()
