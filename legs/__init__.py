"""All that Tripod knows about each agent: frozen records and pure functions."""

from tripod.legs.claude import CLAUDE
from tripod.legs.leg import Leg
from tripod.legs.opencode import OPENCODE
from tripod.legs.pi import PI

BUILT_IN: tuple[Leg, ...] = (CLAUDE, PI, OPENCODE)
# What the demo installs when it finds no agent.
SMALLEST = PI
