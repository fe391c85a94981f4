"""What scenes share: their register, and ways to set an agent up."""

import json
from collections import defaultdict
from dataclasses import replace

from tripod.legs.leg import File

EVERY_LEG = ("claude", "pi", "opencode")
SCENES = defaultdict(dict)


def scene(*legs):
    def register(play):
        for leg in legs or EVERY_LEG:
            SCENES[leg][play.__name__.replace("_", "-")] = play
        return play

    return register


def tool(name, **arguments):
    # Escaped, so that directives meant for a subagent are not followed by its parent.
    return f"@@tool {name} " + json.dumps(arguments).replace("@", "\\u0040")


def set_claude_mode(stage, mode):
    settings = File(
        stage.home / ".claude" / "settings.json", json.dumps({"permissions": {"defaultMode": mode}})
    )
    stage.setup = replace(stage.setup, files=(settings,))


def open_asking(stage):
    if stage.leg.id == "claude":
        set_claude_mode(stage, "default")
    else:
        stage.environment["OPENCODE_PERMISSION"] = '{"bash": "ask", "edit": "ask"}'
    stage.open()
