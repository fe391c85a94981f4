"""Every capability's hook, in the order in which they are called.

A conversation's own two, `OwnQuestions` and `McpSession`, come before them all.
"""

from collections.abc import Callable

from tripod.app.branches.service import Branches
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import Hook
from tripod.app.conversation.services import AgentServices
from tripod.app.conversation.settings_watcher import SettingsWatcher
from tripod.app.history.session_check import SessionCheck
from tripod.app.history.session_maintenance import SessionMaintenance
from tripod.app.safety.safety import Safety
from tripod.app.sandbox.sandboxes import Sandboxes
from tripod.app.team.team import Team
from tripod.app.terminal.agent_interface import AgentInterface
from tripod.app.trust.service import TrustService


def hooks_for(
    services: AgentServices,
    safety: Safety,
    team: Team,
    branches: Branches,
    trust: TrustService,
    sandboxes: Sandboxes,
    interface_of: Callable[[Conversation], AgentInterface],
    conversation: Conversation,
) -> list[Hook]:
    hooks: list[Hook | None] = [
        # First, since the others need the folder to be there.
        branches.hook_of(conversation),
        # Before the approver and the checkpointer, which have to know which tools are Tripod's own.
        team.new_toolbox(conversation),
        interface_of(conversation),
        SessionCheck(conversation, services),
        SessionMaintenance(conversation),
        safety.auditor_of(conversation),
        safety.checkpointers.of(conversation),
        # Before the child, so that a question which it answers is not copied to the parent.
        safety.approver_of(conversation),
        team.notes_of(conversation),
        team.checklist_of(conversation),
        team.as_child(conversation),
        team.rounds_of(conversation),
        # After the rounds, which decide whether another follows.
        branches.checker_of(conversation),
        trust.watcher_of(conversation),
        # It takes the secrets out of the environment that the others have settled.
        *sandboxes.hooks_of(conversation),
        # After the sandbox, which decides whether its settings count.
        SettingsWatcher(conversation, services),
    ]
    return list(filter(None, hooks))
