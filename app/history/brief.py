"""What another agent, or a fresh session, needs in order to carry a conversation on. Its size is bounded."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from tripod.app.conversation.model.context_change import ContextChange
from tripod.app.conversation.model.entries import Body, Changed, Message, Notice, Plan, Prose, Tool, read_body
from tripod.app.conversation.model.prompt_text import BRIEF_OPENING
from tripod.app.history.ancestry import context_at
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import EntryRow, Summary
from tripod.app.text import two_ends

_WHOLE = 4000
_EARLIER_TURNS, _EARLIER_TURN_LENGTH = 2, 1000
_REQUESTS, _FILES, _CALLS, _LINE = 30, 50, 8, 240


@dataclass
class _Turn:
    request: str
    bodies: list[Body] = field(default_factory=list)


def write_brief(db: ReadTransaction, chat: Summary, before: int | None = None) -> str:
    """Empty when the user has said nothing yet."""
    turns: list[_Turn] = []
    for id, row in _rows(db, chat.id, before):
        body = read_body(row)
        if isinstance(body, Message):
            turns.append(
                _Turn(" ".join((body.text, *(f"[{file.path}]" for file in body.attachments))).strip())
            )
        elif isinstance(body, ContextChange):
            if row.kind == "cleared" and body.summary:
                turns.append(_Turn(f"Implement this plan:\n\n{body.summary}"))
        elif turns and row.kind not in ("thought", "interlude"):
            growing = "".join(part.text for part in db.parts_of(id, [row]))
            turns[-1].bodies.append(Prose(growing) if growing else body)
    return "\n\n".join(_sections(chat, turns)) if turns else ""


def _rows(db: ReadTransaction, conversation: str, before: int | None) -> Iterator[tuple[str, EntryRow]]:
    for id, rows in context_at(db, conversation, before).items():
        yield from ((id, row) for row in db.with_children(id, rows))


def _sections(chat: Summary, turns: list[_Turn]) -> Iterator[str]:
    yield f"{BRIEF_OPENING} {chat.agent_name} in this project."
    yield f"## My first request\n\n{two_ends(turns[0].request, _WHOLE, _WHOLE)}"
    recent = max(len(turns) - 1 - _EARLIER_TURNS, 0)
    if between := turns[1:recent]:
        yield "## My later requests\n\n" + _bullets([turn.request for turn in between], _REQUESTS)
    yield "## The latest turns"
    for turn in turns[recent:]:
        yield from _told(chat, turn, _WHOLE if turn is turns[-1] else _EARLIER_TURN_LENGTH, turn is turns[0])
    bodies = [body for turn in turns for body in turn.bodies]
    edits = (body.call for body in bodies if isinstance(body, Tool) and body.call.status == "completed")
    edited = (_within(chat, change.path) for call in edits for change in call.changes)
    checkpointed = (file.path for body in bodies if isinstance(body, Changed) for file in body.files)
    if files := list(dict.fromkeys((*edited, *checkpointed))):
        yield "## Files changed\n\n" + _bullets(files, _FILES)
    plan = next((body for body in reversed(bodies) if isinstance(body, Plan)), Plan(()))
    if open_steps := [step.text for step in plan.open_steps]:
        yield "## Open plan items\n\n" + "\n".join(f"- [ ] {text}" for text in open_steps)


def _told(chat: Summary, turn: _Turn, length: int, is_first: bool) -> Iterator[str]:
    yield "**Me:** " + ("(my first request)" if is_first else two_ends(turn.request, length, length))
    calls = [body.call for body in turn.bodies if isinstance(body, Tool)]
    if commands := [f"`{call.command}` ({call.status})" for call in calls if call.command]:
        yield "Commands run:\n" + _bullets(commands, _CALLS)
    if said := "\n\n".join(body.text for body in turn.bodies if isinstance(body, Prose)):
        yield f"**{chat.agent_name}:** {two_ends(said, length, length)}"
    for notice in [body for body in turn.bodies if isinstance(body, Notice) and not body.link][-1:]:
        yield f"({_one_line(f'{notice.text} {notice.output}')})"


def _bullets(items: list[str], most: int) -> str:
    left_out = [f"({len(items) - most} earlier ones are in the transcript)"] if len(items) > most else []
    return "\n".join(f"- {_one_line(item)}" for item in (*left_out, *items[-most:]))


def _one_line(text: str) -> str:
    line = " ".join(text[: _LINE * 4].split())
    return line if len(line) <= _LINE else line[:_LINE] + "…"


def _within(chat: Summary, path: str) -> str:
    file = PurePath(path)
    return str(file.relative_to(chat.project)) if file.is_relative_to(chat.project) else path
