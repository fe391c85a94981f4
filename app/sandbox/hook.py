"""One conversation's sandboxes: its agent's, and those of commands and hooks that run the agent's work."""

import asyncio
import os
import secrets
from collections import ChainMap
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from tripod.app.agent.actors import Actor
from tripod.app.agent.confinement import Confinement
from tripod.app.agent.launch import LaunchError
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import ContextProvider, LaunchHook, Observer
from tripod.app.conversation.model.entries import Message, Notice
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.events import Place
from tripod.app.mcp.project_files import NAME as PROJECT_SERVERS
from tripod.app.safety.approver import lack_of_sandbox
from tripod.app.sandbox import briefing
from tripod.app.sandbox.confinement import SandboxConfinement
from tripod.app.sandbox.environment import without_secrets
from tripod.app.sandbox.install import Runtime
from tripod.app.sandbox.network import Network
from tripod.app.sandbox.overview import Overview
from tripod.app.sandbox.own_git import guarding_variables, without_guard
from tripod.app.sandbox.planning import Installation, Task, private_folder
from tripod.app.sandbox.policy import is_under, real
from tripod.app.sandbox.refusals import Refusals, hidden_among, is_routine, notice_of
from tripod.app.sandbox.sandbox import Context, Sandbox
from tripod.app.sandbox.server import Control
from tripod.app.sandbox.shared import Shared
from tripod.app.trust.reading import FolderReader
from tripod.app.workspace.git import ask_git
from tripod.legs.gate import Intent
from tripod.legs.leg import Launch
from tripod.legs.sandbox import Needs, hosts_in, values_of
from tripod.legs.tools import RUNNING, ToolCall

_MOST_RESTARTS = 3
_UNSIGNED = "Commits made in the sandbox are not signed, since your keys are hidden. Those from Commit are."


class SandboxHook(ContextProvider, LaunchHook, Observer):
    def __init__(self, conversation: Conversation, shared: Shared) -> None:
        self._conversation = conversation
        self._shared = shared
        auditor = shared.safety.auditor_of(conversation)
        self._refusals = Refusals(conversation, auditor)
        self.network = Network(conversation, shared.safety.rules, auditor, self._refusals, shared.page_hosts)
        self.agent: Sandbox | None = None
        self._running: list[Sandbox] = []
        self._needs = Needs()
        self._agents_own: tuple[Path, ...] = ()
        self._running_tools: set[str] = set()
        self._restarts = 0

    @property
    def is_chosen(self) -> bool:
        return self._shared.safety.is_sandboxed(self._conversation)

    @property
    def _installation(self) -> Installation:
        return self._shared.installation_for(self._conversation.home_project)

    def overview(self) -> Overview:
        choices = self._shared.safety.rules.of(self._conversation.home_project)
        grants = {one: one in choices.revoked for one in self._shared.installation.settings.grants()}
        if not (agent := self._live_agent()):
            return Overview(choices.hosts, grants)
        return Overview(
            choices.hosts,
            grants,
            tuple(map(str, agent.policy.writable)),
            tuple(str(path) for path in agent.policy.hidden if os.path.lexists(path)),
            tuple(sorted(set(agent.hosts))),
        )

    async def set_revoked(self, entry: str, actor: Actor, *, revoked: bool) -> None:
        """An entry of [sandbox] in config.toml, for this project."""
        conversation, safety = self._conversation, self._shared.safety
        if entry not in self._shared.installation.settings.grants():
            raise Refusal("config.toml has no such entry under [sandbox].")
        await safety.rules.set_revoked(conversation.home_project, entry, revoked=revoked)
        told = f"{'revoked' if revoked else 'restored'} “{entry}” in this project, from the next turn"
        old, new = (entry, "") if revoked else ("", entry)
        safety.approver_of(conversation).record_change("sandbox", old, new, actor, told)
        for other in self._shared.conversations.of_project(conversation.home_project):
            if other.status.sandbox.confined:
                other.renew_agent()

    # Starting things inside

    async def before_launch(self, launch: Launch) -> Launch:
        conversation, leg = self._conversation, self._conversation.leg
        conversation.update_sandbox(confined=self.is_chosen)
        if not self.is_chosen:
            return launch
        if lack := lack_of_sandbox(leg):
            raise LaunchError(f"{lack} Choose other approvals.")
        await self._runtime()
        reader, private = FolderReader(conversation.project, launch.inherited), private_folder(launch.scratch)
        self._needs = await asyncio.to_thread(leg.sandbox_needs, reader, private, self._task().temporary)
        self._agents_own = (*map(real, leg.own_paths(reader)), launch.scratch)
        kept = without_secrets(launch.inherited, (*self._needs.variables, *self._installation.settings.env))
        withheld = {name: value for name, value in launch.inherited.items() if name not in kept}
        return replace(launch, sandboxed=True, inherited=kept, withheld=withheld)

    async def confine(self, launch: Launch) -> Confinement | None:
        if not launch.sandboxed:
            return None
        servers = [one for one in launch.servers if one.origin != PROJECT_SERVERS]
        hosts = hosts_in([(one.url, one.command, one.environment) for one in servers])
        hosts += (f"127.0.0.1:{launch.door.port}",) if launch.door else ()
        task = replace(self._task(), leg=self._conversation.leg, scratch=launch.scratch, needs=self._needs)
        runtime = await self._runtime()
        self.agent = Sandbox(self._context(runtime), task, hosts)
        return SandboxConfinement(self._shared.server, runtime, self.agent, self._run)

    async def session_opened(self) -> None:
        if self.agent:
            await self.agent.publish_later_servers()
            signs = await asyncio.to_thread(
                ask_git, self._conversation.project, "config", "--bool", "commit.gpgSign"
            )
            if signs == "true\n":
                self._conversation.notify_once(_UNSIGNED, Notice(_UNSIGNED))

    async def for_command(self) -> Confinement:
        try:
            runtime = await self._runtime()
        except LaunchError as error:
            raise Refusal(str(error)) from None
        sandbox = Sandbox(self._context(runtime), self._task())
        return SandboxConfinement(self._shared.server, runtime, sandbox, self._run)

    async def prefix(self) -> tuple[str, ...]:
        """Puts any command inside, any number of times."""
        if not (runtime := await self._shared.installed_runtime()):
            return (
                "/bin/sh",
                "-c",
                "echo 'The sandbox is missing. Run: tripod install sandbox' >&2; exit 126",
            )
        return self._shared.server.prefix(runtime, self._key)

    async def git_variables(self, folder: Path, environment: Mapping[str, str]) -> dict[str, str]:
        project, prefix = self._conversation.project, await self.prefix()
        return await asyncio.to_thread(
            guarding_variables, folder, project, environment, prefix, self._shared.scripts
        )

    @cached_property
    def _key(self) -> str:
        async def run(control: Control) -> None:
            await self._run(Sandbox(self._context(await self._runtime()), self._task()), control)

        return self._shared.server.register(run)

    async def _runtime(self) -> Runtime:
        text = "Installing the sandbox. This happens once."
        return await self._shared.runtime(lambda: self._conversation.notify(Notice(text)))

    def _context(self, runtime: Runtime) -> Context:
        return Context(self._installation, runtime, self._shared.server, self._shared.page_port, self)

    def _task(self) -> Task:
        conversation, shared = self._conversation, self._shared
        return Task(
            conversation.project,
            conversation.environment,
            shared.server.folder / f"tmp-{conversation.id}",
            shared.caches_of(conversation.home_project),
            shared.branch_in(conversation.project),
            conversation.attachments,
        )

    async def _run(self, sandbox: Sandbox, control: Control) -> None:
        environment = without_guard(control.hello["environment"])
        # An agent's has been filtered already, and its leg has added secrets of its own.
        if not sandbox.task.leg:
            environment = without_secrets(environment, self._installation.settings.env)
        self._running.append(sandbox)
        try:
            await sandbox.run(control, environment | values_of(sandbox.task.environment, ["NODE_OPTIONS"]))
        finally:
            self._running.remove(sandbox)
            self._refusals.flush()
            if sandbox.links:
                self.links_changed()

    # What the gate asks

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

    def _live_agent(self) -> Sandbox | None:
        return self.agent if self.agent in self._running and self.agent and self.agent.is_inside else None

    # What a sandbox reports

    async def decide_host(self, sandbox: Sandbox, name: str, port: int) -> str:
        return await self.network.decide(name, port, sandbox.hosts, sandbox.task.needs.declined_hosts)

    def write_refused(self, sandbox: Sandbox, call: str, path: Path) -> None:
        if not is_routine(call, path) and (reason := sandbox.policy.why_read_only(path := real(path))):
            # An agent keeps files of its own up to date between its tools, and does without if it cannot.
            self._refusals.add(
                "write", path, reason, shown=not sandbox.task.leg or self._is_tools_doing(path)
            )

    def _is_tools_doing(self, path: Path) -> bool:
        return bool(
            self._running_tools or (self._conversation.is_in_turn and not is_under(path, self._agents_own))
        )

    def is_working(self) -> bool:
        conversations = self._shared.conversations.in_folder(self._conversation.project)
        return any(one is not self.agent for one in self._running) or any(
            one.is_in_turn or one.status.background for one in conversations if one.status.sandbox.confined
        )

    def taken_back(self, path: Path, kept: Path | None) -> None:
        text = f"{path} changed while the sandbox was at work. It would run outside, so that was taken back."
        self._refusals.add("write", path, "protected: it would run outside", shown=False)
        self._refusals.tell(Notice(text, "warning", hint=f"What was written is in {kept}." if kept else ""))

    def exposed(self, sandbox: Sandbox, path: Path) -> None:
        conversation = self._conversation
        if sandbox is not self.agent:
            return
        was_working = conversation.is_in_turn
        conversation.sleep()
        if not was_working:
            return
        self._restarts += 1
        goes_on = self._restarts <= _MOST_RESTARTS
        text = f"{path} was changed from outside, so the sandbox no longer covered it, and was ended."
        hint = f"Tripod starts {conversation.leg.name} in a new one, and asks it to carry on." * goes_on
        conversation.notify(Notice(text, "warning", hint=hint, offers_continue=not goes_on))
        if goes_on:
            conversation.spawn(self._carry_on())

    async def _carry_on(self) -> None:
        with suppress(Refusal):
            await self._conversation.send(secrets.token_hex(8), Message(briefing.CARRY_ON))

    def links_changed(self) -> None:
        self._shared.links[self._conversation.id] = {
            port: link for sandbox in self._running for port, link in sandbox.links.items()
        }
        # A branch's app is shown in each of its conversations.
        sharing = self._shared.conversations.in_folder(self._conversation.project)
        known = [self._shared.links.get(one.id, {}) for one in sharing]
        for one, own in zip(sharing, known, strict=True):
            one.update_sandbox(links=dict(ChainMap(own, *known)))

    # What the conversation reports

    def message_posted(self, message: Message) -> None:
        conversation, status = self._conversation, self._conversation.status
        if message.text != briefing.CARRY_ON:
            self._restarts = 0
        is_inside = status.sandbox.confined if conversation.is_in_turn else self.is_chosen
        if is_inside != status.sandbox.briefed or (
            is_inside and not (status.session_id or conversation.is_in_turn)
        ):
            conversation.remove_context(briefing.OPENING)
            conversation.add_context(
                briefing.briefing(has_tools=self._shared.has_tools) if is_inside else briefing.LEFT
            )
            conversation.update_sandbox(briefed=is_inside)
        if untold := self._refusals.take_untold():
            conversation.add_context(untold)

    def turn_began(self, number: int) -> None:
        self._refusals.turn_began()
        if self.agent:
            self.agent.has_worked = True

    def tool_changed(self, id: str, call: ToolCall) -> None:
        if not self.agent:
            return
        if call.status in RUNNING:
            self._running_tools.add(id)
        else:
            self._conversation.spawn(self._tool_ended(id, call))

    async def _tool_ended(self, id: str, call: ToolCall) -> None:
        await self._look_at(call)
        self._running_tools.discard(id)

    def turn_ended(self, outcome: str, end: Place) -> None:
        self.network.turn_ended()
        if self.agent:
            self._conversation.spawn(self._turn_ended())

    async def _turn_ended(self) -> None:
        await self._look_at(ToolCall())
        if not self._conversation.is_in_turn:
            self._running_tools.clear()

    async def before_message(self) -> None:
        if sandbox := self._live_agent():
            # What the user has just made must not be taken for the agent's.
            await sandbox.settle()
            if await sandbox.is_outdated():
                self._conversation.renew_agent()

    def agent_ended(self) -> None:
        self.agent = None
        self._running_tools.clear()
