"""Confines one conversation's agent, and tells its gate and its page what that allows."""

import asyncio

from tripod.app.agent.actors import Actor
from tripod.app.agent.confinement import Confinement
from tripod.app.agent.launch import LaunchError
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import ContextProvider, LaunchHook, Observer
from tripod.app.conversation.model.entries import Notice
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.events import Place
from tripod.app.safety.approver import lack_of_sandbox
from tripod.app.sandbox.overview import Overview, rows_of
from tripod.app.sandbox.policy import real
from tripod.app.sandbox.refusals import hidden_among, notice_of
from tripod.app.sandbox.reporter import Reporter
from tripod.app.sandbox.sandbox import Sandbox
from tripod.app.sandbox.services import SandboxServices
from tripod.app.sandbox.starter import Owner, Starter
from tripod.app.trust.reading import FolderReader
from tripod.app.workspace.git import ask_git
from tripod.legs.gate import Intent
from tripod.legs.leg import Launch
from tripod.legs.sandbox import Needs
from tripod.legs.tools import RUNNING, ToolCall

_UNSIGNED = "Commits made in the sandbox are not signed, since your keys are hidden. Those from Commit are."


class ConversationSandbox(ContextProvider, LaunchHook, Observer):
    def __init__(self, conversation: Conversation, services: SandboxServices) -> None:
        self._conversation = conversation
        self._services = services
        self.reporter = Reporter(conversation, services)
        self._refusals = self.reporter.refusals
        owner = Owner(
            conversation.id,
            conversation.project,
            conversation.home_project,
            lambda: conversation.environment,
            conversation.attachments,
            lambda: conversation.notify(Notice("Installing the sandbox. This happens once.")),
        )
        self.starter = Starter(services, owner, self.reporter)
        self._needs = Needs()
        self._withheld: tuple[str, ...] = ()

    async def overview(self) -> Overview:
        choices = self._services.safety.rules.of(self._conversation.home_project)
        grants = {one: one in choices.revoked for one in self._services.installation.settings.grants()}
        if not (agent := self._live_agent()):
            return Overview(choices.hosts, grants)
        return Overview(choices.hosts, grants, await asyncio.to_thread(rows_of, agent, self._withheld))

    async def set_revoked(self, entry: str, actor: Actor, *, revoked: bool) -> None:
        """An entry of [sandbox] in config.toml, for this project."""
        conversation, safety = self._conversation, self._services.safety
        if entry not in self._services.installation.settings.grants():
            raise Refusal("config.toml has no such entry under [sandbox].")
        await safety.rules.set_revoked(conversation.home_project, entry, revoked=revoked)
        told = f"{'revoked' if revoked else 'restored'} “{entry}” in this project, which restarts the sandbox"
        old, new = (entry, "") if revoked else ("", entry)
        safety.approver_of(conversation).record_change("sandbox", old, new, actor, told)
        for other in self._services.conversations.of_project(conversation.home_project):
            if other.status.sandbox.confined:
                other.renew_agent()

    async def before_launch(self, launch: Launch) -> Launch:
        conversation = self._conversation
        conversation.update_sandbox(confined=self._services.safety.is_sandboxed(conversation))
        if not conversation.status.sandbox.confined:
            return launch
        if lack := lack_of_sandbox(conversation.leg):
            raise LaunchError(f"{lack} Choose other approvals.")
        launch, self._needs = await self.starter.prepare_agent(conversation.leg, launch)
        self._withheld = tuple(launch.withheld)
        return launch

    async def confine(self, launch: Launch) -> Confinement | None:
        if not launch.sandboxed:
            return None
        confinement = await self.starter.for_agent(self._conversation.leg, launch, self._needs)
        self.reporter.agent = confinement.sandbox
        return confinement

    async def confine_reader(self, launch: Launch) -> tuple[Launch, Confinement] | None:
        leg = self._conversation.leg
        if lack_of_sandbox(leg) or not self._services.safety.is_sandboxed(self._conversation):
            return None
        launch, needs = await self.starter.prepare_agent(leg, launch)
        return launch, await self.starter.for_agent(leg, launch, needs)

    async def session_opened(self) -> None:
        if agent := self.reporter.agent:
            await agent.publish_later_servers()
            signs = await asyncio.to_thread(
                ask_git, self._conversation.project, "config", "--bool", "commit.gpgSign"
            )
            if signs == "true\n":
                self._conversation.notify_once(_UNSIGNED, Notice(_UNSIGNED))

    async def objection(self, intent: Intent) -> str:
        """Why an edit cannot be made, if so."""
        if not (sandbox := self._live_agent()):
            return ""
        folder = self._conversation.project / intent.folder
        named = (folder / path for path in intent.call.paths if "\0" not in path)
        for path in await asyncio.to_thread(lambda: list(map(real, named))):
            if reason := sandbox.policy.why_read_only(path):
                self._conversation.notify(notice := notice_of("write", [str(path)], reason))
                return notice.text
        return ""

    async def has_no_rule(self, command: str) -> bool:
        conversation = self._conversation

        def may_have_rule() -> bool:
            return conversation.leg.may_have_rule(
                FolderReader(conversation.project, conversation.environment), command
            )

        return bool(self._live_agent()) and not await asyncio.to_thread(may_have_rule)

    async def explanation(self, call: ToolCall) -> str:
        """What has been refused, and the agent not yet told."""
        await self._look_at(call)
        return self._refusals.take_untold()

    async def _look_at(self, call: ToolCall) -> None:
        if sandbox := self._live_agent():
            await sandbox.settle()
            read = () if call.changes else call.paths
            for path, reason in (
                await asyncio.to_thread(hidden_among, sandbox.policy, call.command, read)
            ).items():
                self._refusals.add("read", path, reason)
            self._refusals.flush()
            self._refusals.note_output(call.output)

    def _live_agent(self) -> Sandbox | None:
        agent = self.reporter.agent
        return agent if agent and agent.is_inside and not agent.closed.is_set() else None

    async def before_message(self) -> None:
        if sandbox := self._live_agent():
            # What the user has just made must not be taken for the agent's.
            await sandbox.settle()
            if await sandbox.is_outdated():
                self._conversation.renew_agent()

    def tool_changed(self, id: str, call: ToolCall) -> None:
        if not self.reporter.agent:
            return
        if call.status in RUNNING:
            self.reporter.running_tools.add(id)
        else:
            self._conversation.spawn(self._tools_ended({id}, call))

    def turn_ended(self, outcome: str, end: Place) -> None:
        if self.reporter.agent:
            self._conversation.spawn(self._tools_ended(set(self.reporter.running_tools), ToolCall()))

    async def _tools_ended(self, ids: set[str], call: ToolCall) -> None:
        await self._look_at(call)
        self.reporter.running_tools -= ids
