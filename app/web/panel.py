"""What every route works with."""

from dataclasses import dataclass
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.conversations import Conversations
from tripod.app.roster.roster import Roster, Standing
from tripod.app.store.rows import ConversationRow
from tripod.app.store.store import Store
from tripod.app.web.access import Keys
from tripod.app.workspace.editor import Editor
from tripod.legs.leg import Leg


@dataclass(frozen=True)
class Suggestion:
    label: str
    messages: tuple[str, ...]


@dataclass(frozen=True)
class Guide:
    """A standing note at the top of every page, with messages that one click sends."""

    note: str
    suggestions: tuple[Suggestion, ...]


@dataclass
class Panel:
    project: Path
    config_file: Path
    # What the user types to run Tripod.
    command: str
    keys: Keys
    store: Store
    roster: Roster
    conversations: Conversations
    editor: Editor
    guide: Guide | None = None
    closing: bool = False

    def sole_leg(self) -> Leg | None:
        """The agent to use without asking: the only one, with no other about to join it."""
        coming = [
            one for one in self.roster.candidates if one.standing in (Standing.READY, Standing.INSTALLING)
        ]
        return coming[0].leg if len(coming) == 1 and coming[0].standing is Standing.READY else None


def panel_of(request: Request) -> Panel:
    panel: Panel = request.app.state.panel
    return panel


async def stored_conversation(request: Request) -> ConversationRow:
    id = request.path_params["id"]
    if row := await panel_of(request).store.read(lambda snapshot: snapshot.conversation(id)):
        return row
    raise HTTPException(404, "There is no such conversation.")


async def conversation_of(request: Request) -> Conversation:
    if conversation := await panel_of(request).conversations.get(request.path_params["id"]):
        if conversation.dialogue.summary.deleted:
            raise HTTPException(410, "This conversation has been deleted.")
        return conversation
    raise HTTPException(404, "There is no such conversation.")
