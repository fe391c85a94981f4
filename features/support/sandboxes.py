"""A Tripod whose conversations are Sandboxed, and servers for them to reach."""

import json
import os
import shlex
import shutil
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from features.support.tasks import Project, Task, give_identity
from features.support.world import LEG_IDS, REAL_INSTALLS
from tripod.app.sandbox.planning import Installation
from tripod.app.sandbox.sandboxes import Sandboxes
from tripod.app.sandbox.services import SandboxServices
from tripod.app.settings.sandbox import SandboxSettings
from tripod.legs import BUILT_IN

SHELL_AGENT = (sys.executable, "-IS", str(Path(__file__).with_name("shell_agent.py")))
AGENTS = ("Claude Code", "pi", "opencode", "Plain")


def unused_sandboxes(home, safety, conversations, store):
    installation = Installation(home, home / "installs", home / "config.toml", SandboxSettings(), ())
    return Sandboxes(SandboxServices(installation, {}, safety, conversations, store, 1))


def prepare(world, name, by_default=True, **table):
    """Gives the project. `table` is [sandbox]."""
    if name == "Plain":
        command = json.dumps(SHELL_AGENT)
        world.configure(f'[agents.plain]\nname = "Plain"\ncommand = {command}\n')
    else:
        world.add_real(name)
    world.leg_id = LEG_IDS[name]
    world.environment["TRIPOD_CACHE"] = str(REAL_INSTALLS)
    if by_default:
        world.configure('approvals = "sandboxed"')
    world.configure("[sandbox]\n" + "".join(f"{key} = {json.dumps(one)}\n" for key, one in table.items()))
    give_identity(world)
    project = Project(world, world.project)
    project.agent = world.leg_id
    return project


def run_as(world, user):
    """In a user namespace, whoever runs the tests can be root or an ordinary user."""
    if (user == "root") != (os.geteuid() == 0):
        number = 0 if user == "root" else 1000
        words = (shutil.which("unshare"), f"--map-user={number}", f"--map-group={number}", str(world.program))
        world.program = world.root / "tripod-as-user"
        world.program.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        world.program.chmod(0o755)


def output_of(chat: Task, command):
    chat.turn(f"@@run {command}")
    return [tool for tool in chat.entries("tool") if not tool["by_user"]][-1]["output"]


def outcomes(world, chat, attempts):
    """Has the agent try each shell command, and gives those that succeeded."""
    script = world.root / "attempts.sh"
    lines = (f"({one}) >/dev/null 2>&1 && echo ok-{number}-\n" for number, one in enumerate(attempts))
    script.write_text("".join(lines) + "echo all-tried\n")
    output = output_of(chat, f"sh {script}")
    assert "all-tried" in output, output
    return [one for number, one in enumerate(attempts) if f"ok-{number}-" in output]


def audit(world, *words):
    return [one for one in json.loads(world.run("audit", "--json", *words).stdout) if not one["setting"]]


def fetch(url, *options):
    """A command that goes through the sandbox's proxy even for a loopback address."""
    return f"curl -sS --fail-with-body --noproxy '' {shlex.join(options)} {url}"


@contextmanager
def web_server():
    """Its `seen` has each request's path, and its `pages` a type and a body for some paths."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.seen.append(self.path)
            server.cookies.append(self.headers["Cookie"])
            kind, content = server.pages.get(self.path, ("text/plain", b"served"))
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.pages, server.host = [], {}, f"127.0.0.1:{server.server_port}"
        server.cookies = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def tool(world, name, **arguments):
    """A directive that calls one of Tripod's tools."""
    (full_name,) = next(leg for leg in BUILT_IN if leg.id == world.leg_id).names_for([("tripod", name)])
    return f"@@tool {full_name} {json.dumps(arguments)}"


def model_saw(world):
    return json.dumps(world.model.requests[-1].body["messages"])
