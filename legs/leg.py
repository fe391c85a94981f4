"""The Leg type. Its defaults assume the ACP specification and nothing more."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from tripod.legs.tools import ToolCall, read_tool_call
from tripod.legs.wire import Json


class MidTurn(Enum):
    """What a message sent during a turn does."""

    STEERS = "steers"
    QUEUES = "queues"
    JOINS = "joins"
    WAITS = "waits"


@dataclass(frozen=True)
class Adapter:
    """An npm package, pinned in nix/adapters, that makes an agent speak ACP."""

    package: str
    program: str
    override_variable: str


@dataclass(frozen=True)
class Programs:
    """What the roster found for one leg."""

    agent: Path
    # The Node to run `agent` with, when it is a Node script that PATH's own Node cannot run.
    agent_node: Path | None = None
    # The whole command that starts the adapter.
    adapter: tuple[str, ...] = ()

    @property
    def agent_command(self) -> tuple[str, ...]:
        return (str(self.agent_node), str(self.agent)) if self.agent_node else (str(self.agent),)


@dataclass(frozen=True)
class Launch:
    programs: Programs
    # An owner-only folder for the plan's files, which lasts as long as the process.
    scratch: Path
    # Random, and new for each process.
    secret: str


@dataclass(frozen=True)
class File:
    path: Path
    text: str
    executable: bool = False


@dataclass(frozen=True)
class LaunchPlan:
    command: tuple[str, ...]
    environment: Mapping[str, str] = field(default_factory=dict)
    files: tuple[File, ...] = ()


@dataclass(frozen=True)
class ScriptedSetup:
    """Points an agent at a local Anthropic Messages server and keeps it off the network."""

    environment: Mapping[str, str]
    files: tuple[File, ...] = ()


@dataclass(frozen=True)
class Lack:
    what: str
    why: str


def _no_text(frame: Json) -> str:
    return ""


@dataclass(frozen=True, kw_only=True)
class Leg:
    id: str
    name: str
    # Names a file in static/marks.
    mark: str = "plain"
    summary: str = ""

    # A name to look for, or a path.
    binary: str
    homepage: str = ""
    # The agent's own npm package; its tested version is in nix/agents.json.
    package: str = ""
    adapter: Adapter | None = None
    launch: Callable[[Launch], LaunchPlan]
    # Arguments to the binary that log the user in; None leaves it to what `initialize` answers.
    login_arguments: tuple[str, ...] | None = None
    login_hint: str = ""
    # Takes the model's address and a throw-away home.
    scripted: Callable[[str, Path], ScriptedSetup] | None = None

    client_meta: Json = field(default_factory=dict)
    session_meta: Json = field(default_factory=dict)
    # Requests that only tell Tripod something: they are answered with `{}`, and nothing is done.
    advisory_requests: tuple[str, ...] = ()

    mid_turn: MidTurn = MidTurn.WAITS
    # Reads the banner out of the answer that opens a session.
    prologue: Callable[[Json], str] = _no_text
    # Counts only as the reply to a message that Tripod has just queued.
    queue_interlude: re.Pattern[str] | None = None
    interludes: re.Pattern[str] | None = None
    # Gives a severity when a message chunk is really the adapter's notice.
    notice_severity: Callable[[Json], str] = _no_text
    # Reads the id of the model that is really running out of any update.
    running_model: Callable[[Json], str] = _no_text
    # Set for an agent that starts turns by itself; knows the update that ends one.
    ends_unprompted_turn: Callable[[Json], bool] | None = None
    read_tool: Callable[[ToolCall, Json], ToolCall] = read_tool_call

    lacks: tuple[Lack, ...] = ()
