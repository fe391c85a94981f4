"""Begins conversations that work for another, never with looser approvals."""

from dataclasses import dataclass, replace
from pathlib import Path

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.entries import Notice
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.states import State
from tripod.app.conversation.model.status import title_from
from tripod.app.conversation.registry import Conversations
from tripod.app.roster.roster import Roster
from tripod.app.safety.approver import NAMES, Approver, lack_of_gate
from tripod.app.settings.approvals import Approvals
from tripod.app.store.store import Store
from tripod.legs.leg import Leg


@dataclass(frozen=True)
class Nursery:
    store: Store
    roster: Roster
    conversations: Conversations

    def agents(self) -> list[Leg]:
        return [
            candidate.leg
            for candidate in self.roster.candidates
            if candidate.programs and not candidate.leg.is_remote
        ]

    def child_of(self, parent: Conversation, leg: Leg, title: str, announcement: str) -> Conversation:
        wanted = parent.dialogue.watchers.find(Approver).setting_for_others
        if wanted is not Approvals.AGENT and (lack := lack_of_gate(leg)):
            raise Refusal(f"{leg.name} would need the approvals “{NAMES[wanted]}”. {lack}")
        was = parent.dialogue.summary
        child = self.conversations.draft(leg, Path(was.project))
        child.dialogue.summary = replace(child.dialogue.summary, parent=was.id)
        status = child.dialogue.status
        status.approvals, status.title, status.named = wanted, title_from(title), True
        status.home = parent.dialogue.status.home
        child.dialogue.transcript.notify(
            Notice("Working for", link=was.id, link_text=f"{was.title} ({was.agent_name})")
        )
        parent.dialogue.transcript.notify(Notice(announcement, link=child.id, link_text=status.title))
        parent.follow_up()
        return child


async def start_no_looser_than(child: Conversation, parent: Conversation) -> None:
    approver = child.dialogue.watchers.find(Approver)
    wanted = parent.dialogue.watchers.find(Approver).setting_for_others
    approver.choose(max(approver.setting, wanted, key=list(Approvals).index))
    if wanted is Approvals.AGENT:
        return
    await (child.retry() if child.dialogue.state is State.FAILED else child.wake(typing=True))
    await child.started()
    if child.dialogue.state is State.FAILED:
        raise Refusal(f"The task was not given, since {child.dialogue.leg.name} did not start.")
    if problem := child.dialogue.status.ungated:
        raise Refusal(f"The task was not given, since “{NAMES[wanted]}” cannot be enforced. {problem}")
