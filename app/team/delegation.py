"""The `delegate` tool. A child is an ordinary conversation, whose parent shows its questions."""

import asyncio
import secrets
from dataclasses import dataclass, replace
from pathlib import Path

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.conversations import Conversations
from tripod.app.conversation.dialogue import MID_TURN, State
from tripod.app.conversation.entries import Message, Notice, Question
from tripod.app.conversation.refusal import Refusal
from tripod.app.conversation.status import Approvals, title_from
from tripod.app.conversation.transcript import Entry
from tripod.app.conversation.watching import Watcher
from tripod.app.roster.roster import Roster
from tripod.app.safety.approver import NAMES, Approver, lack_of_gate
from tripod.app.store.bell import EVERYONE
from tripod.app.store.store import Store
from tripod.app.team.answers import last_answer
from tripod.app.team.definitions import Delegate
from tripod.legs.leg import Leg
from tripod.legs.tools import ToolCall
from tripod.legs.wire import Json

DEEPEST, MOST_AT_ONCE, MOST_CHILDREN = 2, 3, 20
_LONGEST_ANSWER = 40_000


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
        child.dialogue.transcript.notify(
            Notice("Working for", link=was.id, link_text=f"{was.title} ({was.agent_name})")
        )
        parent.dialogue.transcript.notify(Notice(announcement, link=child.id, link_text=status.title))
        parent.follow_up()
        return child


class Delegator(Watcher):
    _copied_to: Conversation

    def __init__(self, conversation: Conversation, nursery: Nursery) -> None:
        self._conversation = conversation
        self._dialogue = conversation.dialogue
        self._nursery = nursery
        self._waiting_calls = 0
        # As a child: the parent, while that waits, and its copy of each open question.
        self._parent: Conversation | None = None
        self._copies: dict[int, Entry[Question]] = {}

    async def use(self, given: Delegate) -> str:
        if self._waiting_calls >= MOST_AT_ONCE:
            raise Refusal(f"At most {MOST_AT_ONCE} tasks can be delegated at once.")
        self._waiting_calls += 1
        try:
            child = await (
                self._known_child(given.conversation) if given.conversation else self._new_child(given)
            )
            await child.dialogue.watchers.find(Delegator).work_for(self._conversation, given.task)
        finally:
            self._waiting_calls -= 1
        answer, trouble = await self._nursery.store.read(lambda snapshot: last_answer(snapshot, child.id))
        if len(answer) > _LONGEST_ANSWER:
            answer = "(Its beginning is left out.)\n" + answer[-_LONGEST_ANSWER:]
        report = "\n\n".join(
            filter(None, (answer, trouble, f'To follow up, give conversation="{child.id}".'))
        )
        if not answer:
            raise Refusal(f"{child.dialogue.leg.name} gave no answer. {report}")
        return report

    async def work_for(self, parent: Conversation, task: str) -> None:
        if self._parent or self._dialogue.state in MID_TURN:
            raise Refusal("That conversation is still working.")
        self._parent = parent
        try:
            await self._start_no_looser_than(parent)
            await self._conversation.send(secrets.token_hex(8), Message(task))
            with self._nursery.store.bell.listening(EVERYONE) as rung:
                while self._dialogue.state in (State.STARTING, *MID_TURN):
                    await rung.wait()
                    rung.clear()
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

    async def _start_no_looser_than(self, parent: Conversation) -> None:
        approver, wanted = (
            self._dialogue.watchers.find(Approver),
            parent.dialogue.watchers.find(Approver).setting_for_others,
        )
        approver.choose(max(approver.setting, wanted, key=list(Approvals).index))
        await self._conversation.wake(typing=True)
        await self._conversation.started()
        if wanted is not Approvals.AGENT and (problem := self._dialogue.status.ungated):
            raise Refusal(f"The task was not given, since “{NAMES[wanted]}” cannot be enforced. {problem}")

    async def _known_child(self, id: str) -> Conversation:
        child = await self._nursery.conversations.get(id)
        if (
            not child
            or child.dialogue.summary.parent != self._conversation.id
            or child.dialogue.summary.deleted
        ):
            raise Refusal(f"This conversation has no child {id}.")
        return child

    async def _new_child(self, given: Delegate) -> Conversation:
        nursery, id = self._nursery, self._conversation.id
        agents = nursery.agents()
        if not (
            leg := next(
                (leg for leg in agents if given.agent.lower() in (leg.id.lower(), leg.name.lower())), None
            )
        ):
            raise Refusal(f"agent must be one of: {', '.join(leg.id for leg in agents)}.")
        depth, above = 1, self._conversation
        while parent := await nursery.conversations.get(above.dialogue.summary.parent):
            depth, above = depth + 1, parent
        if depth > DEEPEST:
            raise Refusal(f"Delegation goes only {DEEPEST} deep. Do this task yourself.")
        if (
            len(
                await nursery.store.read(
                    lambda snapshot: snapshot.summaries("parent = ? AND NOT deleted", id)
                )
            )
            >= MOST_CHILDREN
        ):
            raise Refusal(f"A conversation can have {MOST_CHILDREN} children. Follow up with one of those.")
        return nursery.child_of(self._conversation, leg, given.task, f"Delegated to {leg.name}:")
