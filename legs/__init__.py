"""All that Tripod knows about each agent: frozen records and pure functions."""

from tripod.legs.claude import CLAUDE
from tripod.legs.codex import CODEX
from tripod.legs.gemini import GEMINI
from tripod.legs.leg import Command, File, Lack, Launch, LaunchPlan, Leg, MidTurn, Programs, ScriptedSetup
from tripod.legs.opencode import OPENCODE
from tripod.legs.pi import PI
from tripod.legs.tools import Change, ToolCall, read_tool_call

# What a plugin may rely on.
__all__ = [
    "BUILT_IN",
    "Change",
    "Command",
    "File",
    "Lack",
    "Launch",
    "LaunchPlan",
    "Leg",
    "MidTurn",
    "Programs",
    "ScriptedSetup",
    "ToolCall",
    "read_tool_call",
]

BUILT_IN: tuple[Leg, ...] = (CLAUDE, PI, OPENCODE, CODEX, GEMINI)
# What the demo installs when it finds no agent.
SMALLEST = PI
