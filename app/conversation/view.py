"""What anyone may read of a conversation that is open."""

from collections.abc import Mapping
from pathlib import Path

from tripod.app.conversation.core.state_machine import ConversationState
from tripod.app.conversation.model.entries import Question
from tripod.app.conversation.model.states import MID_TURN, State, is_offered
from tripod.app.conversation.model.status import Status
from tripod.app.conversation.services import AgentServices
from tripod.app.store.rows import Summary
from tripod.legs.leg import Leg
from tripod.legs.tools import ToolCall


class ConversationView:
    def __init__(self, machine: ConversationState, services: AgentServices) -> None:
        self.id = machine.summary.id
        self.project = Path(machine.summary.project)
        self.attachments = services.attachments_of(self.id)
        self._machine = machine
        self._services = services

    @property
    def leg(self) -> Leg:
        return self._machine.leg

    @property
    def summary(self) -> Summary:
        return self._machine.summary

    @property
    def status(self) -> Status:
        """As it is now. Read it again to see a later change."""
        return self._machine.status.read_only()

    @property
    def state(self) -> State:
        return self._machine.state

    @property
    def home_project(self) -> str:
        """For a worktree, the project that it is a copy of."""
        return self._machine.status.home or self.summary.project

    @property
    def is_offered(self) -> bool:
        return is_offered(self.summary)

    @property
    def environment(self) -> Mapping[str, str]:
        return self._services.environment_of(self.summary, self._machine.status)

    @property
    def turn(self) -> int:
        """The number of the latest."""
        return self._machine.transcript.turn

    @property
    def last_position(self) -> int:
        return self._machine.transcript.last_position

    @property
    def is_in_turn(self) -> bool:
        return bool(self._machine.turns and self._machine.turns.busy)

    @property
    def has_waiting_messages(self) -> bool:
        return bool(self._machine.outbox)

    @property
    def has_work(self) -> bool:
        """Whether a message is waiting, or a held one is due."""
        return self._machine.has_work

    @property
    def is_busy(self) -> bool:
        """Whether a turn is running, or is about to."""
        return self.state in MID_TURN or (self.has_work and self.state is not State.FAILED)

    @property
    def limit_awaited_until(self) -> float:
        """When the usage limit resets that the agent waits for within its turn; 0 if there is none."""
        retries = self._machine.usage.retries
        return retries.next_try if retries.waits_for_limit else 0

    def tool_call(self, id: str) -> ToolCall | None:
        tools = self._machine.activity.tools
        return tools.known(id) if tools.knows(id) else None

    def open_question(self, entry_id: int) -> Question | None:
        return self._machine.questions.get(entry_id)

    def output_so_far(self, entry_id: int) -> str | None:
        """Of a running command, whose entry holds only the two ends."""
        return self._machine.output_so_far(entry_id)
