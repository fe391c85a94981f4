"""Records the real agents against the scripted model: python -m features.support.record [AGENT [SCENE...]]

The agents must be installed already; TRIPOD_CACHE says where (default: .cache).
"""

import asyncio
import json
import os
import sys
import tempfile
from pathlib import Path

from features.support import (  # noqa: F401 (they register scenes)
    record_scenes,
    record_scenes_claude,
    record_scenes_codex,
    record_scenes_gemini,
    record_scenes_usage,
)
from features.support.record_setups import SCENES
from features.support.record_stage import Stage
from features.support.traces import TRACES
from tripod.app.demo.model import ScriptedModel
from tripod.app.roster.roster import Roster
from tripod.legs import BUILT_IN

COMMANDS_KEPT = 3


async def find_programs(leg, cache):
    roster = Roster([leg], cache, os.environ, lambda: None)
    try:
        candidate = await roster.settled(leg.id)
    finally:
        await roster.close()
    return candidate.programs or sys.exit(
        f"{leg.name} cannot start: {candidate.detail or 'it is not installed'}"
    )


def trim_commands(line):
    commands = line["frame"].get("params", {}).get("update", {}).get("availableCommands", [])
    del commands[COMMANDS_KEPT:]
    # Codex lists every pair of a model and an effort.
    if len(models := line["frame"].get("result", {}).get("models", {}).get("availableModels", [])) > 20:
        del models[COMMANDS_KEPT:]
    for command in commands:
        command["description"] = command["description"].split(". ")[0]
    return line


def stand_ins(stage, programs, cache):
    home = str(stage.home)
    return {
        str(cache): "/home/user/.cache/tripod",
        **{part: f"/home/user/bin/{Path(part).name}" for part in programs.adapter},
        home[1:]: "home/user",
        home.replace("/", "-").replace("_", "-"): "-home-user",
        f"/claude-{os.getuid()}/": "/claude-1000/",
        stage.model.address.removeprefix("http://"): "127.0.0.1:8000",
    }


def record(leg, programs, cache, name):
    with tempfile.TemporaryDirectory() as home, ScriptedModel() as model:
        stage = Stage(leg, programs, model, Path(home).resolve())
        try:
            SCENES[leg.id][name](stage)
        finally:
            stage.stop()
    lines = (trim_commands(line) for client in stage.clients for line in client.trace)
    text = "".join(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n" for line in lines)
    for local, stand_in in stand_ins(stage, programs, cache).items():
        text = text.replace(local, stand_in)
    assert stage.home.name not in text, "the throw-away home is still named in the trace"
    (TRACES / leg.id).mkdir(exist_ok=True)
    (TRACES / leg.id / f"{name}.jsonl").write_text(text, encoding="utf-8")


def main(agent=None, *names):
    if agent and (agent not in SCENES or set(names) - set(SCENES[agent])):
        sys.exit("\n".join(f"{leg_id}: {' '.join(scenes)}" for leg_id, scenes in SCENES.items()))
    cache = Path(os.environ.get("TRIPOD_CACHE") or ".cache").resolve()
    for leg in BUILT_IN:
        if agent in (None, leg.id):
            programs = asyncio.run(find_programs(leg, cache))
            for name in names or SCENES[leg.id]:
                print(f"{leg.id}/{name}", flush=True)
                record(leg, programs, cache, name)


if __name__ == "__main__":
    main(*sys.argv[1:])
