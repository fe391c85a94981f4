"""Shows the retries of one request to the model as one row, and what came of them."""

from dataclasses import replace

from tripod.app.conversation.core.activity import Activity
from tripod.app.conversation.core.transcript import Entry, Transcript
from tripod.app.conversation.model import notices
from tripod.app.conversation.model.entries import Interlude
from tripod.app.conversation.model.status import LimitStop
from tripod.legs.leg import Retry
from tripod.legs.model_errors import Cause, read_model_error

_GAVE_UP, _STOPPED, _WORKED = "Gave up retrying.", "Stopped retrying.", "The retry worked."
# A shorter wait is the provider's pace, and not an allowance that is used up.
_LONG_WAIT_SECONDS = 60
_LONGEST_WAIT_SECONDS = 366 * 86400
_LONGEST_ERROR = 300


def interrupted(transcript: Transcript, row: Entry[Interlude]) -> LimitStop | None:
    """The agent has gone. If it was to go on after a usage limit, Tripod now does that for it."""
    body = row.body
    transcript.change(row, Interlude(_STOPPED, detail=body.detail), open=False)
    is_waiting = body.waits_for_limit and body.next_try > transcript.now()
    return LimitStop(transcript.last_position, body.next_try, is_scheduled=True) if is_waiting else None


class Retries:
    def __init__(self, transcript: Transcript, activity: Activity) -> None:
        # Why the last request failed, for an agent that tells this apart from its retry.
        self.error = ""
        self._transcript = transcript
        self._activity = activity
        # The turn's latest row, and the retry that it shows.
        self._row: Entry[Interlude] | None = None
        self._latest: Retry | None = None

    @property
    def has_row(self) -> bool:
        return self._row is not None

    @property
    def next_try(self) -> float:
        return self._row.body.next_try if self._row else 0

    @property
    def waits_for_limit(self) -> bool:
        return bool(self._row and self._row.body.waits_for_limit and self.next_try > self._transcript.now())

    def show(self, retry: Retry) -> None:
        before, row = self._latest, self._row
        if retry.at and retry == before:
            return
        self._latest = retry
        # A request can stream some words, and fail again.
        goes_on = before and (retry.attempt or 0) > (before.attempt or 0)
        body = self._describe(retry)
        if row and (row.open or goes_on):
            self._transcript.change(row, body, open=True)
            if self._activity.last_position < row.position:
                return
            self._transcript.move_to_end(row)
        else:
            self._row = self._transcript.add("interlude", body, open=True)
        self._activity.finish_prose()

    def model_answered(self) -> None:
        self.error = ""
        if self._row and self._row.open:
            self._close(self._row, _WORKED)

    def stop(self) -> None:
        if self._row and self._row.open:
            self._close(self._row, _STOPPED)

    def turn_ended(self, outcome: str) -> LimitStop | None:
        row, stop = self._row, None
        if row and row.open and outcome == "interrupted":
            stop = interrupted(self._transcript, row)
        elif row and row.open:
            self._close(row, _STOPPED if outcome == "cancelled" else _GAVE_UP)
        # What seemed to be an answer was the error, said as one.
        elif row and outcome == "failed" and self._activity.last_position < row.position:
            self._transcript.change(row, replace(row.body, text=_GAVE_UP), open=False)
        self._row, self._latest, self.error = None, None, ""
        return stop

    def _close(self, row: Entry[Interlude], text: str) -> None:
        detail = f"{_count(self._latest)} {row.body.detail}".strip()
        self._transcript.change(row, Interlude(text, detail=detail), open=False)

    def _describe(self, retry: Retry) -> Interlude:
        now = self._transcript.now()
        at = retry.at or (0 if retry.seconds is None else now + retry.seconds)
        at = at if at < now + _LONGEST_WAIT_SECONDS else 0
        error = read_model_error(retry.error or self.error, retry.status)
        return Interlude(
            f"Retrying. {_count(retry)}" if retry.attempt else "Retrying...",
            detail=f"{notices.cause_of(error)} {error.message[:_LONGEST_ERROR]}".strip(),
            next_try=at,
            waits_for_limit=error.cause is Cause.LIMIT and at - now > _LONG_WAIT_SECONDS,
        )


def _count(retry: Retry | None) -> str:
    if not (retry and retry.attempt):
        return ""
    return f"Attempt {retry.attempt} of {retry.most}." if retry.most else f"Attempt {retry.attempt}."
