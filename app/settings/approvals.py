from enum import StrEnum


class Approvals(StrEnum):
    """The loosest first."""

    AGENT = "agent"
    GUARDED = "guarded"
    ASK = "ask"
