"""Where in an agent's own sessions a message is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ForkPoint:
    # As in `Status`, for the session that holds the message.
    session_id: str
    session_start: int
    copied_until: int
    # Just before the message, as the leg names it. Empty when the agent cannot fork there.
    place: str = ""
