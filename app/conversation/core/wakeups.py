"""Keeps the list of prompts that an agent has scheduled for itself true."""

from tripod.app.conversation.model.entries import Notice
from tripod.app.conversation.model.status import Status

# An agent takes a moment to start a prompt that is due.
_LATE_SECONDS = 30


def drop_past(status: Status, now: float) -> bool:
    """Whether any was dropped. A prompt waits for the running turn, so call this only between turns."""
    before = status.wakeups
    status.wakeups = tuple(wakeup for wakeup in before if wakeup.until + _LATE_SECONDS > now)
    return status.wakeups != before


def agent_ended(name: str, status: Status) -> Notice | None:
    if not (before := status.wakeups):
        return None
    status.wakeups = tuple(wakeup for wakeup in before if wakeup.is_restored)
    lines = (f"{'Paused' if wakeup.is_restored else 'Cancelled'}: {wakeup.prompt}" for wakeup in before)
    hint = "What is paused goes on when it next starts." if status.wakeups else ""
    text = f"{name}'s process ended, so what it had scheduled is not running."
    return Notice(text, "warning", output="\n".join(lines), hint=hint)
