"""Opens a conversation in its agent's own interface, and reads back what was said there."""

import asyncio
from pathlib import Path

from tripod.app.agent.launch import LaunchError
from tripod.app.agent.pty_process import PtyProcess
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import ContextProvider
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.states import MID_TURN
from tripod.app.conversation.services import AgentServices
from tripod.app.history.session_reader import catch_up
from tripod.app.terminal.terminal import Terminal
from tripod.app.terminal.terminals import Program, Terminals


class AgentInterface(ContextProvider):
    def __init__(self, conversation: Conversation, services: AgentServices, terminals: Terminals) -> None:
        self._conversation = conversation
        self._services = services
        self._terminals = terminals
        self._process: PtyProcess | None = None
        self._catching_up: asyncio.Task[None] | None = None
        self._opening = asyncio.Lock()

    @property
    def _is_open(self) -> bool:
        return self._process is not None and not self._process.exited.is_set()

    async def open(self) -> Terminal:
        async with self._opening:
            return await self._open()

    async def _open(self) -> Terminal:
        conversation, leg = self._conversation, self._conversation.leg
        if not (leg.resume_arguments and (session := conversation.status.session_id)):
            raise Refusal(f"There is no session that {leg.name} could open in a terminal.")
        if conversation.state in MID_TURN or conversation.has_work:
            raise Refusal(f"{leg.name} is at work here. Wait for the turn to end, or stop it.")
        try:
            programs = await self._services.programs_of(leg)
        except LaunchError as error:
            raise Refusal(str(error)) from None
        if leg.locks_session:
            await self.release_session()
        command = (*programs.agent_command, *leg.resume_arguments, session)
        program = Program("agent", leg.name, command, conversation.environment, owner=conversation.id)
        terminal = await self._terminals.open(conversation.project, program)
        if (process := terminal.process) and process is not self._process:
            self._process = process
            self._catching_up = conversation.spawn(self._catch_up_after(process))
        return terminal

    async def release_session(self) -> None:
        """Puts the agent to sleep, so that another process can open its session."""
        conversation = self._conversation
        if conversation.state in MID_TURN or conversation.has_work:
            raise Refusal(f"{conversation.leg.name} is at work here. Wait for the turn to end, or stop it.")
        if conversation.status.background:
            raise Refusal(f"That would end what {conversation.leg.name} has left running. Stop that first.")
        conversation.sleep()
        await conversation.agent_gone()

    async def before_message(self) -> None:
        async with self._opening:
            if self._is_open:
                name = self._conversation.leg.name
                raise Refusal(f"{name} has this conversation open in the terminal. Quit it there first.")
        if self._catching_up:
            await asyncio.wait([self._catching_up])

    async def _catch_up_after(self, process: PtyProcess) -> None:
        await process.exited.wait()
        if await asyncio.to_thread(Path.is_dir, self._conversation.project):
            await catch_up(self._services, self._conversation)
