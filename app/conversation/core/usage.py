"""Takes in what an agent tells of its provider's retries, its usage limits and its cost."""

from tripod.app.conversation.core.activity import Activity
from tripod.app.conversation.core.costs import CostMeter
from tripod.app.conversation.core.retries import Retries
from tripod.app.conversation.core.transcript import Transcript
from tripod.app.conversation.model import events
from tripod.app.conversation.model.status import Status
from tripod.app.store.rows import SpendingRow, Summary
from tripod.legs.fields.usage import Cost
from tripod.legs.leg import Leg, Limit
from tripod.legs.wire import Json, number_at, text_at

_LONGEST_CURRENCY = 12
_LATEST_RESET_SECONDS = 366 * 86400


class UsageTracker:
    def __init__(
        self, leg: Leg, summary: Summary, transcript: Transcript, status: Status, activity: Activity
    ) -> None:
        self.leg = leg
        self.retries = Retries(transcript, activity)
        # Only while a session is open.
        self.meter: CostMeter | None = None
        # That one, and those of the sessions that the same process had before.
        self.meters: list[CostMeter] = []
        self._project = summary.main_project
        self._transcript = transcript
        self._status = status
        self._has_worked = False

    def session_opened(self, session_id: str, stored: Cost | None) -> None:
        """`stored` is the total in the agent's own store. Otherwise, ACP's is taken to go on after a wake."""
        usage, self._has_worked = self._status.usage, False
        self.meter = CostMeter(self._spend, session_id, None if self._status.remembers else 0)
        if stored:
            self.meter.start_from(stored)
        elif usage and usage.cost is not None:
            self.meter.start_from(Cost(usage.cost, _currency(usage.currency)))
        self.meter.is_from_store = bool(stored) or (bool(self.leg.stored_cost) and self.meter.counted == 0)
        self.meters = [self.meter]

    def read(self, method: str, params: Json, in_turn: bool) -> bool:
        """True if the notification says nothing else."""
        leg = self.leg
        self._note_limits(leg.limits_in(method, params))
        if retry := leg.retry_in(method, params):
            if in_turn:
                self.retries.show(retry)
            return True
        if report := leg.usage_report_in(method, params):
            self._note_limits(report.limits)
            self.retries.error = report.error or self.retries.error
            if report.cost:
                self._status.set_cost(report.cost.total, report.cost.currency)
                self._count(report.cost)
            return True
        if text_at(params, "update", "sessionUpdate") == "usage_update":
            if total := number_at(params, "update", "cost", "amount"):
                self._count(Cost(total, _currency(text_at(params, "update", "cost", "currency"))))
            return False
        said = text_at(params, "update", "content", "text")
        return bool(said) and said == leg.end_of_retries and self.retries.has_row

    def stored(self, meter: CostMeter, cost: Cost) -> None:
        meter.stored(cost)
        if meter.is_from_store and meter.session_id == self._status.session_id and self._status.usage:
            self._status.set_cost(max(cost.total, self._status.usage.cost or 0), cost.currency)

    def follow(self, event: events.Event) -> None:
        status = self._status
        match event:
            case events.TurnBegan():
                self._has_worked = True
            case events.TurnEnded(outcome):
                status.limit_stop = self.retries.turn_ended(outcome) or status.limit_stop
                if outcome == "end_turn":
                    status.limits = tuple(limit for limit in status.limits if not limit.is_reached)
            case events.StopPressed():
                self.retries.stop()
                status.limit_stop = None
            case events.MessagePosted():
                status.limit_stop = None
            case events.AgentEnded():
                self.meter, self.meters = None, []

    def context_cleared(self) -> None:
        """The new session counts from zero."""
        if self.meter:
            is_from_store = bool(self.leg.stored_cost)
            self.meter = CostMeter(self._spend, self._status.session_id, 0, is_from_store=is_from_store)
            self.meters.append(self.meter)

    def _count(self, cost: Cost) -> None:
        if not self.meter:
            return
        if self._has_worked or cost.before is not None:
            self.meter.reported(cost)
        # A session that has just been loaded tells what it had cost by then.
        elif not self.meter.is_from_store:
            self.meter.start_from(cost)

    def _spend(self, amount: float, currency: str) -> None:
        row = SpendingRow(self._transcript.now(), self._project, self.leg.id, currency, self.leg.name, amount)
        self._transcript.note_spending(row)

    def _note_limits(self, limits: tuple[Limit, ...]) -> None:
        now = self._transcript.now()
        if sound := [limit for limit in limits if (limit.resets_at or 0) < now + _LATEST_RESET_SECONDS]:
            names = {limit.name for limit in sound}
            self._status.limits = (*(old for old in self._status.limits if old.name not in names), *sound)
            self._status.limits_time = now


def _currency(code: str) -> str:
    return code.strip().upper()[:_LONGEST_CURRENCY] or "USD"
