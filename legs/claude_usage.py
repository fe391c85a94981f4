"""How Claude Code tells of retries, usage limits and cost."""

from tripod.legs import anthropic_limits
from tripod.legs.claude_history import HISTORY
from tripod.legs.fields.usage import Cost, Limit, Retry, StoredCost
from tripod.legs.wire import Json, integer_at, number_at, object_at, text_at

# The adapter's own update has a limit only once the model has answered in that process.
SDK_MESSAGES = ({"type": "system", "subtype": "api_retry"}, {"type": "rate_limit_event"})


def _message(method: str, params: Json) -> Json:
    return object_at(params, "message") if method == "_claude/sdkMessage" else {}


def retry_in(method: str, params: Json) -> Retry | None:
    if (message := _message(method, params)).get("subtype") != "api_retry":
        return None
    status, delay = integer_at(message, "error_status"), number_at(message, "retry_delay_ms")
    return Retry(
        integer_at(message, "attempt"),
        integer_at(message, "max_retries"),
        seconds=None if delay is None else delay / 1000,
        # It gives only a word for the kind of error, which says no more than the status.
        error="" if status else "Connection error.",
        status=status,
    )


def limits_in(method: str, params: Json) -> tuple[Limit, ...]:
    report = object_at(_message(method, params), "rate_limit_info") or object_at(
        params, "update", "_meta", "_claude/rateLimit"
    )
    return anthropic_limits.from_report(report) if report else ()


def _saved_cost(records: list[Json]) -> Cost:
    """A fork has no such record. A process that is killed writes none, so the next counts on from less."""
    saved = next((one for one in reversed(records) if text_at(one, "type") == "cost-state"), {})
    return Cost(number_at(saved, "totalCostUSD") or 0)


STORED_COST = StoredCost(HISTORY.locate, _saved_cost)
