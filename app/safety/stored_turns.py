"""Attributes a turn's changes from its stored calls, when nobody watched the turn to its end."""

import math
from dataclasses import replace
from pathlib import Path

from tripod.app.conversation.model.changes import Changed
from tripod.app.conversation.model.entries import Tool, read_body
from tripod.app.safety.attribution import attribute_afterwards
from tripod.app.safety.shift import Act, may_act
from tripod.app.store import queries
from tripod.app.store.rows import EntryRow
from tripod.app.store.snapshot import Snapshot
from tripod.app.workspace.checkpoints.versions import Origin, Versions
from tripod.legs.leg import Leg
from tripod.legs.tools import ToolCall


def stored_acts(snapshot: Snapshot, conversation: str, turn: int, leg: Leg) -> list[Act]:
    chat, acts = snapshot.conversation(conversation), []
    for row in queries.entries_in_turn(snapshot, conversation, turn, "tool"):
        if chat and isinstance(tool := read_body(row), Tool) and may_act(tool.call, leg) and not tool.by_user:
            project = Path(chat.summary.project)
            acts.append(act := Act(project, ToolCall(), tool.started, tool.started, tool.ended or math.inf))
            act.update(tool.call, leg)
    return acts


def with_origins(
    snapshot: Snapshot, conversation: str, row: EntryRow, leg: Leg, versions: Versions
) -> Changed:
    """An entry from before origins were stored took all that changed during a command for the agent's."""
    body = read_body(row)
    if not isinstance(body, Changed):
        return Changed()
    if body.has_origins or body.deed:
        return body
    acts = stored_acts(snapshot, conversation, row.turn, leg)
    origin, doubt = (
        (Origin.COMMAND, "")
        if any(act.is_command for act in acts)
        else (Origin.UNSURE, "No edit of the turn explains it")
    )
    files = attribute_afterwards(versions, body.files, acts, origin, doubt)
    return replace(
        body, files=tuple(replace(one, origin=Origin.UNSURE) if one.doubt else one for one in files)
    )
