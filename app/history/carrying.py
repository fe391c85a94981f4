"""Carrying a conversation on: with another agent, from an earlier message, or in a fresh session."""

import asyncio
import secrets
from dataclasses import dataclass, replace
from pathlib import Path

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.conversations import Conversations
from tripod.app.conversation.entries import Message, Notice, Prose, read_body
from tripod.app.conversation.refusal import Refusal
from tripod.app.conversation.status import Carried
from tripod.app.history.ancestry import lineage
from tripod.app.history.brief import write_brief
from tripod.app.history.export import as_markdown
from tripod.app.store.rows import EntryRow
from tripod.app.store.snapshot import Snapshot
from tripod.app.store.store import Store
from tripod.app.workspace import attachments
from tripod.app.workspace.attachments import Attachment
from tripod.legs.leg import Leg

_LOOKED_BACK = 10
_BRIEF_END = "My next message follows."


@dataclass(frozen=True)
class Carrier:
    store: Store
    conversations: Conversations

    async def hand_over(self, source: Conversation, leg: Leg, brief: str) -> Conversation:
        heir = self._begin(source, leg, "Handed over from")
        transcript = await self._write_transcript(source, heir)
        message = Message(brief, attachments=(transcript,))
        await heir.send(secrets.token_hex(8), message)
        return await self.announce(source, heir, f"Handed over to {leg.name} in")

    async def fork(self, source: Conversation, entry_id: int, text: str) -> Conversation:
        row = await self.store.read(lambda snapshot: snapshot.entry(source.id, entry_id))
        if not row or not isinstance(original := read_body(row), Message):
            raise Refusal("A fork starts from one of your own messages.")
        if not (text.strip() or original.attachments):
            raise Refusal("The message cannot be empty.")
        heir = self._begin(source, source.dialogue.leg, "Forked from")
        heir.dialogue.status.ancestor = (source.id, row.position)
        if carried := await self._carried(source, heir, row.position):
            answer = await self.store.read(lambda snapshot: _answer_before(snapshot, source.id, row))
            session = source.dialogue.status.session_id if answer else ""
            heir.dialogue.status.carried = replace(carried, fork_of=session, fork_after=answer)
        else:
            heir.dialogue.transcript.notify(
                Notice("Nothing came before this message, so the session is fresh.")
            )
        heir.dialogue.status.chosen = source.dialogue.status.chosen
        context = tuple(part for part in original.context if not part.endswith(_BRIEF_END))
        message = Message(text, attachments=original.attachments, context=context)
        await heir.send(secrets.token_hex(8), message)
        return await self.announce(source, heir, "Forked into")

    async def move(self, source: Conversation, project: Path) -> Conversation:
        """An agent's session belongs to its folder, so going on in another takes a new one."""
        heir = self._begin(source, source.dialogue.leg, "Carried on from", project)
        heir.dialogue.status.ancestor = (source.id, source.dialogue.transcript.last_position + 1)
        heir.dialogue.status.carried = await self._carried(source, heir)
        heir.dialogue.status.chosen = source.dialogue.status.chosen
        return heir

    async def into_fresh_session(self, conversation: Conversation) -> None:
        await conversation.retry(fresh_session=True, carried=await self._carried(conversation, conversation))

    async def announce(self, source: Conversation, heir: Conversation, looking_on: str) -> Conversation:
        source.dialogue.transcript.notify(Notice(looking_on, link=heir.id, link_text="a new conversation"))
        await source.save()
        return heir

    def _begin(
        self, source: Conversation, leg: Leg, looking_back: str, project: Path | None = None
    ) -> Conversation:
        was = source.dialogue.summary
        heir = self.conversations.draft(leg, project or Path(was.project))
        heir.dialogue.status.title, heir.dialogue.status.named = was.title, bool(was.title)
        heir.dialogue.status.approvals = source.dialogue.status.approvals
        heir.dialogue.status.home = "" if project else source.dialogue.status.home
        heir.dialogue.transcript.notify(
            Notice(looking_back, link=was.id, link_text=f"{was.title} ({was.agent_name})")
        )
        return heir

    async def _carried(
        self, source: Conversation, heir: Conversation, before: int | None = None
    ) -> Carried | None:
        chat = source.dialogue.summary
        if not (brief := await self.store.read(lambda snapshot: write_brief(snapshot, chat, before))):
            return None
        transcript = await self._write_transcript(source, heir, before)
        return Carried(f"{brief}\n\nThe whole transcript is in {transcript.path}\n\n{_BRIEF_END}")

    async def _write_transcript(
        self, source: Conversation, heir: Conversation, before: int | None = None
    ) -> Attachment:
        def whole(snapshot: Snapshot) -> bytes:
            return "\n".join(
                as_markdown(snapshot, *part) for part in lineage(snapshot, source.id, before)
            ).encode()

        data = await self.store.read(whole)

        def write() -> Attachment:
            with attachments.create(heir.attachments, "transcript.md") as file:
                file.write(data)
            return Attachment(file.name, len(data), attachments.TEXT)

        try:
            return await asyncio.to_thread(write)
        except OSError as error:
            raise Refusal(f"The transcript could not be written: {error.strerror}.") from None


def _answer_before(snapshot: Snapshot, conversation: str, message: EntryRow) -> str:
    """The agent's own id for the answer that ended the turn before; empty if it ended some other way."""
    earlier = snapshot.newest_entries(conversation, _LOOKED_BACK, message.position)
    last = next(
        (row for row in reversed(earlier) if row.kind not in ("notice", "interlude", "plan", "changes")), None
    )
    whole = last and last.kind == "agent" and last.turn != message.turn and isinstance(read_body(last), Prose)
    return last.source_id if last and whole else ""
