"""Takes turns back, and returns to them. Each line of turns has a session of its own, which stays whole."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from tripod.app.conversation.core.transcript import Entry, Transcript
from tripod.app.conversation.model.context_change import ContextChange
from tripod.app.conversation.model.entries import Changed, Message, read_body
from tripod.app.conversation.model.prompt_text import NEWS_OPENING, is_checklist
from tripod.app.conversation.model.status import Carried, Status
from tripod.app.conversation.model.transitions import Delivery
from tripod.app.store.rows import EntryRow

# The fields of `Status` that belong to one line of turns.
_OF_SESSION = (
    "session_id remembers session_start copied_until carried usage overflowed_at has_images briefed "
    "plan plan_entry shell_output"
)


def in_context(messages: Iterable[EntryRow]) -> list[EntryRow]:
    """Those that the model has, or may have."""
    return [
        row
        for row in messages
        if isinstance(message := read_body(row), Message)
        and message.delivery in (Delivery.DELIVERED, Delivery.UNCERTAIN)
        and not message.abandoned_at
    ]


class GoingBack:
    """`messages` are all of the conversation's, and so are `changes`, each with its turn."""

    def __init__(
        self,
        transcript: Transcript,
        status: Status,
        messages: Sequence[EntryRow],
        changes: Sequence[tuple[int, Changed]],
        plan: EntryRow | None,
    ) -> None:
        self._transcript = transcript
        self._status = status
        self._messages = messages
        self._current = in_context(messages)
        self._changes = changes
        self._plan = plan

    def first_from(self, position: int) -> EntryRow | None:
        return next((row for row in self._current if row.position >= position), None)

    def take_back(self, first: EntryRow, carried: Carried | None, session_start: int, cause: str) -> None:
        status, later = self._status, [row for row in self._current if row.position >= first.position]
        self._leave(later, f"{cause} The model no longer has {_turns(len(later))} above.")
        status.carried = carried and replace(carried, back_to=first.position)
        status.session_id, status.session_start = "", session_start
        status.usage, status.overflowed_at, status.shell_output = None, 0, ()
        self._tell_again(later)
        # A checklist keeps its id, and moves to the end once in each turn that changes it.
        if self._plan and (self._plan.position > first.position or self._plan.turn == first.turn):
            status.plan, status.plan_entry = None, 0

    def return_to(self, rewind: EntryRow) -> None:
        entry = Entry.from_row(rewind)
        body = entry.body
        assert isinstance(body, ContextChange)
        wanted, had = set(body.left_messages), {row.id for row in self._current}
        restored = [row for row in self._messages if row.id in wanted and row.id not in had]
        left = [row for row in self._current if row.id not in wanted]
        text = f"Returned. The model has {_turns(len(restored))} from before again"
        self._leave(left, f"{text}, in place of {_turns(len(left))}." if left else f"{text}.")
        self._mark(restored, 0)
        self._tell_again(left, restored)
        spent = replace(body, left_status="", left_messages=(), changed_files=False)
        self._transcript.change(entry, spent, open=False)
        before = Status.from_json(body.left_status)
        for name in _OF_SESSION.split():
            setattr(self._status, name, getattr(before, name))
        if before.title and not self._status.named:
            self._status.title = before.title

    def _tell_again(self, left: Iterable[EntryRow], restored: Iterable[EntryRow] = ()) -> None:
        """News, such as of an undo, stays true when the message that it went with is taken back."""
        known, lost = Counter(_news_in(restored)), []
        for news in _news_in(left):
            known[news] -= 1
            if known[news] < 0:
                lost.append(news)
        self._status.news = (*lost, *self._status.news)

    def _leave(self, messages: Sequence[EntryRow], text: str) -> None:
        body, self._status.limit_stop = ContextChange(text), None
        if messages:
            body = replace(
                body,
                left_status=Status(
                    **{name: getattr(self._status, name) for name in (*_OF_SESSION.split(), "title")}
                ).to_json(),
                left_messages=tuple(row.id for row in self._current),
                taken_back=len(messages),
                changed_files=self._left_changes({row.turn for row in messages}),
            )
        self._mark(messages, self._transcript.add("rewind", body).position)

    def _left_changes(self, turns: set[int]) -> bool:
        """An undo within those turns may have put every file back."""
        files = [
            file for turn, body in self._changes if turn in turns for file in (*body.files, *body.others)
        ]
        return {file.path: file.old for file in reversed(files)} != {file.path: file.new for file in files}

    def _mark(self, messages: Iterable[EntryRow], abandoned_at: int) -> None:
        for entry in map(Entry.from_row, messages):
            assert isinstance(entry.body, Message)
            self._transcript.change(entry, replace(entry.body, abandoned_at=abandoned_at), open=False)


def _news_in(messages: Iterable[EntryRow]) -> list[str]:
    return [
        part.removeprefix(f"{NEWS_OPENING} ")
        for row in messages
        if isinstance(message := read_body(row), Message)
        for part in message.context
        if part.startswith(NEWS_OPENING) and not is_checklist(part)
    ]


def _turns(count: int) -> str:
    return "1 turn" if count == 1 else f"{count} turns"
