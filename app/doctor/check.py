from dataclasses import dataclass
from typing import Literal

# An error means that Tripod cannot work at all.
Status = Literal["ok", "warning", "error"]


@dataclass(frozen=True)
class Check:
    subject: str
    status: Status
    found: str
    # A command.
    fix: str = ""


class Obstacle(Check):
    """Keeps one agent from taking a turn."""
