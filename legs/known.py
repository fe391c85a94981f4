"""Other well-known ACP agents, as https://github.com/agentclientprotocol/registry says to start them."""

from dataclasses import replace

from tripod.legs.leg import Lack, Leg
from tripod.legs.plain import plain_leg

# The id, the name, the program with its arguments, and where to get it.
_TABLE = (
    ("amp", "Amp", "amp-acp", "https://github.com/tao12345666333/amp-acp"),
    ("auggie", "Auggie CLI", "auggie --acp", "https://github.com/augmentcode/auggie"),
    ("cline", "Cline", "cline --acp", "https://cline.bot/cli"),
    ("copilot", "GitHub Copilot", "copilot --acp", "https://github.com/github/copilot-cli"),
    ("cursor", "Cursor", "cursor-agent acp", "https://cursor.com/docs/cli/acp"),
    ("devin", "Devin", "devin acp", "https://docs.devin.ai/cli"),
    ("droid", "Factory Droid", "droid exec --output-format acp-daemon", "https://factory.ai/product/cli"),
    ("fast-agent", "fast-agent", "fast-agent-acp -x", "https://fast-agent.ai"),
    ("goose", "goose", "goose acp", "https://github.com/block/goose"),
    ("junie", "Junie", "junie --acp=true", "https://junie.jetbrains.com"),
    ("kilo", "Kilo", "kilo acp", "https://kilo.ai"),
    ("kimi", "Kimi CLI", "kimi acp", "https://github.com/MoonshotAI/kimi-cli"),
    ("qwen", "Qwen Code", "qwen --acp", "https://github.com/QwenLM/qwen-code"),
    ("stakpak", "Stakpak", "stakpak acp", "https://github.com/stakpak/agent"),
    ("vibe", "Mistral Vibe", "vibe-acp", "https://github.com/mistralai/mistral-vibe"),
)
_NO_LEG = Lack(
    "Tested version",
    "Tripod found a program of its name, and assumes only the protocol. "
    "It cannot keep the agent from running what a folder supplies.",
)

KNOWN: tuple[Leg, ...] = tuple(
    replace(
        plain_leg(id, name, command.split(), {}),
        summary="Untested",
        homepage=homepage,
        lacks=(_NO_LEG,),
        untested=True,
    )
    for id, name, command, homepage in _TABLE
)
