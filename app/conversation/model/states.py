"""What a conversation is doing, as the page and the commands show it."""

from enum import StrEnum

from tripod.app.store.rows import Summary


class State(StrEnum):
    ASLEEP = "asleep"
    STARTING = "starting"
    IDLE = "idle"
    WORKING = "working"
    WAITING = "waiting"
    STOPPING = "stopping"
    FAILED = "failed"


AT_REST = (State.ASLEEP, State.IDLE, State.FAILED)
MID_TURN = (State.WORKING, State.WAITING, State.STOPPING)


def is_blank(summary: Summary) -> bool:
    """Whether it is a new chat, for which the agent and the place to work can still be chosen."""
    return not (summary.title or summary.imported or summary.home or summary.parent or summary.comparison)


def is_offered(summary: Summary) -> bool:
    """Whether it is a new chat in which the user has neither typed nor chosen the agent."""
    return is_blank(summary) and not summary.used and summary.state == State.ASLEEP
