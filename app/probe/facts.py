"""What a leg claims, in the same words as what the probe finds."""

from dataclasses import dataclass

from tripod.legs.leg import Leg, MidTurn

NO_PROLOGUE, ANNOUNCED, UNANNOUNCED = "none", "an announced banner", "words that it did not announce"
CANCELS = "ends the turn as cancelled"
ASKS, UNASKED = "asks before an edit", "edits without asking"
HOOKED = "asks Tripod first"
STARTS, IGNORES = "starts the servers that it is given", "ignores the servers that it is given"
LISTS_ALL, CANNOT_LIST = "lists them all", "cannot list sessions"
REPLAYS = "replays the conversation"
MID_TURN = {
    MidTurn.STEERS: "steers the turn",
    MidTurn.QUEUES: "is queued",
    MidTurn.JOINS: "joins the turn",
    MidTurn.WAITS: "is refused",
}


@dataclass(frozen=True)
class Fact:
    subject: str
    # Empty where the leg assumes nothing, and where the probe could not tell.
    claimed: str
    found: str
    detail: str = ""

    @property
    def differs(self) -> bool:
        return bool(self.claimed and self.found and self.claimed != self.found)


def capped_at(count: int) -> str:
    return f"lists only {count}"


def claims_of(leg: Leg, mode: str) -> dict[str, str]:
    """By subject. Tripod never sends a message mid-turn to a leg that waits, so that is no claim."""
    is_known = leg.scripted is not None
    paging = capped_at(leg.list_cap) if leg.list_cap else LISTS_ALL if is_known else ""
    return {
        "Prologue": ANNOUNCED if leg.prologue is not Leg.prologue else NO_PROLOGUE,
        "Mid-turn message": "" if leg.mid_turn is MidTurn.WAITS else MID_TURN[leg.mid_turn],
        "Cancel": CANCELS,
        "Permissions": (ASKS if mode in leg.careful_modes else UNASKED) if leg.gate else "",
        "Gate": HOOKED if leg.gate else "",
        "MCP": STARTS if leg.takes_servers else IGNORES,
        "List paging": CANNOT_LIST if leg.history and leg.history.listing else paging,
        "Replay": REPLAYS if is_known else "",
    }
