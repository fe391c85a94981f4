"""Reads a model provider's error, as agents pass it on: its status, its words and its cause."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from tripod.legs.wire import object_in, text_at

# pi's extension uses this too, so it keeps to what JavaScript reads in the same way.
CONTEXT_FULL = re.compile(
    r"^(?!.*(rate.limit|too many requests))(413\b|.*("
    r"(prompt|input) (is )?too long|too large to compact|request_too_large|maximum (prompt|context) length"
    r"|exceed.{0,40}(context|input length|model token limit)|context.{0,20}exceed|than the.{0,10} context"
    r"|input token count|reduce the length|ran out of room))",
    re.IGNORECASE | re.DOTALL,
)
_STATUS = re.compile(r"(?:^|API Error: |status code |\()([45]\d\d)(?:\)| |:|$)")
_PREFIX = re.compile(r"^(Failed to authenticate\. )?(API Error: )?([45]\d\d:? )?")
_LIMITED = re.compile(
    r"rate.limit|usage limit|your \w* ?limit|hit your [\w -]{1,30} limit|quota|credit balance"
    r"|too many requests",
    re.IGNORECASE,
)
_UNIT_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_AMOUNT = r"(\d{1,9}(?:\.\d+)?) ?(ms|[dhms])(?:ays?|ours?|rs?|in(?:ute)?s?|ec(?:ond)?s?)?(?![a-z])"
_WAIT = re.compile(
    rf"(?:(?:again|retry|resets?) (?:in|after)|server requested) (?:~|about )?"
    rf"((?:{_AMOUNT}(?:,? and |,? ?))+)",
    re.IGNORECASE,
)
_REFUSED_LOGIN = re.compile(r"failed to authenticate|invalid api key|api key not valid", re.IGNORECASE)
_UNREACHABLE = re.compile(
    r"connection (error|refused)|unable to connect|fetch failed|ENOTFOUND", re.IGNORECASE
)
_LONGEST_READ = 4000


class Cause(Enum):
    LOGIN = auto()
    LIMIT = auto()
    CONTEXT_FULL = auto()
    PROVIDER = auto()
    UNREACHABLE = auto()
    OTHER = auto()


@dataclass(frozen=True)
class ModelError:
    message: str
    status: int | None
    cause: Cause


def read_model_error(text: str, status: int | None = None) -> ModelError:
    """`status` is for an agent that tells it apart from the text."""
    start = text[:_LONGEST_READ]
    if not status and (found := _STATUS.search(start)):
        status = int(found[1])
    return ModelError(_in_words(_PREFIX.sub("", text)), status, _cause(start, status))


def wait_in(text: str) -> float | None:
    """The seconds in words such as "Try again in 2 hours 5 minutes"."""
    if not (found := _WAIT.search(text[:_LONGEST_READ])):
        return None
    return sum(float(count) * _UNIT_SECONDS[unit] for count, unit in re.findall(_AMOUNT, found[1].lower()))


def _in_words(text: str) -> str:
    """A provider's JSON may hold another's as a string."""
    body = object_in(text[text.find("{") :])
    message = text_at(body, "error", "message") or text_at(body, "message") or text_at(body, "error")
    return _in_words(message) if message else text


def _cause(text: str, status: int | None) -> Cause:
    if status == 429 or _LIMITED.search(text):
        return Cause.LIMIT
    if status == 413 or CONTEXT_FULL.match(text):
        return Cause.CONTEXT_FULL
    if status in (401, 403) or _REFUSED_LOGIN.search(text):
        return Cause.LOGIN
    if status and status >= 500:
        return Cause.PROVIDER
    return Cause.UNREACHABLE if _UNREACHABLE.search(text) else Cause.OTHER
