"""A project's shared memory."""

from dataclasses import dataclass
from typing import get_args

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import ContextProvider
from tripod.app.conversation.model.entries import Notice
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.registry import Conversations
from tripod.app.settings.approvals import Approvals
from tripod.app.store import listing
from tripod.app.store.notes import Note, add_note, change_note, notes_of, remove_note
from tripod.app.store.rows import Summary
from tripod.app.store.store import Store
from tripod.app.team.definitions import NoteKind, Notes

KINDS: tuple[str, ...] = get_args(NoteKind)
USER = "the user"
LONGEST_NOTE = 10_000
_INDEXED, _LISTED, _LINE = 10, 100, 200
_NEIGHBOURS = 15


@dataclass(frozen=True)
class Notebook:
    project: str
    store: Store
    conversations: Conversations

    async def notes(self) -> list[Note]:
        return await self.store.read(lambda db: notes_of(db, self.project))

    async def note(self, id: int) -> Note:
        if found := next((note for note in await self.notes() if note.id == id), None):
            return found
        raise Refusal(f"This project has no note {id}.")

    async def neighbours(self, of: str) -> list[Summary]:
        """The conversations that a note is likeliest to be for."""
        recent = await self.store.read(lambda db: listing.listed(db, _LISTED, project=self.project))
        return [one for one in recent if one.used and not one.imported and one.id != of][:_NEIGHBOURS]

    async def write(
        self, kind: str, text: str, author: str, *, over: Note | None = None, to: str = ""
    ) -> Note:
        if kind not in KINDS:
            raise Refusal(f"A note is one of: {', '.join(KINDS)}.")
        if not 0 < len(text := text.replace("\r\n", "\n").strip()) <= LONGEST_NOTE:
            raise Refusal(f"A note has from 1 to {LONGEST_NOTE:,} characters.")
        reader = await self.conversations.get(to) if to else None
        if to and (not reader or reader.home_project != self.project or reader.summary.deleted):
            raise Refusal(f"This project has no conversation {to}.")
        note = await self.store.write(
            lambda database: (
                change_note(database, over, kind, text, author)
                if over
                else add_note(database, self.project, kind, text, author)
            )
        )
        if not note:
            raise Refusal("That note has just been changed by someone else. Read it again.")
        if reader:
            tell(reader, note)
            reader.notify(Notice(f"A note from {author} goes with your next message.", output=text))
            await reader.save()
        return note

    async def remove(self, id: int) -> None:
        await self.store.write(lambda database: remove_note(database, self.project, id))


def tell(conversation: Conversation, note: Note) -> None:
    conversation.add_context(f"A note for you from {note.author} ({note.kind}):\n{note.text}")


class NotesTool(ContextProvider):
    def __init__(self, conversation: Conversation, store: Store, conversations: Conversations) -> None:
        self._conversation = conversation
        self._store, self._conversations = store, conversations
        self._texts_seen: dict[int, str] = {}

    @property
    def notebook(self) -> Notebook:
        return Notebook(self._conversation.home_project, self._store, self._conversations)

    async def before_message(self) -> None:
        if self._is_new:
            if notes := await self.notebook.notes():
                self._conversation.add_context(
                    f"This project's latest notes, for background:\n{_index(notes, _INDEXED)}"
                )
            self._conversation.mark_briefed()

    async def by_the_way(self, text: str) -> Notice:
        first, _, rest = text.partition(":")
        kind, text = (first.lower(), rest) if first.lower() in KINDS else (KINDS[0], text)
        if not text.strip():
            raise Refusal("Type the note after /btw.")
        note = await self.notebook.write(kind, text, USER)
        if not self._is_new:
            tell(self._conversation, note)
        return Notice(f"Noted, as a {kind}: {note.text}")

    async def use(self, given: Notes) -> str:
        notebook, summary = self.notebook, self._conversation.summary
        known = await notebook.note(given.id) if given.id else None
        if known and self._texts_seen.get(known.id) != known.text:
            self._texts_seen[known.id] = known.text
            if given.text:
                raise Refusal(f"Nothing was saved. Read the note as it is now, then try again:\n{known.text}")
        if given.text:
            await self._require_no_looser(given.to)
            kind = given.kind or (known.kind if known else KINDS[0])
            note = await notebook.write(kind, given.text, summary.agent_name, over=known, to=given.to)
            self._texts_seen[note.id] = note.text
            return f"Saved as note {note.id}."
        if known:
            return f"{known.kind}, by {known.author}:\n{known.text}"
        notes = [note for note in await notebook.notes() if given.kind in (None, note.kind)]
        others = (
            f"\n- {one.id}: {one.title} ({one.agent_name})" for one in await notebook.neighbours(summary.id)
        )
        index = _index(notes, _LISTED) or "There are no notes."
        return f"{index}\n\nOther conversations:{''.join(others) or ' none'}"

    async def _require_no_looser(self, to: str) -> None:
        """The note would be an instruction to an agent that is not confined."""
        reader = await self.notebook.conversations.get(to) if to else None
        if (
            reader
            and self._conversation.status.sandbox.confined
            and reader.status.approvals is not Approvals.SANDBOXED
        ):
            raise Refusal("From the sandbox, a note can be addressed only to a Sandboxed conversation.")

    @property
    def _is_new(self) -> bool:
        return not (self._conversation.status.briefed or self._conversation.status.remembers)


def _index(notes: list[Note], most: int) -> str:
    def line(note: Note) -> str:
        text = " ".join(note.text.split())
        return f"- {note.id} ({note.kind}, by {note.author}): {text[:_LINE]}{'…' * (len(text) > _LINE)}"

    return "\n".join((*map(line, notes[:most]), *[f"- and {len(notes) - most} older"] * (len(notes) > most)))
