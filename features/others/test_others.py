"""The plain leg, with the entries that docs/agents.md gives."""

import os
import re
import signal
from pathlib import Path

from features.others.install import CODEX, GPTME
from features.support.remote import Remote
from features.support.waiting import eventually_equal
from features.support.world import REAL_INSTALLS
from tripod.app.demo.model import ScriptedModel

GUIDE = (Path(__file__).parents[2] / "docs" / "agents.md").read_text()


def add(world, id, *folders):
    assert all(folder.exists() for folder in folders), f"{id} is missing: run `make test-others`"
    world.configure(re.search(rf"\[agents\.{id}\].*?(?=\n\n|\n```)", GUIDE, re.DOTALL)[0])
    world.environment["PATH"] = os.pathsep.join(map(str, (*folders, world.environment["PATH"])))


def test_gptme_takes_whole_turns(world):
    add(world, "gptme", GPTME / "bin")
    # Its tools are blocks of Markdown, so it offers the model none.
    model = world.cleanup.enter_context(
        ScriptedModel(wants_title=lambda request: "title" in request.said[-1])
    )
    world.environment |= {
        "ANTHROPIC_API_KEY": "dummy",
        "ANTHROPIC_BASE_URL": model.address,
        "MODEL": "anthropic/claude-haiku-4-5",
    }
    world.start()
    chat = Remote(world, "gptme")
    chat.turn("@@say Hello there.")
    assert chat.entries("agent")[-1]["text"] == "Hello there."
    chat.turn("@@say Making it.\\n\\n```shell\\ntouch made\\n```\\n")
    eventually_equal(lambda: [entry["files"][0]["path"] for entry in chat.entries("changes")], ["made"])
    world.server.stop(signal.SIGTERM)
    world.start()
    chat.turn("@@say Back again.")
    assert chat.entries("agent")[-1]["text"] == "Back again."


def test_codex_says_how_to_log_in_and_stops_cleanly(world):
    add(world, "codex", CODEX / "node_modules" / ".bin", next(REAL_INSTALLS.glob("node-*/bin")))
    world.start()
    chat = Remote(world, "codex")
    chat.send("Hello")
    chat.until("failed")
    (notice,) = chat.entries("notice")
    assert (notice["text"], notice["command"]) == ("Codex is not logged in. Log in, then try again.", "")
    assert "OPENAI_API_KEY" in notice["hint"]
    eventually_equal(world.processes, [])
