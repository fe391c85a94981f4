"""What has happened in a conversation. The core returns these, and the runtime passes them to observers."""

from dataclasses import dataclass

from tripod.app.agent.actors import Actor
from tripod.app.conversation.model.entries import Message, Question
from tripod.legs.mcp import Finding
from tripod.legs.tools import ToolCall
from tripod.legs.wire import Json


@dataclass(frozen=True)
class Place:
    """A position in the transcript that is kept for an entry of changes."""

    id: int
    turn: int


@dataclass(frozen=True)
class QuestionEntry:
    id: int
    # The id of the tool call that it is about.
    source_id: str
    body: Question
    # True for one that was answered before the user could see it.
    removed: bool = False


@dataclass(frozen=True)
class AgentEnded:
    pass


@dataclass(frozen=True)
class UserTyped:
    pass


@dataclass(frozen=True)
class MessagePosted:
    message: Message


@dataclass(frozen=True)
class StopPressed:
    pass


@dataclass(frozen=True)
class TurnBegan:
    number: int


@dataclass(frozen=True)
class TurnEnded:
    outcome: str
    end: Place


@dataclass(frozen=True)
class ToolChanged:
    id: str
    call: ToolCall


@dataclass(frozen=True)
class QuestionOpened:
    question: QuestionEntry


@dataclass(frozen=True)
class QuestionClosed:
    question: QuestionEntry
    # In ACP's shape.
    reply: Json


@dataclass(frozen=True)
class CommandSent:
    message_id: str
    command: str
    actor: Actor


@dataclass(frozen=True)
class CommandBegan:
    message_id: str
    command: str


@dataclass(frozen=True)
class CommandEnded:
    message_id: str
    call: ToolCall


@dataclass(frozen=True)
class ServersReported:
    findings: tuple[Finding, ...]


Event = (
    AgentEnded
    | UserTyped
    | MessagePosted
    | StopPressed
    | TurnBegan
    | TurnEnded
    | ToolChanged
    | QuestionOpened
    | QuestionClosed
    | CommandSent
    | CommandBegan
    | CommandEnded
    | ServersReported
)
