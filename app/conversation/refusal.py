from tripod.legs.leg import Leg


class Refusal(Exception):
    """The user's action cannot be done now; the message says why."""


def require_local(leg: Leg, what: str) -> None:
    if leg.is_remote:
        raise Refusal(f"{leg.name} works on another machine, so {what} is off.")
