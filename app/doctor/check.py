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

    @property
    def topic(self) -> str:
        """The subject without the agent's name."""
        return self.subject.rpartition(": ")[2]


class Obstacle(Check):
    """Keeps one agent from taking a turn."""
