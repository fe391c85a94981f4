"""How to read an agent's turn: its words, its calls and its end."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum

from tripod.legs.fields.program import Launch
from tripod.legs.mcp import OwnPort
from tripod.legs.steering import Steering
from tripod.legs.tools import ToolCall, read_tool_call
from tripod.legs.wire import Json


class MidTurn(Enum):
    """What a message sent during a turn does."""

    STEERS = "steers"
    QUEUES = "queues"
    JOINS = "joins"
    WAITS = "waits"


@dataclass(frozen=True)
class Ending:
    """What the answer to a prompt leaves out about how its turn ended."""

    is_cut_off: bool = False
    # The words and the HTTP status with which the model's provider refused.
    error: str = ""
    status: int | None = None
    # True when the agent has taken the turn's message out of the model's context.
    dropped_message: bool = False


@dataclass(frozen=True)
class Wakeup:
    """A prompt that an agent has scheduled for itself. It runs only while the agent does."""

    id: str
    prompt: str
    # When it first runs, and when it is gone by itself.
    at: float
    until: float
    # In words, for one that runs more than once.
    repeats: str = ""
    # True when a new process takes it up again.
    is_restored: bool = False

    @property
    def time_of_day(self) -> str:
        return time.strftime("%d %b, %H:%M", time.localtime(self.at))


@dataclass(frozen=True, kw_only=True)
class TurnFields:
    mid_turn: MidTurn = MidTurn.WAITS
    # True when it steers instead, should its `initialize` offer that.
    steers_if_offered: bool = False
    steering: Steering = field(default_factory=Steering)
    # Knows the update after which the agent takes up steering, or rests from a turn that it began itself.
    ends_step: Callable[[Json], bool] | None = None
    # True when a message stays in the history although its turn failed, so that resending doubles it.
    keeps_failed_messages: bool = False
    # Counts only as the reply to a message that Tripod has just queued.
    queue_interlude: re.Pattern[str] | None = None
    # Matches a message chunk that the adapter wrote, and not the model.
    interludes: re.Pattern[str] | None = None
    # Gives a severity when a message chunk is really the adapter's notice.
    notice_severity: Callable[[Json], str] = lambda frame: ""
    # Reads the model's error out of a message chunk, where the turn would otherwise seem to end well.
    model_error: Callable[[Json], str] = lambda frame: ""
    # Reads a message chunk that only says how the turn is about to end.
    ending_in: Callable[[Json], Ending | None] = lambda update: None
    # Where it tells how a session's last turn ended, and how to read that.
    ending_source: Callable[[Launch, str], OwnPort] | None = None
    read_ending: Callable[[str], Ending] = lambda text: Ending()
    # Matches a prompt's error that means that the agent has died under its adapter.
    died: re.Pattern[str] | None = None
    # Puts in plain words a prompt's error that only means that there was nothing to do.
    excuse: Callable[[str], str] = lambda reason: ""
    # Gives the scheduled prompts as they stand after an update to this call.
    read_wakeups: Callable[[tuple[Wakeup, ...], ToolCall, Json], tuple[Wakeup, ...]] | None = None
    # Reads the id of the model that is really running out of any update.
    running_model: Callable[[Json], str] = lambda frame: ""
    # What a long silence usually means: before any word of a turn, and while a subagent runs.
    silent_start_hint: str = ""
    silent_subagent_hint: str = ""
    read_tool: Callable[[ToolCall, Json], ToolCall] = read_tool_call
