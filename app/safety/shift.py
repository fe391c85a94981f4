"""Whose work a change is, judged by when the file last changed and what was running then."""

import math
import time
from dataclasses import dataclass, field


@dataclass
class Act:
    began: float
    # The files that an edit names; None for a command, which can change any.
    paths: set[str] | None = None
    ended: float = math.inf

    def could_change(self, path: str, moment: float | None) -> bool:
        in_time = moment is None or self.began <= moment <= self.ended
        return in_time and (self.paths is None or path in self.paths)


@dataclass(eq=False)
class Shift:
    """One stretch of work on a project: a turn, or an undo."""

    owner: str = ""
    began: float = field(default_factory=time.time)
    acts: dict[str, Act] = field(default_factory=dict)
    alongside: list["Shift"] = field(default_factory=list)
    # When a file had last changed as an edit of it began.
    found: list[tuple[str, float]] = field(default_factory=list)

    def doubt_about(self, path: str, changed: float | None) -> str:
        """Why the change may not be this shift's own work. A deleted file has no time."""
        others = [act for shift in list(self.alongside) for act in list(shift.acts.values())]
        if any(act.paths and path in act.paths for act in others):
            return "Something else edited it during the turn"
        earlier = (moment for name, moment in self.found if name == path and moment > self.began)
        for moment in (changed, *earlier):
            if not (own := [act for act in self.acts.values() if act.could_change(path, moment)]):
                return "It changed during the turn, and no tool of the turn explains that"
            if not any(act.paths for act in own) and any(act.could_change(path, moment) for act in others):
                return "Another command was running in the project at the same time"
        return ""
