"""How a capability beyond talking follows a conversation, without being a branch in it."""

from typing import TypeVar

from tripod.app.agent.actors import Actor
from tripod.app.conversation.core.transcript import Entry
from tripod.app.conversation.model.entries import Message, Question
from tripod.legs.leg import Launch
from tripod.legs.tools import ToolCall

Wanted = TypeVar("Wanted", bound="Watcher")


class Watcher:
    async def before_launch(self, launch: Launch) -> Launch:
        return launch

    async def session_opened(self) -> None:
        """No message has gone to the process yet."""

    def agent_ended(self) -> None:
        pass

    def user_typed(self) -> None:
        pass

    async def before_message(self) -> None:
        """The time to add to `status.news`."""

    def message_posted(self, message: Message) -> None:
        pass

    def stop_pressed(self) -> None:
        pass

    def turn_began(self) -> None:
        pass

    def turn_ended(self, outcome: str) -> None:
        pass

    def tool_changed(self, id: str, call: ToolCall) -> None:
        """Not for a replay."""

    def question_opened(self, question: Entry[Question]) -> None:
        pass

    def question_closed(self, question: Entry[Question]) -> None:
        pass

    def user_command_sent(self, message_id: str, command: str, actor: Actor) -> None:
        """It may have to wait before it begins."""

    def user_command_reported(self, message_id: str, call: ToolCall) -> None:
        """The call is still running if it was stopped."""

    def user_command_began(self, id: int, command: str) -> None:
        pass

    def user_command_ended(self, id: int) -> None:
        pass

    async def close(self) -> None:
        pass


class Watchers(list[Watcher]):
    def find(self, kind: type[Wanted]) -> Wanted:
        return next(watcher for watcher in self if isinstance(watcher, kind))
