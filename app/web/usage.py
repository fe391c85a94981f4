"""The Usage page, and the route that schedules going on after a usage limit."""

import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from tripod.app.conversation.model.status import Status
from tripod.app.store import spending
from tripod.app.store.queries import latest_of_agent
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import SpendingRow
from tripod.app.web.actions import done
from tripod.app.web.context import AppContext, context_of, conversation_of
from tripod.app.web.inputs import form_of, text_in
from tripod.app.web.render.templates import render
from tripod.legs.leg import Leg

Key = TypeVar("Key")
PERIODS = (7, 30, 365)
_FIRST_PERIOD = 30
_CONVERSATIONS_READ = 10


@dataclass(frozen=True)
class Days:
    """The reader's days: the last one's date, and the time at which each begins, oldest first."""

    today: date
    starts: Sequence[float]

    def of(self, moment: float) -> date:
        return self.today - timedelta(len(self.starts) - bisect_right(self.starts, moment))


@dataclass(frozen=True)
class Totals:
    """In one currency."""

    currency: str
    amount: float
    by_day: list[tuple[date, float]]
    by_project: list[tuple[str, float]]
    by_agent: list[tuple[str, float]]


def totals_of(rows: Sequence[SpendingRow], days: Days) -> list[Totals]:
    """`rows` are oldest first, so an agent that was renamed has its latest name."""
    names = {row.leg: row.agent_name for row in rows}
    currencies: dict[str, list[SpendingRow]] = defaultdict(list)
    for row in rows:
        currencies[row.currency].append(row)
    return [
        Totals(
            currency,
            sum(row.amount for row in spent),
            sorted(_sums(spent, lambda row: days.of(row.time)), reverse=True),
            _sums(spent, lambda row: row.project),
            [(names[leg], amount) for leg, amount in _sums(spent, lambda row: row.leg)],
        )
        for currency, spent in sorted(currencies.items())
    ]


def _sums(rows: Sequence[SpendingRow], key: Callable[[SpendingRow], Key]) -> list[tuple[Key, float]]:
    """The largest first."""
    sums: dict[Key, float] = defaultdict(float)
    for row in rows:
        sums[key(row)] += row.amount
    return sorted(sums.items(), key=lambda pair: -pair[1])


def _totals_values(db: ReadTransaction, days: Days) -> dict[str, object]:
    return {"totals": totals_of(spending.spent_since(db, days.starts[0]), days), "today": days.today}


def _own_days(count: int) -> Days:
    """This machine's, until the page's script has given the reader's."""
    today = datetime.now().astimezone().date()
    return Days(today, [time.mktime((today - timedelta(back)).timetuple()) for back in range(count)][::-1])


def _latest_limits(db: ReadTransaction, leg: Leg) -> Status:
    rows = (db.conversation(one.id) for one in latest_of_agent(db, leg.id, _CONVERSATIONS_READ))
    statuses = (Status.from_json(row.details) for row in rows if row)
    return max(statuses, key=lambda status: status.limits_time, default=Status())


def page_values(context: AppContext, db: ReadTransaction) -> dict[str, object]:
    legs = [one.leg for one in context.roster.candidates if one.programs]
    counted = spending.legs_with_spending(db)
    return {
        **_totals_values(db, _own_days(_FIRST_PERIOD)),
        "periods": PERIODS,
        "period": _FIRST_PERIOD,
        "all_time": spending.totals(db),
        "first_time": spending.first_time(db),
        "uncounted": [leg for leg in legs if leg.id not in counted or leg.reports_cost is False],
        "limits": [(leg, _latest_limits(db, leg)) for leg in legs],
    }


async def totals(request: Request) -> Response:
    query = request.query_params
    try:
        days = Days(date.fromisoformat(text_in(query, "today")), _times(text_in(query, "starts")))
        days.of(0)
    except (ValueError, OverflowError):
        raise HTTPException(400, "Give today's date, and the time at which each day starts.") from None

    def markup(db: ReadTransaction) -> str:
        return render("usage/totals.html", **_totals_values(db, days))

    return HTMLResponse(await context_of(request).store.read(markup))


def _times(text: str) -> list[float]:
    return sorted(float(int(start)) for start in text.split(","))


async def carry_on(request: Request) -> Response:
    conversation, choice = await conversation_of(request), text_in(await form_of(request), "choice")
    if choice not in ("then", "cancel", "dismiss"):
        raise HTTPException(400, "choice must be then, cancel or dismiss.")
    if choice == "dismiss":
        await conversation.forget_limit()
    else:
        await conversation.schedule_carry_on(choice == "then")
    return done()


ROUTES = [Route("/usage/totals", totals), Route("/c/{id}/carry-on", carry_on, methods=["POST"])]
