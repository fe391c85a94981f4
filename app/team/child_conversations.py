"""Begins conversations that work for another, never with looser approvals."""

from dataclasses import dataclass

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.entries import Notice
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.states import State
from tripod.app.conversation.model.status import title_from
from tripod.app.conversation.registry import Conversations
from tripod.app.roster.roster import Roster
from tripod.app.safety.approver import NAMES, obstacle_to
from tripod.app.safety.safety import Safety
from tripod.app.settings.approvals import Approvals
from tripod.app.store.store import Store
from tripod.legs.leg import Leg


@dataclass(frozen=True)
class ChildConversations:
    store: Store
    roster: Roster
    conversations: Conversations
    safety: Safety

    def agents(self) -> list[Leg]:
        return [
            candidate.leg
            for candidate in self.roster.candidates
            if candidate.programs and not candidate.leg.is_remote
        ]

    def delegates(self) -> list[Leg]:
        """Those that an agent may start."""
        return [leg for leg in self.agents() if not leg.untested]

    def child_of(self, parent: Conversation, leg: Leg, title: str, announcement: str) -> Conversation:
        approver = self.safety.approver_of(parent)
        wanted = approver.setting if self.safety.is_sandboxed(parent) else approver.gate_setting_for_others
        for needed in (approver.gate_setting_for_others, wanted):
            if obstacle := obstacle_to(needed, leg):
                raise Refusal(f"{leg.name} would need the approvals “{NAMES[needed]}”. {obstacle}")
        child = self.conversations.derive(
            parent, leg, "Working for", title=title_from(title), approvals=wanted, as_child=True
        )
        parent.notify(Notice(announcement, link=child.id, link_text=child.status.title))
        return child


async def start_no_looser_than(child: Conversation, parent: Conversation, safety: Safety) -> None:
    approver = safety.approver_of(child)
    wanted = safety.approver_of(parent).gate_setting_for_others
    # What it had for its parent's sake ends when the parent no longer needs that.
    own = Approvals.AGENT if safety.is_sandboxed(child) else approver.setting
    gate = max(own, wanted, key=list(Approvals).index)
    if is_sandboxed := safety.is_sandboxed(parent) or safety.is_sandboxed(child):
        approver.choose(Approvals.SANDBOXED, also_asks=gate is Approvals.ASK)
    else:
        approver.choose(gate)
    if wanted is Approvals.AGENT and not is_sandboxed:
        return
    await (child.retry() if child.state is State.FAILED else child.wake(typing=True))
    await child.started()
    if child.state is State.FAILED:
        raise Refusal(f"The task was not given, since {child.leg.name} did not start.")
    if wanted is not Approvals.AGENT and (problem := child.status.ungated):
        raise Refusal(f"The task was not given, since “{NAMES[wanted]}” cannot be enforced. {problem}")
