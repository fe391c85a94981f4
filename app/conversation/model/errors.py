from tripod.legs.leg import Leg

LONGEST_MESSAGE = 1_000_000


class Refusal(Exception):
    """The user's action cannot be done now; the message says why."""


def require_local(leg: Leg, what: str) -> None:
    if leg.is_remote:
        raise Refusal(f"{leg.name} works on another machine, so {what} is off.")


def refuse_if_too_long(text: str) -> None:
    if len(text) > LONGEST_MESSAGE:
        raise Refusal(f"A message can have {LONGEST_MESSAGE:,} characters. Attach a longer text as a file.")
