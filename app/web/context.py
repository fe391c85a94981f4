"""The services that routes use, and the data that templates get from them."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request

from tripod.app.agent.login import as_typed
from tripod.app.branches.service import Branches
from tripod.app.compare.comparisons import Comparisons
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.errors import require_local
from tripod.app.conversation.model.status import Status
from tripod.app.conversation.registry import Conversations
from tripod.app.history.session_import import StoredSessions
from tripod.app.push.service import Push
from tripod.app.roster.roster import Availability, Roster
from tripod.app.safety.safety import Safety
from tripod.app.sandbox.sandboxes import Sandboxes
from tripod.app.settings.config_file import ConfigFile
from tripod.app.settings.settings import Settings
from tripod.app.setup.logins import Logins
from tripod.app.setup.service import Setup
from tripod.app.store.rows import ConversationRow, Summary
from tripod.app.store.store import Store
from tripod.app.team.team import Team
from tripod.app.terminal.agent_interface import AgentInterface
from tripod.app.terminal.terminals import Terminals
from tripod.app.trust.service import TrustService
from tripod.app.web.access import Keys
from tripod.app.web.pairing_codes import PairingCodes
from tripod.legs.leg import Leg, Programs


@dataclass(frozen=True)
class Suggestion:
    label: str
    messages: tuple[str, ...]
    is_on_new_branch: bool = False


@dataclass(frozen=True)
class Guide:
    """A standing note at the top of every page, with messages that one click sends."""

    note: str
    suggestions: tuple[Suggestion, ...]


@dataclass
class AppContext:
    project: Path
    config_file: ConfigFile
    # What the user types to run Tripod.
    command: str
    keys: Keys
    store: Store
    roster: Roster
    conversations: Conversations
    stored: StoredSessions
    safety: Safety
    team: Team
    branches: Branches
    comparisons: Comparisons
    trust: TrustService
    sandboxes: Sandboxes
    terminals: Terminals
    interface_of: Callable[[Conversation], AgentInterface]
    push: Push
    pairing: PairingCodes
    guide: Guide | None = None
    warnings: tuple[str, ...] = ()
    closing: bool = False
    setup: Setup = field(init=False)
    logins: Logins = field(init=False)

    @property
    def settings(self) -> Settings:
        return self.config_file.settings

    def programs_of(self, leg_id: str) -> Programs | None:
        return next((one.programs for one in self.roster.candidates if one.leg.id == leg_id), None)

    def page_values(self, project: str) -> dict[str, object]:
        """What every page's templates are given."""
        return {
            "project": project,
            "tripod_command": self.command,
            "config_file": self.config_file.path,
            "config_problem": self.config_file.problem,
            "guide": self.guide,
            "warnings": self.warnings,
            "candidates": self.roster.candidates,
            "searched": self.roster.searched,
            "store_problem": self.store.problem,
            "reports": self.stored.reports(project),
            "failed_deletions": self.stored.failed_deletions,
            "progress": self.stored.latest_import,
        }

    def conversation_values(self, chat: Summary, status: Status) -> dict[str, object]:
        """Blocks."""
        return {
            "chat": chat,
            "status": status,
            "leg": self.conversations.leg_for(chat),
            "approvals": self.safety.rules.in_force(chat, status),
            "can_start": self.programs_of(chat.leg) is not None,
            "terminal_command": self._terminal_command(chat, status.session_id),
            "tabs": self.terminals.tabs_in(Path(chat.project)),
        }

    def _terminal_command(self, chat: Summary, session_id: str) -> str:
        """What continues the conversation in the agent's own terminal; empty if there is nothing. Blocks."""
        arguments = self.conversations.leg_for(chat).resume_arguments
        if not (session_id and arguments and (programs := self.programs_of(chat.leg))):
            return ""
        return (
            f"cd {shlex.quote(chat.project)} && {shlex.join((*as_typed(programs), *arguments, session_id))}"
        )

    def sole_leg(self) -> Leg | None:
        """The agent to use without asking: the only one, with no other about to join it."""
        coming = [
            one
            for one in self.roster.candidates
            if one.availability in (Availability.READY, Availability.INSTALLING) and not one.leg.untested
        ]
        return coming[0].leg if len(coming) == 1 and coming[0].availability is Availability.READY else None


def context_of(request: HTTPConnection) -> AppContext:
    context: AppContext = request.app.state.context
    return context


async def stored_conversation(request: HTTPConnection) -> ConversationRow:
    id = request.path_params["id"]
    if row := await context_of(request).store.read(lambda db: db.conversation(id)):
        return row
    raise HTTPException(404, "There is no such conversation.")


async def local_project(request: HTTPConnection, needed_for: str) -> Path:
    summary = (await stored_conversation(request)).summary
    require_local(context_of(request).conversations.leg_for(summary), needed_for)
    return Path(summary.project)


async def conversation_of(request: Request) -> Conversation:
    if conversation := await context_of(request).conversations.get(request.path_params["id"]):
        if conversation.summary.deleted:
            raise HTTPException(410, "This conversation has been deleted.")
        return conversation
    raise HTTPException(404, "There is no such conversation.")
