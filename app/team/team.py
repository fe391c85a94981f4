"""Gives each conversation its tools, and Tripod's own commands."""

from collections.abc import Awaitable, Callable
from functools import cache, partial

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.entries import Notice
from tripod.app.settings.settings import Settings
from tripod.app.team.checklist import ChecklistTool
from tripod.app.team.child import Child
from tripod.app.team.child_conversations import ChildConversations
from tripod.app.team.delegation import DelegateTool
from tripod.app.team.notes import NotesTool
from tripod.app.team.outside import run_outside
from tripod.app.team.rounds import MOST_ROUNDS, Rounds
from tripod.app.team.service import ToolService
from tripod.app.team.toolbox import Handlers, Toolbox
from tripod.legs.leg import Command

COMMANDS = (
    Command("btw", "Add a note to the project, without a turn", "TEXT"),
    Command("rounds", "Let the agent carry on with its checklist", f"1 to {MOST_ROUNDS}"),
)


class Team:
    def __init__(self, child_conversations: ChildConversations, port: int, settings: Settings) -> None:
        self.child_conversations = child_conversations
        self.tools = ToolService(port, lambda: [leg.id for leg in child_conversations.delegates()])
        self._settings = settings
        store, conversations = child_conversations.store, child_conversations.conversations
        self.notes_of = cache(lambda conversation: NotesTool(conversation, store, conversations))
        self.checklist_of = cache(ChecklistTool)
        self.rounds_of = cache(Rounds)
        self.as_child = cache(
            lambda conversation: Child(conversation, child_conversations.safety, store.notifier)
        )

    def new_toolbox(self, conversation: Conversation) -> Toolbox:
        safety = self.child_conversations.safety
        delegator = DelegateTool(conversation, self.child_conversations, self.as_child)
        handlers = Handlers(
            self.checklist_of(conversation),
            self.notes_of(conversation),
            delegator,
            partial(run_outside, conversation, safety.auditor_of(conversation)),
            partial(safety.is_sandboxed, conversation),
            lambda: self._settings.tools and not conversation.leg.is_remote,
        )
        return Toolbox(conversation, self.tools, handlers)

    def own_command(self, conversation: Conversation, text: str) -> Callable[[], Awaitable[Notice]] | None:
        """Only for what the user has typed."""
        word, rest = (*text.split(maxsplit=1), "", "")[:2]
        if word == "/btw":
            return partial(self.notes_of(conversation).by_the_way, rest)
        return partial(self.rounds_of(conversation).arm, rest.strip()) if word == "/rounds" else None
