"""Asks an agent's process, beside ACP, what the protocol leaves out."""

import asyncio
from collections.abc import Callable

from tripod.app.agent.process import AgentProcess
from tripod.app.conversation.core.state_machine import ConversationState
from tripod.app.conversation.services import Spawn
from tripod.app.mcp.status_probe import StatusProbe
from tripod.legs.leg import Abilities, Ending, Launch
from tripod.legs.mcp import Journal, OwnPort


class SideChannel:
    def __init__(
        self,
        machine: ConversationState,
        launch: Launch,
        process: AgentProcess,
        spawn: Spawn,
        on_change: Callable[[], None],
    ) -> None:
        self._machine = machine
        self._leg = machine.leg
        self._launch = launch
        self._process = process
        self._spawn = spawn
        self._on_change = on_change
        # Keeps the answers in the order that they came.
        self._completing = asyncio.Lock()

    async def abilities(self) -> Abilities:
        if not (source := self._leg.abilities_source(self._launch)):
            return Abilities()
        return await asyncio.to_thread(lambda: self._leg.read_abilities(self._probe(source).fetch()))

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
            finally:
                then(ending)
                self._on_change()

    def _probe(self, source: Journal | OwnPort) -> StatusProbe:
        return StatusProbe(source, self._process.command_pid, self._process.new_socket)
