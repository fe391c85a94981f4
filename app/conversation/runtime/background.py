"""Keeps the list of what a conversation's agent, and the user's own commands, have left running."""

import asyncio

import psutil

from tripod.app.agent import tasks
from tripod.app.agent.process import AgentProcess
from tripod.app.conversation.core.state_machine import ConversationState
from tripod.app.conversation.model.entries import Notice
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.states import MID_TURN, State
from tripod.app.conversation.runtime.writer import Writer
from tripod.app.conversation.services import Spawn

_RECHECK_SECONDS = 2
_MID_TURN_SECONDS = 10


class Background:
    def __init__(self, machine: ConversationState, writer: Writer, spawn: Spawn) -> None:
        self._machine = machine
        self._writer = writer
        self._spawn = spawn
        self._agent: AgentProcess | None = None
        # What the agent ran before its first turn is its own, such as a detached MCP server.
        self._helpers: set[int] = set()
        # Every process at that moment. The first look picks the helpers out, so no message waits for a scan.
        self._earlier: set[int] | None = None
        self._found: dict[AgentProcess, list[tasks.Task]] = {}
        # The last turn whose background processes have all been found.
        self._accounted_for = 0
        self._looked_at = machine.transcript.now()
        self._looking = asyncio.Lock()
        self._watching: asyncio.Task[None] | None = None

    @property
    def under_agent(self) -> list[tasks.Task]:
        return self._found.get(self._agent, []) if self._agent else []

    def agent_started(self, process: AgentProcess) -> None:
        self._earlier = set(psutil.pids())
        self._agent, self._found[process] = process, []
        self._accounted_for, self._looked_at = self._machine.transcript.turn, self._machine.transcript.now()

    def agent_ended(self) -> None:
        if ended := self.under_agent:
            commands = "\n".join(task.command for task in ended)
            text = f"What {self._machine.leg.name} had left running ended with it."
            self._machine.transcript.notify(Notice(text, "warning", output=commands))
        if self._agent:
            del self._found[self._agent]
        self._agent = None
        # The supervisor saves, once the core knows that no message can leave.
        self._update_status()

    def adopt(self, shell: AgentProcess) -> None:
        """A command that has exited is kept for as long as anything that it started runs."""
        self._found[shell] = []
        self._spawn(self.look())

    async def look_if_overdue(self) -> None:
        """A held or queued message starts the next turn with no idle moment before it."""
        if not self._watching and (self._overdue or self._may_have_new_server()):
            await self.look()

    async def look(self) -> None:
        async with self._looking:
            for process in list(self._found):
                quiet_at = self._quiet_at()
                found = await process.background_tasks()
                if process not in self._found:
                    continue
                if process is self._agent:
                    found = self._left_by_tools(self._without_helpers(found), quiet_at)
                self._found[process] = found
                if process is not self._agent and not found:
                    del self._found[process]
                    await process.close()
            self._publish()
        if (self._machine.status.background or self._overdue) and not self._watching:
            self._watching = self._spawn(self._look_later())

    async def stop(self, pid: int) -> None:
        if not (task := next((task for task in self._machine.status.background if task.pid == pid), None)):
            raise Refusal("That process has ended already.")
        await asyncio.to_thread(tasks.stop, task)
        await self.look()

    async def close(self) -> None:
        async with self._looking:
            shells, self._found = list(self._found), {}
            await asyncio.gather(*(shell.close() for shell in shells))
        self._publish()

    @property
    def _overdue(self) -> bool:
        return self._agent is not None and self._accounted_for < self._machine.transcript.turn - 1

    def _may_have_new_server(self) -> bool:
        """In a long turn, so that its link does not wait for the end."""
        machine, now = self._machine, self._machine.transcript.now()
        if machine.state not in MID_TURN:
            self._looked_at = now
        runs_tool = machine.state is State.WORKING and self._quiet_at() is None
        if is_due := now - self._looked_at > (_RECHECK_SECONDS if runs_tool else _MID_TURN_SECONDS):
            self._looked_at = now
        return is_due

    def _quiet_at(self) -> int | None:
        """The transcript's position, unless a tool is running."""
        position = self._machine.transcript.last_position
        return None if self._machine.activity.tools.any_running_before(position + 1) else position

    def _without_helpers(self, found: list[tasks.Task]) -> list[tasks.Task]:
        if self._earlier is not None:
            self._helpers, self._earlier = self._earlier.intersection(task.pid for task in found), None
        return [task for task in found if task.pid not in self._helpers]

    def _left_by_tools(self, found: list[tasks.Task], quiet_at: int | None) -> list[tasks.Task]:
        machine = self._machine
        if machine.leg.detaches_helpers:
            found = [task for task in found if task.orphan or (task.ports and machine.state in MID_TURN)]
        if machine.state is State.IDLE:
            self._accounted_for = machine.transcript.turn
        elif quiet_at is not None and quiet_at == self._quiet_at():
            self._accounted_for = machine.transcript.turn - 1
        else:
            # A new process that still has its parent may be the running tool itself.
            known = {task.pid for task in self.under_agent}
            return [task for task in found if task.orphan or task.ports or task.pid in known]
        return found

    async def _look_later(self) -> None:
        await asyncio.sleep(_RECHECK_SECONDS)
        self._watching = None
        await self.look()

    def _publish(self) -> None:
        self._update_status()
        self._writer.soon()

    def _update_status(self) -> None:
        self._machine.status.background = tuple(task for found in self._found.values() for task in found)
