"""How pi's adapter tells of retries, and pi_usage.mjs of cost and limits."""

import re

from tripod.legs import anthropic_limits
from tripod.legs.fields.usage import Cost, Limit, Retry, UsageReport
from tripod.legs.wire import Json, number_at, object_at, object_in, text_at

_REPORT = "tripod:usage "
_RETRYING = re.compile(r"Retrying(?: \(attempt (\d{1,9})/(\d{1,9}), waiting (\d{1,9})s\))?\.\.\.")


def _chunk(params: Json) -> str:
    is_chunk = text_at(params, "update", "sessionUpdate") == "agent_message_chunk"
    return text_at(params, "update", "content", "text") if is_chunk else ""


def retry_in(method: str, params: Json) -> Retry | None:
    if not (found := _RETRYING.fullmatch(_chunk(params))):
        return None
    return Retry(int(found[1]), int(found[2]), int(found[3])) if found[1] else Retry()


def report_in(method: str, params: Json) -> UsageReport | None:
    if not (object_at(params, "update", "_meta", "piAcp", "notify") and _chunk(params).startswith(_REPORT)):
        return None
    report = object_in(_chunk(params).removeprefix(_REPORT))
    total = number_at(report, "total")
    cost = None if total is None else Cost(total, before=number_at(report, "before"))
    return UsageReport(cost, _limits(report), text_at(report, "error"))


def _limits(report: Json) -> tuple[Limit, ...]:
    headers = {name: text_at(report, "headers", name) for name in object_at(report, "headers")}
    is_refused, wait = report.get("status") == 429, headers.get("retry-after", "")
    limits = anthropic_limits.from_headers(headers, is_refused)
    if is_refused and wait.isdecimal() and not any(limit.is_reached for limit in limits):
        return (*limits, Limit("Rate limit", None, (number_at(report, "time") or 0) + float(wait), True))
    return limits
