"""The wait for each agent's first word, when it has only just been started, beside a bare ACP client's."""

import os
import time
from collections import defaultdict
from contextlib import closing
from itertools import count
from subprocess import DEVNULL

from features.bench.rivalry import now
from features.bench.table import new_world
from features.support.record_client import WireClient, mentions
from features.support.remote import Remote
from features.support.repositories import make_repository
from features.support.world import REAL_INSTALLS
from tripod.app.demo import project as basket
from tripod.app.roster.survey import Surveyor
from tripod.legs import BUILT_IN

# The variable that names the agent to its adapter, or else the word that makes it speak ACP.
_BARE = {
    "claude": "CLAUDE_CODE_EXECUTABLE",
    "codex": "CODEX_PATH",
    "pi": "PI_ACP_PI_COMMAND",
    "gemini": "--acp",
    "opencode": "acp",
}
_ROWS = (
    ("a new chat, typed in while it starts: send → first word", "new", "prompt", 1.3),
    ("a sleeping one, likewise", "sleeping", "prompt", 1.3),
    ("cold start → first word", "cold", "whole", 1.1),
    ("the same, as the first since the server started", "first", "whole", None),
)
_QUIET_SECONDS = 1.5
_words = (f"word{number}x" for number in count())


def measure(table, leg):
    figures = defaultdict(list)
    with new_world() as world:
        # With several installed, a new chat starts none until the user types.
        world.add_real(*(one.name for one in BUILT_IN))
        basket.restore_project(world.project)
        make_repository(world.project, {})
        world.start()
        (sleeping := Remote(world, leg.id)).act("messages", id="first", text="@@say Hello", where="folder")
        sleeping.until("idle")
        world.server.stop()
        for _ in range(table.rounds + 1):
            start, prompt = _bare_client(world, leg)
            with table.page() as page:
                waits = dict(_round(world, page, sleeping.address))
            for name, figure in (waits | {"prompt": prompt, "whole": start + prompt}).items():
                figures[name].append(figure)
    # The first round lists the sessions, and fills the caches on disk.
    for label, name, against, target in _ROWS:
        table.rounds_row(f"{leg.name}: {label}", figures[name][1:], figures[against][1:], "ms", target)


def _round(world, page, sleeping):
    def open_page(path, awake):
        page.goto(world.server.origin + path)
        page.wait_for_selector("[data-connection=live] [data-conversation-state=asleep]")
        page.locator("#message").click()
        time.sleep(_QUIET_SECONDS)
        while len(list((world.home / "running").glob("*"))) > awake:
            time.sleep(0.2)

    world.start()
    page.goto(world.server.address)
    for awake, name in enumerate(("first", "cold", "new", "sleeping")):
        open_page(sleeping if name == "sleeping" else Remote(world).address, awake)
        yield name, _send(page, is_typed=name in ("new", "sleeping"))
    world.server.stop()


def _send(page, is_typed):
    word = next(_words)
    page.evaluate("(word) => probe.watch('[data-kind=agent]', [word])", word)
    began = now()
    page.keyboard.insert_text(f"@@say {word}")
    if is_typed:
        page.evaluate("probe.when(() => document.querySelector('[data-conversation-state=idle]'))")
    page.keyboard.press("Enter")
    (painted,) = page.evaluate("probe.marks")
    page.wait_for_selector("[data-conversation-state=idle]")
    return painted - (page.evaluate("probe.sent") if is_typed else began)


def _bare_client(world, leg):
    """The time until its session is open, and from then until the first word. It has nothing of Tripod's."""
    programs = Surveyor([leg], REAL_INSTALLS, world.environment).survey()[1][0].programs
    command = programs.adapter or (*programs.agent_command, _BARE[leg.id])
    environment = world.environment | ({_BARE[leg.id]: str(programs.agent)} if programs.adapter else {})
    if programs.agent_node:
        environment["PATH"] = f"{programs.agent_node.parent}{os.pathsep}{environment['PATH']}"
    word, began = next(_words), now()
    with closing(WireClient(command, environment, world.project, stderr=DEVNULL)) as client:
        client.ask("initialize", {"protocolVersion": 1})
        session = client.ask("session/new", {"cwd": str(world.project), "mcpServers": []})["result"]
        opened = now()
        text = {"type": "text", "text": f"@@say {word}"}
        prompt = client.send("session/prompt", {"sessionId": session["sessionId"], "prompt": [text]})
        client.until(lambda frame: mentions("agent_message_chunk")(frame) and mentions(word)(frame))
        heard = now()
        client.answer_to(prompt)
    return opened - began, heard - opened
