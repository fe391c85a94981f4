"""The `delegate` tool."""

from collections.abc import Callable

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.errors import Refusal
from tripod.app.roster.naming import legs_named
from tripod.app.store import queries
from tripod.app.team.answers import last_answer
from tripod.app.team.child import Child
from tripod.app.team.child_conversations import ChildConversations
from tripod.app.team.definitions import Delegate

DEEPEST, MOST_AT_ONCE, MOST_CHILDREN = 2, 3, 20
_LONGEST_ANSWER = 40_000


class DelegateTool:
    def __init__(
        self,
        conversation: Conversation,
        child_conversations: ChildConversations,
        as_child: Callable[[Conversation], Child],
    ) -> None:
        self._as_child = as_child
        self._conversation = conversation
        self._child_conversations = child_conversations
        self._waiting_calls = 0

    async def use(self, given: Delegate) -> str:
        if self._waiting_calls >= MOST_AT_ONCE:
            raise Refusal(f"At most {MOST_AT_ONCE} tasks can be delegated at once.")
        self._waiting_calls += 1
        try:
            child = await (
                self._known_child(given.conversation) if given.conversation else self._new_child(given)
            )
            await self._as_child(child).work_for(self._conversation, given.task)
        finally:
            self._waiting_calls -= 1
        answer, trouble = await self._child_conversations.store.read(lambda db: last_answer(db, child.id))
        if len(answer) > _LONGEST_ANSWER:
            answer = "(Its beginning is left out.)\n" + answer[-_LONGEST_ANSWER:]
        report = "\n\n".join(
            filter(None, (answer, trouble, f'To follow up, give conversation="{child.id}".'))
        )
        if not answer:
            raise Refusal(f"{child.leg.name} gave no answer. {report}")
        return report

    async def _known_child(self, id: str) -> Conversation:
        child = await self._child_conversations.conversations.get(id)
        if not child or child.summary.parent != self._conversation.id or child.summary.deleted:
            raise Refusal(f"This conversation has no child {id}.")
        return child

    async def _new_child(self, given: Delegate) -> Conversation:
        child_conversations, id = self._child_conversations, self._conversation.id
        agents = {leg.id: leg for leg in child_conversations.delegates()}
        named = [given.agent] if given.agent in agents else legs_named(agents.values(), given.agent)
        if len(named) != 1:
            raise Refusal(f"agent must be one of: {', '.join(agents)}.")
        depth, above = 1, self._conversation
        while parent := await child_conversations.conversations.get(above.summary.parent):
            depth, above = depth + 1, parent
        if depth > DEEPEST:
            raise Refusal(f"Delegation goes only {DEEPEST} deep. Do this task yourself.")
        children = await child_conversations.store.read(lambda db: queries.children_of(db, id))
        if len(children) >= MOST_CHILDREN:
            raise Refusal(f"A conversation can have {MOST_CHILDREN} children. Follow up with one of those.")
        leg = agents[named[0]]
        return child_conversations.child_of(self._conversation, leg, given.task, f"Delegated to {leg.name}:")
