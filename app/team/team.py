"""Gives each conversation its tools, and Tripod's own commands."""

from collections.abc import Awaitable, Callable
from functools import partial

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.entries import Notice
from tripod.app.settings.settings import Settings
from tripod.app.team.checklist import Checklister
from tripod.app.team.child import Child
from tripod.app.team.delegation import Delegator
from tripod.app.team.notes import NoteTaker
from tripod.app.team.nursery import Nursery
from tripod.app.team.rounds import MOST_ROUNDS, Rounds
from tripod.app.team.service import ToolService
from tripod.app.team.toolbox import Toolbox
from tripod.legs.leg import Command

COMMANDS = (
    Command("btw", "Add a note to the project, without a turn", "TEXT"),
    Command("rounds", "Let the agent carry on with its checklist", f"1 to {MOST_ROUNDS}"),
)


class Team:
    def __init__(self, nursery: Nursery, port: int, settings: Settings) -> None:
        self.nursery = nursery
        self.tools = ToolService(port, lambda: [leg.id for leg in nursery.agents()])
        self._settings = settings

    def outfit(self, conversation: Conversation) -> None:
        nursery, watchers = self.nursery, conversation.dialogue.watchers
        # In front, since the gate has to know which tools are Tripod's own.
        watchers[:0] = (
            [Toolbox(conversation, self.tools)]
            if self._settings.tools and not conversation.dialogue.leg.is_remote
            else []
        )
        watchers += (
            NoteTaker(conversation, nursery.store, nursery.conversations),
            Checklister(conversation),
            Delegator(conversation, nursery),
            Child(conversation, nursery.store.bell),
            Rounds(conversation),
        )


def own_command(conversation: Conversation, text: str) -> Callable[[], Awaitable[Notice]] | None:
    """Only for what the user has typed."""
    word, rest = (*text.split(maxsplit=1), "", "")[:2]
    watchers = conversation.dialogue.watchers
    if word == "/btw":
        return partial(watchers.find(NoteTaker).by_the_way, rest)
    return partial(watchers.find(Rounds).arm, rest.strip()) if word == "/rounds" else None
