"""The windows of an Anthropic subscription's allowance, whichever agent passes them on."""

from collections.abc import Mapping

from tripod.legs.fields.usage import Limit
from tripod.legs.wire import Json, number_at, object_at, text_at

_NAMES = {
    "five_hour": "5-hour limit",
    "seven_day": "Weekly limit",
    "seven_day_opus": "Weekly Opus limit",
    "seven_day_sonnet": "Weekly Sonnet limit",
    "overage": "Extra usage limit",
}
HEADER_PREFIX = "anthropic-ratelimit-unified-"
_WINDOW_HEADERS = {"five_hour": "5h", "seven_day": "7d"}


def from_report(report: Json) -> tuple[Limit, ...]:
    """As Claude Code gives it. The window that decides comes last."""
    windows = {
        kind: _limit(kind, object_at(report, "unifiedWindows", kind))
        for kind in object_at(report, "unifiedWindows")
    }
    kind = text_at(report, "rateLimitType")
    is_reached = report.get("status") == "rejected" and not report.get("isUsingOverage")
    if is_reached or (kind and kind not in windows):
        windows.pop(kind, None)
        windows[kind] = _limit(kind, report, is_reached)
    return tuple(limit for limit in windows.values() if limit.is_reached or limit.percent is not None)


def from_headers(headers: Mapping[str, str], is_refused: bool) -> tuple[Limit, ...]:
    def number(name: str) -> float | None:
        text = headers.get(HEADER_PREFIX + name, "")
        return float(text) if text.replace(".", "", 1).isdecimal() else None

    return from_report(
        {
            "status": headers.get(HEADER_PREFIX + "status") if is_refused else "allowed",
            "rateLimitType": headers.get(HEADER_PREFIX + "representative-claim"),
            "resetsAt": number("reset"),
            "unifiedWindows": {
                kind: {"utilization": number(f"{short}-utilization"), "resetsAt": number(f"{short}-reset")}
                for kind, short in _WINDOW_HEADERS.items()
            },
        }
    )


def _limit(kind: str, window: Json, is_reached: bool = False) -> Limit:
    share = number_at(window, "utilization")
    percent = 100 if is_reached else None if share is None else round(100 * share)
    return Limit(_NAMES.get(kind, "Usage limit"), percent, number_at(window, "resetsAt"), is_reached)
