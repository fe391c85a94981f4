"""What a finished turn of many calls folds to."""

from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock

from tripod.app.conversation.model.entries import Changed, Notice, Question, Tool, read_body
from tripod.app.store import queries, turns
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import EntryRow, TurnRow
from tripod.legs.tools import ToolCall

MOST_CALLS_UNFOLDED = 20
_MOST_REMEMBERED = 200
UNTIMED = ("replayed", "interrupted")
_STEPS = ("run", "thought", "agent", "interlude", "plan")


@dataclass(frozen=True)
class Fold:
    turn: int
    # The positions of the first and the last entry that it hides, and the entries between that stay in view.
    first: int
    last: int
    kept: tuple[int, ...]
    # Among them is the last answer, if a call came after it.
    answer: int
    # None if its end was not seen.
    seconds: float | None
    calls: int
    files: int
    failed: int
    last_failed: ToolCall | None
    outcome: str
    revision: int

    def covers(self, row: EntryRow) -> bool:
        return self.first <= row.position <= self.last


# Making one reads every call of the turn.
_remembered: OrderedDict[tuple[str, TurnRow, turns.Extent], Fold | None] = OrderedDict()
_remembering = Lock()


def is_step(row: EntryRow, body: object) -> bool:
    """Whether a fold hides it. Warnings, what the user said or ran, and most questions stay in view."""
    if isinstance(body, Question):
        # A form's answers and a plan are worth reading again.
        is_allowed = body.chosen is not None and body.chosen.kind.startswith("allow")
        return is_allowed and not body.form and body.call.kind != "switch_mode"
    if isinstance(body, Tool):
        return not (body.by_user or row.open)
    return body.severity == "info" and not body.link if isinstance(body, Notice) else row.kind in _STEPS


def fold_of(db: ReadTransaction, conversation: str, number: int, near: int | None = None) -> Fold | None:
    """`near` is a position in the turn, unless that is among the latest."""
    if not ((turn := turns.turn(db, conversation, number)) and turn.ended):
        return None
    extent = turns.extent_of(db, conversation, number, near)
    if extent.calls <= MOST_CALLS_UNFOLDED:
        return None
    with _remembering:
        if (key := (conversation, turn, extent)) not in _remembered:
            _remembered[key] = _summarise(
                queries.all_between(db, conversation, extent.after, extent.before), turn
            )
            if len(_remembered) > _MOST_REMEMBERED:
                _remembered.popitem(last=False)
        return _remembered[key]


def _summarise(rows: list[EntryRow], turn: TurnRow) -> Fold | None:
    bodies = [(row, _body_of(row)) for row in rows]
    own = [(row, body) for row, body in bodies if row.turn == turn.number]
    calls = [body.call for _, body in own if isinstance(body, Tool) and not body.by_user]
    steps = [row for row, body in own if not row.parent and row.kind != "notice" and is_step(row, body)]
    working = [row for row in steps if row.kind in ("tool", "run", "thought", "question")]
    if len(calls) <= MOST_CALLS_UNFOLDED or not working:
        return None
    first, last = steps[0].position, working[-1].position
    answer = next((row for row in reversed(steps) if row.kind == "agent"), None)
    answer_id = answer.id if answer and answer.position < last else 0
    kept = (
        row.id
        for row, body in bodies
        if row.id == answer_id or (first < row.position < last and not (row.parent or is_step(row, body)))
    )
    failed = [call for call in calls if call.status == "failed"]
    changed = (body for _, body in own if isinstance(body, Changed) and not body.deed)
    return Fold(
        *(turn.number, first, last, tuple(kept), answer_id),
        seconds=turn.ended - turn.started if turn.ended and turn.outcome not in UNTIMED else None,
        calls=len(calls),
        files=len({file.path for one in changed for file in one.files} or _edited(calls)),
        failed=len(failed),
        last_failed=failed[-1] if failed else None,
        outcome=turn.outcome,
        revision=max(row.revision for row in rows),
    )


def _edited(calls: list[ToolCall]) -> set[str]:
    """For a turn with no checkpoint."""
    return {change.path for call in calls if call.status == "completed" for change in call.changes}


def _body_of(row: EntryRow) -> object:
    """An entry that cannot be read is drawn as a fault."""
    with suppress(ValueError, KeyError):
        return read_body(row) if row.kind in ("tool", "notice", "changes", "question") else None
    return None
