"""Writes into a transcript what a replay has shown to be new, or gone."""

from collections.abc import Sequence
from dataclasses import replace

from tripod.app.conversation.core.context_rows import cleared, compacted
from tripod.app.conversation.core.replay_diff import Difference, summary_id
from tripod.app.conversation.core.state_machine import ConversationState
from tripod.app.conversation.core.tool_calls import show_call
from tripod.app.conversation.core.transcript import Entry, Transcript
from tripod.app.conversation.model.context_change import ContextChange
from tripod.app.conversation.model.entries import Kind, Message, Prose, Tool
from tripod.app.conversation.model.replay import SUMMARIES, ReplayedTurn
from tripod.app.conversation.model.status import title_from
from tripod.app.conversation.model.transitions import Delivery
from tripod.app.store.rows import EntryRow
from tripod.legs import history
from tripod.legs.tools import ToolCall
from tripod.legs.wire import Json, integer_at, text_at


def add_turn(machine: ConversationState, turn: ReplayedTurn) -> None:
    transcript = machine.transcript
    row, transcript.is_replaying = transcript.begin_turn(), True
    if turn.opener.get("sessionUpdate") == history.CLEARED:
        transcript.add("cleared", cleared(text_at(turn.opener, "plan")))
    elif turn.opener:
        _add_command(transcript, turn)
    elif turn.text or turn.images or turn.files:
        context = (*turn.context, *turn.files)
        message = Message(turn.text, Delivery.DELIVERED, context=context, images=len(turn.images))
        transcript.keep_images(transcript.add("user", message), turn.images)
        machine.status.title = machine.status.title or title_from(turn.text)
    for update in turn.updates:
        if update["sessionUpdate"] in (*SUMMARIES, "notice"):
            machine.activity.finish_prose()
        if update["sessionUpdate"] in SUMMARIES:
            _add_summary(transcript, update)
        else:
            machine.updates.handle_content(update)
    machine.activity.settle()
    transcript.end_turn(row, "replayed")
    transcript.is_replaying = False


def mark_changes(transcript: Transcript, difference: Difference) -> None:
    for update, following in difference.missed:
        _add_summary(transcript, update).position = following - 1
    for entry in map(Entry.from_row, difference.arrived):
        assert isinstance(entry.body, Message)
        transcript.change(entry, entry.body.with_delivery(Delivery.DELIVERED), open=False)
    if rows := [turn.row for turn in difference.abandoned]:
        abandon(transcript, rows, "Rewound outside Tripod.")
    if rows := [turn.row for turn in difference.restored]:
        text = f"Restored outside Tripod. The model has {_turns(len(rows))} from above again."
        transcript.add("rewind", ContextChange(text))
        _set_abandoned(transcript, rows, 0)


def abandon(transcript: Transcript, messages: Sequence[EntryRow], cause: str) -> None:
    text = f"{cause} The model no longer has {_turns(len(messages))} above."
    _set_abandoned(transcript, messages, transcript.add("rewind", ContextChange(text)).position)


def fold_summary(transcript: Transcript, row: EntryRow) -> None:
    answer = Entry.from_row(row)
    assert isinstance(answer.body, Prose)
    answer.removed = True
    transcript.close(answer)
    folded = transcript.add("compaction", compacted(answer.body.text), source_id=row.source_id)
    folded.position, folded.turn = row.position, row.turn


def _set_abandoned(transcript: Transcript, rows: Sequence[EntryRow], position: int) -> None:
    for entry in map(Entry.from_row, rows):
        assert isinstance(entry.body, Message)
        transcript.change(entry, replace(entry.body, abandoned_at=position), open=False)


def _turns(count: int) -> str:
    return "1 turn" if count == 1 else f"{count} turns"


def _add_summary(transcript: Transcript, update: Json) -> Entry[ContextChange]:
    summary = history.text_of(update, "summary")
    kind: Kind = "compaction"
    body = compacted(summary)
    if update["sessionUpdate"] == history.BRANCH_SUMMARY:
        kind, body = "rewind", ContextChange("The model has a summary of the branch that was left.", summary)
    return transcript.add(kind, body, source_id=summary_id(update))


def _add_command(transcript: Transcript, turn: ReplayedTurn) -> None:
    exit_code = integer_at(turn.opener, "exitCode")
    call = ToolCall(
        kind="execute",
        status="failed" if exit_code else "completed",
        command=text_at(turn.opener, "command"),
        output=text_at(turn.opener, "output"),
        exit_code=exit_code,
    )
    entry = transcript.add("tool", Tool(call, transcript.now(), by_user=True), source_id=turn.key)
    show_call(transcript, entry, call, running=False)
