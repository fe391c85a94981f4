"""How an agent tells of its provider's retries, its usage limits and its cost."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from tripod.legs.fields.program import Launch
from tripod.legs.history import SessionFile, SessionQuery
from tripod.legs.mcp import OwnPort
from tripod.legs.wire import Json


@dataclass(frozen=True)
class Retry:
    """A request to the model has failed, and the agent will make it again. Any part may be unknown."""

    # Which retry this is, from 1, and how many there can be.
    attempt: int | None = None
    most: int | None = None
    # How long it waits from now, or the time at which it stops waiting.
    seconds: float | None = None
    at: float | None = None
    # The provider's words and HTTP status.
    error: str = ""
    status: int | None = None


@dataclass(frozen=True)
class Limit:
    """One window of an account's allowance."""

    # Such as "5-hour limit". A later report with the same name replaces this one.
    name: str
    percent: int | None = None
    resets_at: float | None = None
    is_reached: bool = False


@dataclass(frozen=True)
class Cost:
    """A session's running total."""

    total: float
    currency: str = "USD"
    # The part of it that was spent before this process had the session.
    before: float | None = None


@dataclass(frozen=True)
class UsageReport:
    """What an extension tells beside ACP."""

    cost: Cost | None = None
    limits: tuple[Limit, ...] = ()
    # Why a request to the model failed, in case a retry follows.
    error: str = ""


@dataclass(frozen=True)
class StoredCost:
    """A session's running total in the agent's own store, from which a new process counts on."""

    # Takes the agent's environment and a session's id.
    locate: Callable[[Mapping[str, str], str], SessionFile | SessionQuery]
    read: Callable[[list[Json]], Cost]
    # True when it is up to date after each turn. Otherwise it is written as the process ends.
    is_current: bool = False


@dataclass(frozen=True, kw_only=True)
class UsageFields:
    # Reads a notification, by its method and parameters. One that is a retry is shown as nothing else.
    retry_in: Callable[[str, Json], Retry | None] = lambda method, params: None
    # The adapter's line after the last retry, whatever came of it.
    end_of_retries: str = ""
    # A page to look at while a turn is silent, and how to read a session's retry from it.
    retry_source: Callable[[Launch], OwnPort] | None = None
    read_retry: Callable[[str, str], Retry | None] = lambda text, session_id: None
    # Reads any notification, which is then handled as usual.
    limits_in: Callable[[str, Json], tuple[Limit, ...]] = lambda method, params: ()
    # Reads a notification that says nothing else.
    usage_report_in: Callable[[str, Json], UsageReport | None] = lambda method, params: None
    # Takes a limit's error and the time now, and gives when it resets. Without an answer, Tripod looks
    # for a wait such as "try again in 2 hours 5 minutes".
    reset_in: Callable[[str, float], float | None] = lambda error, now: None
    # False when it never reports a cost, and None when that is not known.
    reports_cost: bool | None = None
    stored_cost: StoredCost | None = None
