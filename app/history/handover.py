"""Carrying a conversation on: with another agent, from an earlier message, or in a fresh session."""

import asyncio
import secrets
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.entries import Message, Notice, Prose, read_body
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.fork_point import ForkPoint
from tripod.app.conversation.model.prompt_text import BRIEF_END, is_checklist
from tripod.app.conversation.model.status import Carried, title_from
from tripod.app.conversation.registry import Conversations
from tripod.app.history.ancestry import context_at
from tripod.app.history.brief import write_brief
from tripod.app.history.export import context_as_markdown
from tripod.app.store import queries
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import EntryRow
from tripod.app.store.store import Store
from tripod.app.workspace import attachments
from tripod.app.workspace.attachments import Attachment
from tripod.legs.leg import Leg


@dataclass(frozen=True)
class Handover:
    store: Store
    conversations: Conversations

    async def hand_over(self, source: Conversation, leg: Leg, brief: str) -> Conversation:
        title = await self._title(source, "Handover")
        successor = self.conversations.derive(source, leg, "Handed over from", title=title)
        transcript = await self._write_transcript(source, successor)
        message = Message(brief, attachments=(transcript,))
        await successor.send(secrets.token_hex(8), message)
        await source.forget_limit()
        return await self.announce(source, successor, f"Handed over to {leg.name} in")

    async def fork(
        self, source: Conversation, entry_id: int, text: str, leg: Leg | None = None
    ) -> Conversation:
        """With `leg`, another agent takes the message."""
        row = await self.store.read(lambda db: db.entry(source.id, entry_id))
        if not row or not isinstance(original := read_body(row), Message):
            raise Refusal("A fork starts from one of your own messages.")
        message = reworded(original, text)
        title = await self._title(source, f"Retry with {leg.name}" if leg else "Fork")
        successor = self.conversations.derive(
            source, leg or source.leg, "Forked from", title=title, continues_before=row.position
        )
        if leg:
            carried = await self._carried(source, successor, row.position)
        else:
            carried = await self.carried_up_to(source, successor, row, await source.fork_point(row))
        successor.set_carried(carried)
        if not carried:
            successor.notify(Notice("Nothing came before this message, so the session is fresh."))
        await successor.send(secrets.token_hex(8), message)
        if leg:
            await source.forget_limit()
        return await self.announce(source, successor, f"Retried with {leg.name} in" if leg else "Forked into")

    async def move(self, source: Conversation, project: Path, home: str = "") -> Conversation:
        """An agent's session belongs to its folder, so going on in another takes a new one."""
        successor = self.conversations.derive(
            source,
            source.leg,
            "Carried on from",
            project=project,
            home=home,
            continues_before=source.last_position + 1,
        )
        successor.set_carried(await self._carried(source, successor))
        return successor

    async def into_fresh_session(self, conversation: Conversation) -> None:
        await conversation.retry(fresh_session=True, carried=await self._carried(conversation, conversation))

    async def leave_out(self, conversation: Conversation, entry_id: int) -> None:
        """Goes on in a session that has all that came before this message, and nothing from it on."""
        await conversation.leave_out(entry_id, partial(self.carried_up_to, conversation, conversation))

    async def announce(self, source: Conversation, successor: Conversation, looking_on: str) -> Conversation:
        source.notify(Notice(looking_on, link=successor.id, link_text="a new conversation"))
        await source.save()
        return successor

    async def _carried(
        self, source: Conversation, successor: Conversation, before: int | None = None
    ) -> Carried | None:
        chat = source.summary
        if not (brief := await self.store.read(lambda db: write_brief(db, chat, before))):
            return None
        transcript = await self._write_transcript(source, successor, before)
        return Carried(f"{brief}\n\nThe whole transcript is in {transcript.path}\n\n{BRIEF_END}")

    async def carried_up_to(
        self, source: Conversation, successor: Conversation, message: EntryRow, point: ForkPoint
    ) -> Carried | None:
        if not (carried := await self._carried(source, successor, message.position)):
            return None
        answer = await self.store.read(lambda db: _answer_before(db, source.id, message))
        return replace(carried, fork_of=point.session_id, fork_after=answer, fork_at=point.place)

    async def _title(self, source: Conversation, label: str) -> str:
        """The label comes first, since a list cuts the end of a title off."""
        others = await self.store.read(lambda db: queries.in_project(db, source.summary.project))
        taken = {other.title for other in others}
        labels = (label if number == 1 else f"{label} {number}" for number in count(1))
        titles = (title_from(f"{one}: {source.summary.title}") for one in labels)
        return next(title for title in titles if title not in taken)

    async def _write_transcript(
        self, source: Conversation, successor: Conversation, before: int | None = None
    ) -> Attachment:
        data = await self.store.read(lambda db: context_as_markdown(db, source.id, before).encode())

        def write() -> Attachment:
            with attachments.create(successor.attachments, "transcript.md") as file:
                file.write(data)
            return Attachment(file.name, len(data), attachments.TEXT)

        try:
            return await asyncio.to_thread(write)
        except OSError as error:
            raise Refusal(f"The transcript could not be written: {error.strerror}.") from None


def reworded(original: Message, text: str) -> Message:
    """With all that went with it, except a brief and the checklist, which the next session gets anew."""
    if not (text.strip() or original.attachments):
        raise Refusal("The message cannot be empty.")
    context = tuple(part for part in original.context if not (part.endswith(BRIEF_END) or is_checklist(part)))
    by_tripod = text == original.text and bool(original.by_tripod or original.fix or original.round)
    return Message(text, attachments=original.attachments, context=context, by_tripod=by_tripod)


def _answer_before(db: ReadTransaction, conversation: str, message: EntryRow) -> str:
    """The agent's own id for the answer that ended the turn before; empty if it ended some other way."""
    earlier = context_at(db, conversation, message.position).get(conversation, [])
    last = next(
        (row for row in reversed(earlier) if row.kind not in ("notice", "interlude", "plan", "changes")), None
    )
    whole = last and last.kind == "agent" and last.turn != message.turn and isinstance(read_body(last), Prose)
    return last.source_id if last and whole else ""
