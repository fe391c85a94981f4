"""Asks an agent's process, beside ACP, what the protocol leaves out."""

import asyncio
from collections.abc import Awaitable, Callable

from tripod.app.agent.process import AgentProcess
from tripod.app.conversation.core.state_machine import ConversationState
from tripod.app.conversation.model.states import State
from tripod.app.conversation.services import Spawn
from tripod.app.mcp.status_probe import StatusProbe
from tripod.legs.leg import Abilities, Ending, Launch
from tripod.legs.mcp import Journal, OwnPort

_RETRY_LOOK_SECONDS = 0.7


class SideChannel:
    def __init__(
        self,
        machine: ConversationState,
        launch: Launch,
        process: AgentProcess,
        spawn: Spawn,
        on_change: Callable[[], None],
        after_turn: Callable[[], Awaitable[None]],
    ) -> None:
        self._machine = machine
        self._leg = machine.leg
        self._launch = launch
        self._process = process
        self._spawn = spawn
        self._on_change = on_change
        self._after_turn = after_turn
        # Keeps the answers in the order that they came.
        self._completing = asyncio.Lock()

    async def abilities(self) -> Abilities:
        if not (source := self._leg.abilities_source(self._launch)):
            return Abilities()
        return await asyncio.to_thread(lambda: self._leg.read_abilities(self._probe(source).fetch()))

    async def follow_retries(self) -> None:
        if not self._leg.retry_source:
            return
        machine, probe = self._machine, self._probe(self._leg.retry_source(self._launch))
        while True:
            await asyncio.sleep(_RETRY_LOOK_SECONDS)
            if self._may_be_retrying():
                turn, page = machine.transcript.turn, await asyncio.to_thread(probe.fetch)
                retry = self._leg.read_retry(page, machine.updates.session_id)
                if retry and turn == machine.transcript.turn and self._may_be_retrying():
                    machine.usage.retries.show(retry)
                    self._on_change()

    def _may_be_retrying(self) -> bool:
        machine, tools = self._machine, self._machine.activity.tools
        now = machine.transcript.now()
        is_quiet = now - machine.last_heard > _RETRY_LOOK_SECONDS and now > machine.usage.retries.next_try
        runs_tool = tools.any_running_before(machine.transcript.last_position + 1) and not tools.is_delegating
        in_turn = machine.state is State.WORKING and machine.turns and machine.turns.busy
        return bool(in_turn and is_quiet and not runs_tool)

    def complete_answer(self, then: Callable[[Ending], None]) -> None:
        if not self._leg.ending_source:
            then(Ending())
            return
        source = self._leg.ending_source(self._launch, self._machine.updates.session_id)
        self._spawn(self._complete(self._probe(source), then))

    async def _complete(self, status_probe: StatusProbe, then: Callable[[Ending], None]) -> None:
        async with self._completing:
            ending = Ending()
            try:
                ending = await asyncio.to_thread(lambda: self._leg.read_ending(status_probe.fetch()))
                await self._after_turn()
            finally:
                then(ending)
                self._on_change()

    def _probe(self, source: Journal | OwnPort) -> StatusProbe:
        return StatusProbe(source, self._process.command_pid, self._process.new_socket)
