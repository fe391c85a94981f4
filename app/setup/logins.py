"""Logs an agent in, to its provider or to an MCP server. The agent keeps the result, and Tripod nothing."""

import asyncio
import logging
import shutil
import signal
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tripod.app import agent_folders
from tripod.app.agent.connection import RequestFailed
from tripod.app.agent.launch import LaunchError, make_scratch
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.states import State
from tripod.app.conversation.registry import Conversations
from tripod.app.conversation.services import AgentServices
from tripod.app.setup.attempt import Attempt
from tripod.app.setup.login_connection import login_connection
from tripod.app.setup.service import Setup
from tripod.app.terminal.terminals import Program, Terminals
from tripod.app.trust.service import TrustService
from tripod.legs.leg import Launch, LaunchPlan, Programs
from tripod.legs.mcp import Server

# A page that is closed cannot say so.
MOST_SECONDS = 20 * 60
_INTERRUPTED = (-signal.SIGINT, 128 + signal.SIGINT)
_log = logging.getLogger(__name__)


class Logins:
    def __init__(
        self,
        services: AgentServices,
        conversations: Conversations,
        terminals: Terminals,
        trust: TrustService,
        setup: Setup,
    ) -> None:
        self._services = services
        self._conversations = conversations
        self._terminals = terminals
        self._trust = trust
        self._setup = setup
        self._attempts: dict[str, tuple[Attempt, asyncio.Task[None]]] = {}
        self._is_closing = False

    def find(self, id: str) -> Attempt | None:
        return self._attempts[id][0] if id in self._attempts else None

    def start(self, wanted: Attempt) -> Attempt:
        """The same login, if it is under way, goes on: a phone may reload the page in the middle of one."""
        for attempt, task in self._attempts.values():
            is_same = _purpose(attempt) == _purpose(wanted)
            if is_same and not (attempt.is_over or task.cancelling()):
                attempt.conversation = wanted.conversation
                return attempt
        task = asyncio.create_task(self._live(wanted))
        self._attempts[wanted.id] = (wanted, task)
        task.add_done_callback(lambda _: self._attempts.pop(wanted.id))
        return wanted

    async def end(self, id: str) -> None:
        if id in self._attempts:
            attempt, task = self._attempts[id]
            if not task.cancelling():
                task.cancel()
            await asyncio.wait([task])
            # The user may have logged in before they closed it.
            if attempt.terminal and not (attempt.server or attempt.is_over or self._is_closing):
                await self._check_again(attempt)

    async def close(self) -> None:
        self._is_closing = True
        await asyncio.gather(*map(self.end, list(self._attempts)))

    async def _live(self, attempt: Attempt) -> None:
        async with attempt.cleanup:
            with suppress(TimeoutError):
                async with asyncio.timeout(MOST_SECONDS):
                    await self._try(attempt)
                    # Its outcome, and the terminal's last words, stay until the dialog is closed.
                    await asyncio.Future()

    async def _try(self, attempt: Attempt) -> None:
        try:
            programs = await self._services.programs_of(attempt.leg)
            log_in = self._log_in_to_server if attempt.server else self._log_in
            attempt.outcome, attempt.stage = await log_in(attempt, programs), "done"
            return
        except (Refusal, LaunchError, OSError) as error:
            attempt.outcome = str(error)
        except RequestFailed as failure:
            attempt.outcome, attempt.output = f"{attempt.leg.name} did not log in. {failure}", failure.output
        except Exception as error:
            _log.exception("Cannot log in to %s", attempt.leg.name)
            attempt.outcome = f"Internal error in Tripod, or in its leg for {attempt.leg.name}: {error!r}"
        attempt.stage = "failed"

    async def _log_in(self, attempt: Attempt, programs: Programs) -> str:
        leg, launch = attempt.leg, self._launch(attempt, programs)
        if attempt.runs_own_command:
            plan = LaunchPlan((*programs.agent_command, *(leg.login_arguments or ())))
        else:
            await self._authenticate(attempt, programs)
            assert attempt.chosen
            if not attempt.chosen.in_terminal:
                self._services.auth_methods[leg.id] = attempt.chosen.id
                await self._take_effect(attempt)
                return f"{leg.name} is logged in."
            plan = attempt.chosen.plan(leg, launch)
        await self._run(attempt, launch, plan, launch.scratch)
        doctor = replace(self._setup.doctor_of(leg, programs), environment=launch.inherited)
        if (is_logged_in := await doctor.is_logged_in()) is False:
            raise Refusal(f"{leg.name} is still not logged in.")
        self._services.auth_methods.pop(leg.id, None)
        await self._take_effect(attempt)
        if is_logged_in:
            return f"{leg.name} is logged in."
        return f"The login has ended. Only a message to {leg.name} shows whether it worked."

    async def _authenticate(self, attempt: Attempt, programs: Programs) -> None:
        """Has the user choose a method, and carries it out unless it needs a terminal."""
        leg = attempt.leg
        async with login_connection(self._services.launcher, leg, self._launch(attempt, programs)) as agent:
            attempt.methods = await agent.methods()
            if not attempt.methods:
                where = " on its own machine" if leg.is_remote else ""
                raise Refusal(f"{leg.name} offers Tripod no way to log in. Log in{where} as its manual says.")
            attempt.stage = "choosing"
            await attempt.answered.wait()
            if attempt.chosen and not attempt.chosen.in_terminal:
                attempt.agent, attempt.stage = agent, "waiting"
                await agent.authenticate(attempt.chosen, MOST_SECONDS)

    async def _log_in_to_server(self, attempt: Attempt, programs: Programs) -> str:
        leg, name, conversation = attempt.leg, attempt.server, attempt.conversation
        assert conversation
        assert leg.server_login
        launch, server = self._launch(attempt, programs), await conversation.given_server(name)
        # One from the agent's own settings may be listed in the project, whose code could then run too.
        is_trusted = not (await self._trust.inspect(conversation)).verdict(leg).left_out
        in_project = not server and is_trusted and not agent_folders.contains(conversation.project)
        plan = leg.server_login(launch, server or Server(name, ""))
        await self._run(attempt, launch, plan, conversation.project if in_project else launch.scratch)
        try:
            await conversation.check_servers()
        except Refusal as obstacle:
            return f"{leg.name} is logged in to {name}, and uses it when it next starts. {obstacle}"
        return f"{leg.name} is logged in to {name}, and is connecting to it."

    def _launch(self, attempt: Attempt, programs: Programs) -> Launch:
        inherited: Mapping[str, str] = self._setup.environment
        if attempt.conversation:
            inherited = agent_folders.outside_environment(attempt.conversation.environment)
        return replace(self._services.launcher.new_launch(programs), inherited=inherited)

    async def _run(self, attempt: Attempt, launch: Launch, plan: LaunchPlan, folder: Path) -> None:
        """On a terminal, until it succeeds or the user says that it has."""
        attempt.cleanup.push_async_callback(asyncio.to_thread, shutil.rmtree, launch.scratch, True)
        await asyncio.to_thread(make_scratch, launch.scratch, plan)
        environment = {**plan.defaults, **launch.inherited, **plan.environment}
        program = Program("agent", f"{attempt.leg.name}'s login", plan.command, environment, owner=attempt.id)
        terminal = await self._terminals.open(folder, program)
        attempt.cleanup.push_async_callback(self._terminals.close, terminal)
        attempt.terminal, attempt.stage = terminal, "terminal"
        attempt.answered.clear()
        process = terminal.process
        assert process
        waits = [asyncio.create_task(event.wait()) for event in (process.exited, attempt.answered)]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()
        if process.exit_status in _INTERRUPTED:
            raise Refusal("The login was cancelled.")
        if process.exit_status:
            raise Refusal(f"The login did not finish: it {process.ending()}.")
        attempt.stage = "checking"
        await terminal.stop()

    async def _take_effect(self, attempt: Attempt) -> None:
        """A message that failed is left for the user to send."""
        for chat in {*self._conversations.blank(), *filter(None, [attempt.conversation])}:
            if chat.leg.id == attempt.leg.id and chat.state is not State.ASLEEP and not chat.has_work:
                chat.restart_agent()
        await self._check_again(attempt)

    async def _check_again(self, attempt: Attempt) -> None:
        """At once only for the Agents page, since a conversation's agent is about to start."""
        self._setup.checks.forget(attempt.leg.id)
        if not attempt.conversation:
            with suppress(Refusal):
                await self._setup.check(attempt.leg.id)


def _purpose(attempt: Attempt) -> tuple[str, str, bool]:
    return attempt.leg.id, attempt.server, attempt.lists_methods
