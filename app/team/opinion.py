"""A second opinion: another agent reviews one turn's diff."""

import asyncio
import secrets
from collections.abc import Iterable
from pathlib import Path

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.entries import Message, read_body
from tripod.app.conversation.model.errors import Refusal
from tripod.app.diffing import unified_hunks
from tripod.app.safety.undo import Scope, Undo
from tripod.app.store import queries
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.team.child_conversations import ChildConversations, start_no_looser_than
from tripod.app.text import two_ends
from tripod.app.workspace.checkpoints.texts import as_text
from tripod.app.workspace.checkpoints.versions import CheckpointError, FileChange, Versions
from tripod.legs.leg import Leg

LONGEST_DIFF, _REQUEST_ENDS = 200_000, 3000
_ASKING = (
    "Review the change that {author} made to this project. Look for bugs, missed cases and whatever the "
    "request asks for and it does not do. Give your findings, worst first. Do not change any file."
)


async def ask_opinion(
    undo: Undo, child_conversations: ChildConversations, entry: int, leg: Leg
) -> Conversation:
    source = undo.conversation
    chat = source.summary
    if not (files := (await undo.changes(Scope(entry))).files):
        raise Refusal("That turn has no diff to review.")
    diff = await asyncio.to_thread(_unified, undo.snapshot_registry.of(Path(chat.project)).versions, files)
    request = await child_conversations.store.read(lambda db: _request(db, chat.id, entry))
    context = (f"<request>\n{request}\n</request>", f"<diff>\n{diff}</diff>")
    child = child_conversations.child_of(
        source, leg, f"Second opinion on: {request}", f"{leg.name} was asked:"
    )
    await start_no_looser_than(child, source, child_conversations.safety)
    await child.send(secrets.token_hex(8), Message(_ASKING.format(author=chat.agent_name), context=context))
    return child


def _request(db: ReadTransaction, conversation: str, entry: int) -> str:
    row = db.entry(conversation, entry)
    bodies = map(read_body, queries.entries_in_turn(db, conversation, row.turn, "user") if row else ())
    text = "\n\n".join(body.text for body in bodies if isinstance(body, Message))
    return two_ends(text, _REQUEST_ENDS, _REQUEST_ENDS)


def _unified(versions: Versions, changes: Iterable[FileChange]) -> str:
    diff = ""
    for change in changes:
        try:
            if len(diff) > LONGEST_DIFF:
                raise CheckpointError("There is no room for its diff")
            text = as_text(versions, change)
            sides = (side.splitlines() for side in (text.old or "", text.new))
            names = (change.path if version else "/dev/null" for version in (change.old, change.new))
            lines = (f"--- {next(names)}", f"+++ {next(names)}", *unified_hunks(*sides))
            diff += two_ends("\n".join(lines), LONGEST_DIFF, 1) + "\n"
        except CheckpointError as why:
            diff += f"{change.path} was {change.verb}. {why}.\n"
    return diff
