"""Follows the prompts that Claude Code schedules for itself, as /loop does."""

from tripod.legs.leg import Wakeup
from tripod.legs.tools import ToolCall
from tripod.legs.wire import Json, object_at, object_in, text_at

# There is one of these at a time, and it has no id of its own.
_LOOP = "loop"


def read_wakeups(known: tuple[Wakeup, ...], call: ToolCall, update: Json) -> tuple[Wakeup, ...]:
    if not (response := object_at(update, "_meta", "claudeCode", "toolResponse")):
        return known
    arguments = object_in(call.arguments)
    prompt = text_at(arguments, "prompt")
    match call.name:
        case "ScheduleWakeup":
            at = _seconds(response, "scheduledFor")
            added = [Wakeup(_LOOP, text_at(arguments, "reason") or prompt, at, at)] if at else []
            return (*_without(known, _LOOP), *added)
        case "CronCreate" if at := _seconds(response, "nextFireAt"):
            repeats = text_at(response, "humanSchedule") if response.get("recurring") else ""
            until = at + (_seconds(response, "maxAgeMs") or float(2**32)) if repeats else at
            return (*known, Wakeup(text_at(response, "id"), prompt, at, until, repeats, is_restored=True))
        case "CronDelete":
            return _without(known, text_at(arguments, "id"))
    return known


def _without(known: tuple[Wakeup, ...], id: str) -> tuple[Wakeup, ...]:
    return tuple(wakeup for wakeup in known if wakeup.id != id)


def _seconds(response: Json, key: str) -> float:
    milliseconds = response.get(key)
    return milliseconds / 1000 if isinstance(milliseconds, int | float) else 0
