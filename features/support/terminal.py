"""What a user does to a real agent's session in that agent's own terminal."""

import json
import os
import re
import subprocess
import time

import httpx

from features.support.waiting import PATIENCE_SECONDS, eventually_equal
from features.support.world import REAL_INSTALLS

# The same call as pi's /tree makes, which has no form outside its full-screen interface.
_PI_TREE = """export default (pi) => pi.registerCommand("back", { handler: async (summarize, context) => {
  const asked = context.sessionManager.getBranch().findLast((entry) => entry.message?.role === "user");
  await context.navigateTree(asked.id, { summarize: summarize === "summarize" });
} });
"""


def _place(world):
    (node,) = REAL_INSTALLS.glob("node-*/bin")
    path = os.pathsep.join((world.environment["TRIPOD_AGENT_PATH"], str(node), world.environment["PATH"]))
    return {"cwd": world.project, "env": world.environment | {"PATH": path}, "text": True}


def in_terminal(world, *command, typed=""):
    subprocess.run(
        command,
        input=typed,
        stdout=subprocess.DEVNULL,
        check=True,
        timeout=PATIENCE_SECONDS * 4,
        **_place(world),
    )


def wait_past_own_writing():
    """Tripod takes a write within a second of the agent's last word for the agent's own."""
    since = time.monotonic()
    eventually_equal(lambda: time.monotonic() - since > 1.2, True)


def say(world, leg, session, text):
    start = {"claude": "-p --resume", "pi": "-p --session", "opencode": "run --session"}[leg]
    in_terminal(world, leg, *start.split(), session, typed=text)


def rewind(world, leg, session, then_say="", summarize=False):
    """Goes back to before the last message."""
    if leg == "claude":
        (file,) = world.user_home.glob(f".claude/projects/*/{session}.jsonl")
        answers = [
            row for row in map(json.loads, file.read_text().splitlines()) if row["type"] == "assistant"
        ]
        in_terminal(
            world, leg, "-p", "--resume", session, "--resume-session-at", answers[-2]["uuid"], then_say
        )
    elif leg == "pi":
        (extension := world.root / "tree.js").write_text(_PI_TREE)
        messages = filter(None, ("/back summarize" if summarize else "/back", then_say))
        in_terminal(world, leg, "-p", "--session", session, "-e", str(extension), *messages)
    else:

        def undo(client):
            asked = [
                one["info"]["id"] for one in client.get("message").json() if one["info"]["role"] == "user"
            ]
            return client.post("revert", json={"messageID": asked[-1]})

        ask_opencode(world, session, undo)
        if then_say:
            say(world, leg, session, then_say)


def ask_opencode(world, session, request):
    """Its terminal interface is a client of this server."""
    with subprocess.Popen(
        ["opencode", "serve", "--port", "0"], stdout=subprocess.PIPE, **_place(world)
    ) as server:
        try:
            address = next(filter(None, (re.search(r"http://\S+", line) for line in server.stdout)))[0]
            base = f"{address}/session/{session}/"
            with httpx.Client(base_url=base, trust_env=False, timeout=PATIENCE_SECONDS * 4) as client:
                request(client).raise_for_status()
        finally:
            server.terminate()
