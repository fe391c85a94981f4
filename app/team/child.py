"""A conversation while it works for another: that one shows its questions, and Stop stops both."""

import asyncio
import secrets
from dataclasses import replace

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import Observer
from tripod.app.conversation.model.entries import Message
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.events import QuestionEntry
from tripod.app.conversation.model.states import MID_TURN, State
from tripod.app.safety.safety import Safety
from tripod.app.store.notifier import Notifier
from tripod.app.team.child_conversations import start_no_looser_than
from tripod.legs.tools import ToolCall
from tripod.legs.wire import Json


class Child(Observer):
    def __init__(self, conversation: Conversation, safety: Safety, notifier: Notifier) -> None:
        self._conversation = conversation
        self._safety = safety
        self._notifier = notifier
        # The parent, while that waits.
        self._parent: Conversation | None = None
        # By each open question: the conversation that shows a copy of it, and the copy's entry there.
        self._copies: dict[int, tuple[Conversation, int]] = {}

    async def work_for(self, parent: Conversation, task: str) -> None:
        conversation, checkpointers = self._conversation, self._safety.checkpointers
        if self._parent or conversation.state in MID_TURN:
            raise Refusal("That conversation is still working.")
        self._parent = parent
        try:
            await start_no_looser_than(conversation, parent, self._safety)
            with checkpointers.of(conversation).working_for(checkpointers.of(parent)):
                await conversation.send(secrets.token_hex(8), Message(task))
                await self._notifier.wait_while(lambda: conversation.state in (State.STARTING, *MID_TURN))
            conversation.mark(read=True)
            await conversation.save()
        except asyncio.CancelledError:
            self._parent = None
            conversation.stop_turn()
            raise
        finally:
            self._parent = None

    def stop_pressed(self) -> None:
        if parent := self._parent:
            self._parent = None
            parent.stop_turn()

    def question_opened(self, question: QuestionEntry) -> None:
        conversation = self._conversation
        if not ((parent := self._parent) and conversation.open_question(question.id)):
            return

        def pass_back(copy: QuestionEntry, reply: Json) -> None:
            self._copies.pop(question.id, None)
            conversation.close_question(question.id, copy.body, reply)

        asker = f"{conversation.leg.name}: {conversation.status.title}"
        copy = replace(question.body, asker=asker, call=replace(question.body.call, parent=""))
        copy_id = parent.add_question(copy, f"{conversation.id}:{question.source_id}", pass_back)
        self._copies[question.id] = (parent, copy_id)

    def question_closed(self, question: QuestionEntry, reply: Json) -> None:
        if copied := self._copies.pop(question.id, None):
            parent, copy_id = copied
            parent.close_question(copy_id, question.body, {})

    def tool_changed(self, id: str, call: ToolCall) -> None:
        for entry_id, (parent, copy_id) in list(self._copies.items()):
            if question := self._conversation.open_question(entry_id):
                parent.update_question(copy_id, replace(question.call, parent=""))
