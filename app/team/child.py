"""A conversation while it works for another: that one shows its questions, and Stop stops both."""

import asyncio
import secrets
from dataclasses import replace

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.core.transcript import Entry
from tripod.app.conversation.hooks import Watcher
from tripod.app.conversation.model.entries import Message, Question
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.states import MID_TURN, State
from tripod.app.safety.checkpointer import Checkpointer
from tripod.app.store.bell import Bell
from tripod.app.team.nursery import start_no_looser_than
from tripod.legs.tools import ToolCall
from tripod.legs.wire import Json


class Child(Watcher):
    _copied_to: Conversation

    def __init__(self, conversation: Conversation, bell: Bell) -> None:
        self._conversation = conversation
        self._dialogue = conversation.dialogue
        self._bell = bell
        # The parent, while that waits, and its copy of each open question.
        self._parent: Conversation | None = None
        self._copies: dict[int, Entry[Question]] = {}

    async def work_for(self, parent: Conversation, task: str) -> None:
        if self._parent or self._dialogue.state in MID_TURN:
            raise Refusal("That conversation is still working.")
        self._parent = parent
        try:
            await start_no_looser_than(self._conversation, parent)
            own, parents = (one.dialogue.watchers.find(Checkpointer) for one in (self._conversation, parent))
            with own.working_for(parents):
                await self._conversation.send(secrets.token_hex(8), Message(task))
                await self._bell.wait_while(lambda: self._dialogue.state in (State.STARTING, *MID_TURN))
            self._dialogue.mark(read=True)
            await self._conversation.save()
        except asyncio.CancelledError:
            self._parent = None
            self._dialogue.stop()
            self._conversation.follow_up()
            raise
        finally:
            self._parent = None

    def stop_pressed(self) -> None:
        if parent := self._parent:
            self._parent = None
            parent.dialogue.stop()
            parent.follow_up()

    def question_opened(self, question: Entry[Question]) -> None:
        if not ((parent := self._parent) and question.open):
            return
        asker = f"{self._dialogue.leg.name}: {self._dialogue.status.title}"

        def copy() -> Question:
            return replace(question.body, asker=asker, call=replace(question.body.call, parent=""))

        def pass_back(reply: Json) -> None:
            if mine := self._copies.pop(question.id, None):
                self._dialogue.questions.close_as(question.id, mine.body, reply)
                self._conversation.follow_up()

        self._copies[question.id] = parent.dialogue.ask_own(
            copy, self._copy_id(question.source_id), pass_back
        )
        self._copied_to = parent
        parent.follow_up()

    def question_closed(self, question: Entry[Question]) -> None:
        if mine := self._copies.pop(question.id, None):
            self._copied_to.dialogue.questions.close_as(mine.id, question.body, {})
            self._copied_to.follow_up()

    def tool_changed(self, id: str, call: ToolCall) -> None:
        if self._copies:
            self._copied_to.dialogue.questions.tool_changed(self._copy_id(id))
            self._copied_to.follow_up()

    def _copy_id(self, tool_id: str) -> str:
        return f"{self._conversation.id}:{tool_id}"
