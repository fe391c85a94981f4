"""What anyone may read of a conversation that is open."""

from collections.abc import Mapping
from pathlib import Path

from tripod.app.conversation.core.state_machine import Dialogue
from tripod.app.conversation.model.entries import Question
from tripod.app.conversation.model.states import State
from tripod.app.conversation.model.status import Status
from tripod.app.conversation.services import Surroundings
from tripod.app.store.rows import Summary
from tripod.legs.tools import ToolCall


class ConversationView:
    def __init__(self, dialogue: Dialogue, surroundings: Surroundings) -> None:
        self.id = dialogue.summary.id
        self.leg = dialogue.leg
        self.project = Path(dialogue.summary.project)
        self.attachments = surroundings.attachments_of(self.id)
        self._dialogue = dialogue
        self._surroundings = surroundings

    @property
    def summary(self) -> Summary:
        return self._dialogue.summary

    @property
    def status(self) -> Status:
        """As it is now. Read it again to see a later change."""
        return self._dialogue.status.read_only()

    @property
    def state(self) -> State:
        return self._dialogue.state

    @property
    def home_project(self) -> str:
        """For a worktree, the project that it is a copy of."""
        return self._dialogue.status.home or self.summary.project

    @property
    def environment(self) -> Mapping[str, str]:
        return self._surroundings.environment_of(self.summary, self._dialogue.status)

    @property
    def turn(self) -> int:
        """The number of the latest."""
        return self._dialogue.transcript.turn

    @property
    def last_position(self) -> int:
        return self._dialogue.transcript.last_position

    @property
    def is_in_turn(self) -> bool:
        return bool(self._dialogue.turns and self._dialogue.turns.busy)

    @property
    def has_waiting_messages(self) -> bool:
        return bool(self._dialogue.outbox)

    @property
    def has_work(self) -> bool:
        """Whether a message is waiting, or a held one is due."""
        return self._dialogue.has_work

    def tool_call(self, id: str) -> ToolCall | None:
        tools = self._dialogue.activity.tools
        return tools.known(id) if tools.knows(id) else None

    def open_question(self, entry_id: int) -> Question | None:
        return self._dialogue.questions.get(entry_id)

    def output_so_far(self, entry_id: int) -> str | None:
        """Of a running command, whose entry holds only the two ends."""
        return self._dialogue.output_so_far(entry_id)
