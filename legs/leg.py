"""The Leg type. Its defaults assume the ACP specification and nothing more."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from tripod.legs.fields.messages import Command, MessageFields
from tripod.legs.fields.opening import Abilities, Extension, Lack, OpeningFields
from tripod.legs.fields.program import (
    Adapter,
    File,
    Launch,
    LaunchPlan,
    ProgramFields,
    Programs,
    ScriptedSetup,
)
from tripod.legs.fields.safety import SafetyFields
from tripod.legs.fields.sessions import SessionFields
from tripod.legs.fields.turns import Ending, MidTurn, TurnFields, Wakeup
from tripod.legs.fields.usage import Limit, Retry, UsageFields

__all__ = [
    "Abilities",
    "Adapter",
    "Command",
    "Ending",
    "Extension",
    "File",
    "Lack",
    "Launch",
    "LaunchPlan",
    "Leg",
    "Limit",
    "MidTurn",
    "Programs",
    "Retry",
    "ScriptedSetup",
    "Wakeup",
]


@dataclass(frozen=True, kw_only=True)
class Leg(ProgramFields, OpeningFields, SafetyFields, TurnFields, MessageFields, SessionFields, UsageFields):
    id: str
    name: str
    # Names a file in static/marks.
    mark: str = "plain"
    summary: str = ""
    lacks: tuple[Lack, ...] = ()

    @property
    def is_remote(self) -> bool:
        return self.remote_folder is not None

    @property
    def added_later(self) -> bool:
        """Whether it became built-in after the first release. Only a built-in leg has a package."""
        return bool(self.package) and self.id not in ("claude", "pi", "opencode")

    @property
    def can_go_back(self) -> bool:
        """Whether a new session can have the model's own context up to a message, and not just a brief."""
        return bool(self.fork_after or (self.history and self.history.forking and not self.is_remote))

    def names_for(self, mcp_tools: Iterable[tuple[str, str]]) -> set[str]:
        return {self.gate.mcp_tool_name.format(*pair) for pair in mcp_tools} if self.gate else set()

    def without_extension(self) -> "Leg":
        if not self.extension:
            return self
        gate = None if self.extension.holds_gate else self.gate
        return replace(self, extension=None, gate=gate, lacks=(*self.extension.supplies, *self.lacks))
