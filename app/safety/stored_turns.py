"""Attributes a turn's changes from its stored calls, when nobody watched the turn to its end."""

import math
from dataclasses import replace
from pathlib import Path

from tripod.app.conversation.model.changes import Changed
from tripod.app.conversation.model.entries import Tool, read_body
from tripod.app.safety.attribution import attribute_afterwards
from tripod.app.safety.work_period import Operation, may_act
from tripod.app.store import queries
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import EntryRow
from tripod.app.workspace.checkpoints.versions import Origin, Versions
from tripod.legs.leg import Leg
from tripod.legs.tools import ToolCall


def stored_acts(db: ReadTransaction, conversation: str, turn: int, leg: Leg) -> list[Operation]:
    chat, operations = db.conversation(conversation), []
    for row in queries.entries_in_turn(db, conversation, turn, "tool"):
        if chat and isinstance(tool := read_body(row), Tool) and may_act(tool.call, leg) and not tool.by_user:
            project = Path(chat.summary.project)
            operations.append(
                operation := Operation(
                    project, ToolCall(), tool.started, tool.started, tool.ended or math.inf
                )
            )
            operation.update(tool.call, leg)
    return operations


def with_origins(
    db: ReadTransaction, conversation: str, row: EntryRow, leg: Leg, versions: Versions
) -> Changed:
    """An entry from before origins were stored took all that changed during a command for the agent's."""
    body = read_body(row)
    if not isinstance(body, Changed):
        return Changed()
    if body.has_origins or body.deed:
        return body
    operations = stored_acts(db, conversation, row.turn, leg)
    origin, doubt = (
        (Origin.COMMAND, "")
        if any(operation.is_command for operation in operations)
        else (Origin.UNSURE, "No edit of the turn explains it")
    )
    files = attribute_afterwards(versions, body.files, operations, origin, doubt)
    return replace(
        body, files=tuple(replace(one, origin=Origin.UNSURE) if one.doubt else one for one in files)
    )
