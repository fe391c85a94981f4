"""Failures of the scripted model that pass, after some requests or some time."""

import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence

from tripod.app.demo.steps import Fail, Flaky, Headers, ScriptStep, UsedUp

_PREFIX = "anthropic-ratelimit-unified-"
_HOUR = 3600
_WARNED_FROM_PERCENT = 90


def allowance(percent: int, resets_at: int | None = None) -> Headers:
    """What Anthropic's and OpenAI's APIs tell a subscriber."""
    reset = resets_at or int(time.time()) + _HOUR
    warns = percent >= _WARNED_FROM_PERCENT
    values = {
        "status": "rejected" if percent >= 100 else "allowed_warning" if warns else "allowed",
        "reset": reset,
        "representative-claim": "five_hour",
        "5h-utilization": percent / 100,
        "5h-reset": reset,
        "7d-utilization": 0.1,
        "7d-reset": reset + 72 * _HOUR,
    }
    window = {"used-percent": percent, "window-minutes": 300, "reset-at": reset}
    headers = {_PREFIX + name: value for name, value in values.items()}
    headers |= {f"x-codex-primary-{name}": value for name, value in window.items()}
    return Headers(tuple((name, str(value)) for name, value in headers.items()))


class Outages:
    def __init__(self) -> None:
        self._failed: Counter[str] = Counter()
        self._resets: dict[str, int] = {}

    def apply(self, message: str, steps: Sequence[ScriptStep]) -> Iterator[ScriptStep]:
        for step in steps:
            if isinstance(step, Flaky):
                self._failed[message] += 1
                if self._failed[message] <= step.times:
                    yield Fail(step.status, headers=(("Retry-After", str(step.seconds)),))
            elif isinstance(step, UsedUp):
                reset = self._resets.setdefault(message, math.ceil(time.time()) + step.seconds)
                if (left := math.ceil(reset - time.time())) > 0:
                    headers = (("Retry-After", str(left)), *allowance(100, reset).values)
                    yield Fail(429, step.message, headers)
            else:
                yield step
