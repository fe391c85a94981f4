"""How a capability follows a conversation. `app/cli/hook_order.py` lists them all, in their order."""

from collections.abc import Iterable

from tripod.app.agent.actors import Actor
from tripod.app.agent.confinement import Confinement
from tripod.app.conversation.model.entries import Message
from tripod.app.conversation.model.events import Place, QuestionEntry
from tripod.legs.leg import Launch
from tripod.legs.mcp import Finding
from tripod.legs.tools import ToolCall
from tripod.legs.wire import Json


class Observer:
    """Is told of each event once the step that caused it is over, and before that step is stored.

    It may call the conversation's methods. The events that those cause come after the ones already waiting.
    """

    def agent_ended(self) -> None:
        pass

    def user_typed(self) -> None:
        pass

    def message_posted(self, message: Message) -> None:
        """The message has not left yet, so context that is added now goes with it."""

    def stop_pressed(self) -> None:
        pass

    def turn_began(self, number: int) -> None:
        pass

    def turn_ended(self, outcome: str, end: Place) -> None:
        pass

    def tool_changed(self, id: str, call: ToolCall) -> None:
        """Not for a replay."""

    def question_opened(self, question: QuestionEntry) -> None:
        """It may have been closed since."""

    def question_closed(self, question: QuestionEntry, reply: Json) -> None:
        pass

    def command_sent(self, message_id: str, command: str, actor: Actor) -> None:
        """The user's own command, which may have to wait before it begins."""

    def command_began(self, message_id: str, command: str) -> None:
        pass

    def command_ended(self, message_id: str, call: ToolCall) -> None:
        """The call is still running if it was stopped."""

    def servers_reported(self, findings: tuple[Finding, ...]) -> None:
        pass

    async def close(self) -> None:
        """Tripod is shutting down."""


class LaunchHook:
    async def before_launch(self, launch: Launch) -> Launch:
        return launch

    async def confine(self, launch: Launch) -> Confinement | None:
        """Takes the launch as it will be carried out."""
        return None

    async def confine_reader(self, launch: Launch) -> tuple[Launch, Confinement] | None:
        """For a process that only loads the conversation's session."""
        return None

    async def session_opened(self) -> None:
        """No message has gone to the process yet."""


class ContextProvider:
    async def before_message(self) -> None:
        """Brings what the agent will be given up to date. The message waits for it."""


Hook = Observer | LaunchHook | ContextProvider


class Hooks:
    def __init__(self) -> None:
        self.observers: list[Observer] = []
        self.launch_hooks: list[LaunchHook] = []
        self.context_providers: list[ContextProvider] = []

    def add(self, hooks: Iterable[Hook]) -> None:
        for hook in hooks:
            if isinstance(hook, Observer):
                self.observers.append(hook)
            if isinstance(hook, LaunchHook):
                self.launch_hooks.append(hook)
            if isinstance(hook, ContextProvider):
                self.context_providers.append(hook)
