"""The `checklist` tool. Tripod keeps the list, and reminds an agent that may have lost it."""

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import Observer
from tripod.app.conversation.model.entries import Message, Plan
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.prompt_text import CHECKLIST_OPENING
from tripod.app.team.definitions import Checklist
from tripod.legs.tools import Step


def as_text(plan: Plan | None) -> str:
    if not plan:
        return "The checklist is empty."
    lines = ((" " if step in plan.open_steps else "x", step) for step in plan.steps)
    return "\n".join(
        f"- [{mark}] {step.text}{step.evidence and f' ({step.evidence})'}" for mark, step in lines
    )


class ChecklistTool(Observer):
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation

    async def use(self, given: Checklist) -> str:
        if unproven := next((item for item in given.items if item.done and not item.evidence), None):
            raise Refusal(f"“{unproven.text}” is marked done, and has no evidence. The list was not changed.")
        if given.items:
            steps = (
                Step(item.text, "completed" if item.done else "pending", item.evidence)
                for item in given.items
            )
            self._conversation.set_plan(tuple(steps), is_tripods=True)
            await self._conversation.save()
        return as_text(self._conversation.status.plan)

    def message_posted(self, message: Message) -> None:
        """No agent says reliably that it has compacted, so an unfinished list goes with every message."""
        plan = self._conversation.status.plan
        self._conversation.remove_context(CHECKLIST_OPENING)
        if plan and plan.is_tripods and plan.open_steps and not message.round:
            self._conversation.add_context(CHECKLIST_OPENING + as_text(plan))
