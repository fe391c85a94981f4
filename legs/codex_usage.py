"""How Codex tells of retries and usage limits."""

import re
from datetime import datetime

from tripod.legs.leg import Limit, Retry
from tripod.legs.wire import Json, integer_at, object_at, objects_at, text_at, value_at

_COUNT = re.compile(r"(\d+)/(\d+)")
# In the machine's own time, with a date unless it is today.
_RESET = re.compile(r"try again at (?:(\w{3}) (\d+)\w\w, (\d{4}) )?(\d+):(\d\d) ([AP]M)", re.IGNORECASE)
_MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"
_HOUR, _DAY = 60, 24 * 60


def retry_in(method: str, params: Json) -> Retry | None:
    error = object_at(params, "update", "_meta", "codex", "error")
    if not error.get("willRetry"):
        return None
    count = _COUNT.search(text_at(error, "message"))
    details = next(iter(object_at(error, "codexErrorInfo").values()), None)
    return Retry(
        attempt=int(count[1]) if count else None,
        most=int(count[2]) if count else None,
        error=text_at(error, "additionalDetails") or text_at(error, "message"),
        status=integer_at(details, "httpStatusCode"),
    )


def limits_in(method: str, params: Json) -> tuple[Limit, ...]:
    return tuple(
        Limit(_name(allowance, window), round(used), integer_at(window, "resetsAt"), used >= 100)
        for allowance in objects_at(params, "update", "_meta", "codex", "threadStatus", "rateLimits")
        for window in (object_at(allowance, "primary"), object_at(allowance, "secondary"))
        if isinstance(used := value_at(window, "usedPercent"), int | float)
    )


def _name(allowance: Json, window: Json) -> str:
    minutes = integer_at(window, "windowDurationMins") or 0
    length = f"{round(minutes / _DAY)}-day" if minutes >= _DAY else f"{round(minutes / _HOUR)}-hour"
    name = {"7-day": "Weekly", "0-hour": "Usage"}.get(length, length)
    is_main = text_at(allowance, "limitId") in ("", "codex")
    return f"{name} limit" + (
        "" if is_main else f" ({text_at(allowance, 'limitName') or allowance['limitId']})"
    )


def reset_in(error: str, now: float) -> float | None:
    if not (found := _RESET.search(error)):
        return None
    month, day, year, hour, minute, half = found.groups()
    try:
        date = (
            datetime(int(year), _MONTHS.index(month) // 3 + 1, int(day))
            if month
            else datetime.fromtimestamp(now)
        )
        moment = date.replace(
            hour=int(hour) % 12 + 12 * (half == "PM"), minute=int(minute), second=0, microsecond=0
        )
    except ValueError:
        return None
    # It leaves out the seconds.
    return moment.timestamp() + 60
