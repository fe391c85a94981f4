"""What a conversation is doing, as the page and the commands show it."""

from enum import StrEnum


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
