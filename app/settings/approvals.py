from enum import StrEnum


class Approvals(StrEnum):
    """The loosest first, apart from Sandboxed, which limits what can be done and not what is asked."""

    AGENT = "agent"
    GUARDED = "guarded"
    ASK = "ask"
    SANDBOXED = "sandboxed"
