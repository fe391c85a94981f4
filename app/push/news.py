"""Decides what is worth a push message, and when. It does no I/O, and is given the time."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tripod.app.branches.record import BranchRecord, Setup
from tripod.app.conversation.model.outcomes import Outcome
from tripod.app.conversation.model.states import AT_REST, State
from tripod.app.store.rows import Summary

# Long enough for a check, a held message or another round to begin.
SETTLE_SECONDS = 2
# With a conversation's page open but untouched for this long, the user counts as away from it.
AWAY_SECONDS = 30
_LONGEST_TITLE = 120
_ENDINGS: dict[str, str] = {
    Outcome.FAILED: "has failed",
    Outcome.INTERRUPTED: "was interrupted",
    Outcome.INCOMPLETE: "did not finish its answer",
}


@dataclass(frozen=True)
class PushMessage:
    """As the service worker reads it."""

    title: str
    body: str
    address: str


@dataclass
class _Unsent:
    summary: Summary
    # An open page clears the summary's outcome, even with nobody in front of it.
    outcome: str
    since: float


class News:
    def __init__(self, old: Iterable[Summary] = ()) -> None:
        self._standings = {summary.id: _standing(summary) for summary in old}
        self._unsent: dict[str, _Unsent] = {}
        self._last_used: dict[str, float] = {}

    @property
    def has_unsent(self) -> bool:
        return bool(self._unsent)

    def is_untold(self, summary: Summary) -> bool:
        """Whether a shutdown now would leave news of it that has not been sent."""
        standing = _standing(summary)
        is_new = standing not in ("", self._standings.get(summary.id))
        return is_new or summary.id in self._unsent or summary.state not in AT_REST

    def note_change(self, summary: Summary, now: float) -> None:
        id = summary.id
        # A child's questions are copied to its parent, and its end is a step of the parent's turn.
        if summary.parent or summary.state == State.STARTING:
            return
        before, standing = self._standings.pop(id, ""), _standing(summary)
        if standing:
            self._standings[id] = standing
        if standing and standing != before:
            self._unsent[id] = _Unsent(summary, summary.outcome, now)
        elif unsent := self._unsent.get(id):
            if _is_checking(unsent.summary):
                unsent.since = now
            unsent.summary = summary
            if summary.deleted or (standing != before and before == "waiting") or _is_working(summary):
                del self._unsent[id]

    def note_use(self, id: str, now: float) -> None:
        """The user has touched this conversation's page, and so has seen what it shows."""
        self._last_used[id] = now
        if (unsent := self._unsent.get(id)) and not _is_checking(unsent.summary):
            del self._unsent[id]

    def take_due(self, now: float, is_open: Callable[[str], bool]) -> list[PushMessage]:
        self._last_used = {id: time for id, time in self._last_used.items() if now - time < AWAY_SECONDS}
        due = [
            id
            for id, unsent in self._unsent.items()
            if now - unsent.since >= SETTLE_SECONDS
            and not _is_checking(unsent.summary)
            and not (id in self._last_used and is_open(id))
        ]
        taken = (self._unsent.pop(id) for id in due)
        return [_message(unsent) for unsent in taken if _is_worth_telling(unsent)]


def _standing(summary: Summary) -> str:
    if summary.deleted:
        return ""
    if summary.state == State.WAITING:
        return "waiting"
    return f"ended {summary.outcome}" if summary.unread and summary.state in AT_REST else ""


def _is_working(summary: Summary) -> bool:
    return summary.state in (State.WORKING, State.STOPPING)


def _branch(summary: Summary) -> BranchRecord | None:
    return BranchRecord.from_json(summary.worktree) if summary.worktree else None


def _is_checking(summary: Summary) -> bool:
    branch = _branch(summary)
    return summary.state in AT_REST and branch is not None and branch.check_outcome == "running"


def _is_worth_telling(unsent: _Unsent) -> bool:
    summary = unsent.summary
    return summary.state == State.WAITING or not (summary.archived or unsent.outcome == Outcome.STOPPED)


def _message(unsent: _Unsent) -> PushMessage:
    summary = unsent.summary
    return PushMessage((summary.title or "Untitled")[:_LONGEST_TITLE], _body(unsent), f"/c/{summary.id}")


def _body(unsent: _Unsent) -> str:
    agent, branch = unsent.summary.agent_name, _branch(unsent.summary)
    if unsent.summary.state == State.WAITING:
        return f"{agent} needs your answer."
    if ending := _ENDINGS.get(unsent.outcome):
        return f"{agent} {ending}."
    if branch and branch.setup is Setup.FAILED:
        return "The setup has failed."
    if branch and branch.need == "answer":
        return "The branch needs your answer."
    if branch and branch.check_outcome in ("passed", "failed"):
        return f"{agent} has finished, and the check {branch.check_outcome}."
    return f"{agent} has finished."
