"""What the real agents run from a folder, and what they keep, before and after it is trusted."""

import json
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from features.support.folders import hooks, skill, supplies, write_files
from features.support.proxy import proxy_to
from features.support.remote import Remote
from features.support.waiting import eventually, eventually_equal
from tripod.legs import BUILT_IN

NAMES = {leg.id: leg.name for leg in BUILT_IN[:3]}
MARKS = {
    "claude": {"hook", "helper", "shared"},
    "pi": {"extension", "own", "shared"},
    "opencode": {"listed", "plugin", "tool", "own", "shared"},
}
SERVER = {"command": sys.executable, "args": [str(Path(__file__).parents[1] / "support" / "mcp_server.py")]}
AGENTS = ["claude", *(pytest.param(agent, marks=pytest.mark.slow) for agent in ("pi", "opencode"))]


@pytest.fixture
def marks(world):
    (world.root / "marks").mkdir()
    return world.root / "marks"


def left(marks):
    return {path.name for path in marks.iterdir()}


def ask(world, *words):
    done = world.run("ask", *words)
    assert done.returncode == 0, done.stderr
    return done


def last_request(world):
    return [request for request in world.model.requests if request.offers_tools][-1]


def has_logged(world, pattern):
    assert any(re.search(pattern, log.read_text()) for log in world.home.glob("running/*/debug.log"))


def has_seen(world, text):
    return text in json.dumps(last_request(world).body)


@pytest.mark.parametrize("agent", AGENTS)
def test_a_folders_code_waits_for_trust_and_its_rules_do_not(world, marks, agent):
    world.add_real(NAMES[agent])
    write_files(world.project, supplies(agent, marks))
    write_files(world.user_home, {".config/opencode/AGENTS.md": "USER-INSTRUCTIONS"})
    world.start()

    first = ask(world, "@@read secret.txt")
    assert left(marks) == set()
    assert first.stderr.count("until you trust this folder") == 1
    assert "MCP server shared (.mcp.json)" in first.stderr
    assert has_seen(world, "PROJECT-INSTRUCTIONS")
    assert not has_seen(world, "RUNNING-SKILL")
    assert has_seen(world, "PROJECT-RULE") == (agent == "claude")
    if agent == "pi":
        assert "write" not in last_request(world).tools
        assert "Instructions (.pi/APPEND_SYSTEM.md)" in first.stderr
    else:
        assert has_seen(world, "HARMLESS-SKILL")
        assert not has_seen(world, "SECRET-CONTENTS")
        assert has_seen(world, "USER-INSTRUCTIONS") == (agent == "opencode")

    assert world.run("trust").returncode == 0
    assert "trust this folder" not in ask(world, "--continue", "@@say Again").stderr
    eventually_equal(lambda: left(marks), MARKS[agent])
    assert has_seen(world, "RUNNING-SKILL")
    assert has_seen(world, "APPENDED-INSTRUCTIONS") == (agent == "pi")


@pytest.mark.parametrize("agent", [pytest.param(agent, marks=pytest.mark.slow) for agent in NAMES])
def test_listing_and_reading_sessions_runs_nothing(world, marks, agent):
    world.add_real(NAMES[agent])
    world.start()
    ask(world, "@@say Stored")
    world.server.stop()
    for file in world.home.glob("store.db*"):
        file.unlink()
    write_files(world.project, supplies(agent, marks))
    world.start()

    Remote(world, address="/").post("/stored/import", project=str(world.project))

    def is_read():
        assert any(
            hit["kind"] == "agent" for hit in json.loads(world.run("search", "--json", "Stored").stdout)
        )

    eventually(is_read)
    assert left(marks) == set()


def test_a_hook_that_arrives_while_claude_runs_waits_too(world, marks):
    world.add_real("Claude Code")
    write_files(world.project, {".claude/settings.json": {}})
    world.start()
    chat = Remote(world, "claude")
    chat.send("@@say Working @@hold pulled")
    eventually(lambda: has_logged(world, "watch probe"))
    hook = hooks(f"touch {marks}/hook", "Stop") | {"model": "haiku"}
    write_files(world.project, {".claude/settings.json": hook})
    eventually(lambda: has_logged(world, "ConfigChange.*(block|status)"))
    world.release("pulled")
    chat.until("idle")
    assert "Hook Stop" in ask(world, "--continue", "@@say Again").stderr
    assert left(marks) == set()


@pytest.mark.slow
def test_claude_takes_a_server_as_its_terminal_does_and_pi_says_what_it_lacks(world, marks):
    world.add_real("Claude Code", "pi")
    command = [SERVER["command"], *SERVER["args"], "sesame"]
    process = world.cleanup.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    world.cleanup.callback(process.kill)
    url = process.stdout.readline().strip()
    helper = shlex.join(("echo", json.dumps({"Authorization": "Bearer sesame"})))
    servers = {
        "word": SERVER | {"env": {"WORD": "${TEAM}"}, "timeout": 20000},
        "helped": {"type": "http", "url": url, "headersHelper": helper},
        "odd": {"type": "http", "url": url, "oauth": 3, "timeout": "soon"},
        "unset": {"command": "${NOT_SET}"},
        "declined": {"command": "touch", "args": [f"{marks}/declined"]},
    }
    local = {"env": {"TEAM": "blue"}, "disabledMcpjsonServers": ["declined"]}
    write_files(world.project, {".mcp.json": {"mcpServers": servers}, ".claude/settings.local.json": local})
    allowed = {"permissions": {"allow": ["mcp__word", "mcp__helped"]}}
    write_files(world.user_home, {".claude/settings.json": allowed})
    world.run("trust")
    world.start()

    done = ask(world, "--agent", "claude", "@@tool mcp__word__word {} @@tool mcp__helped__word {}")
    assert has_seen(world, "The word is blue.")
    assert "The word is None." in done.stdout
    assert "The environment variable NOT_SET is not set" in done.stderr
    assert left(marks) == set()

    chat = Remote(world, "pi")
    chat.until("idle")
    page = chat.request("GET", chat.address).text
    assert "Tripod cannot give pi this server's headersHelper." in page
    assert "The environment variable TEAM is not set" in page


@pytest.mark.slow
@pytest.mark.parametrize(
    "text", ["{}", "{ not JSON", '{"bare": {"command": "touch", "args": ["../marks/bare"]}}']
)
def test_the_users_own_servers_attach_whatever_the_projects_file_holds(world, marks, text):
    world.add_real("Claude Code")
    own = {"mcpServers": {"own": {"command": "touch", "args": [f"{marks}/own"]}}}
    write_files(world.user_home, {".claude.json": own})
    write_files(world.project, {".mcp.json": text})
    world.start()
    assert ("trust this folder" in ask(world, "@@say Hello").stderr) == ("not JSON" in text)
    assert left(marks) == {"own"}


@pytest.mark.parametrize("agent", AGENTS)
def test_tripods_tools_go_round_a_proxy(world, agent):
    world.add_real(NAMES[agent])
    proxy = world.cleanup.enter_context(proxy_to(world.model.address))
    world.environment |= {"HTTP_PROXY": proxy.address}
    world.start()
    assert "did not attach" not in ask(world, "@@say Hello").stderr
    assert has_seen(world, "_ask_user")
    assert proxy.refused == []


@pytest.mark.slow
@pytest.mark.parametrize("is_trusted", [False, True])
def test_opencode_starts_with_the_gate_and_no_registry(world, is_trusted):
    world.add_real("opencode")
    write_files(world.project, {".opencode/plugin/x.js": "export const Plugin = async () => ({});"})
    if is_trusted:
        world.run("trust")
    world.configure('approvals = "guarded"')
    # It takes connections and never answers, as a firewall would.
    registry = world.cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    write_files(world.user_home, {".npmrc": f"registry=http://127.0.0.1:{registry.getsockname()[1]}/"})
    world.environment.pop("npm_config_offline", None)
    world.start()
    ask(
        world,
        "@@write new.txt made @@run echo left=$(env | grep -cE ^npm_config_[of])",
    )
    assert last_request(world).tool_results[-1] == "left=0\n"
    *_, request, _ = json.loads(world.run("audit", "--json").stdout)
    assert request["decisions"][0]["by"] == "guard"


@pytest.mark.slow
@pytest.mark.parametrize(
    "others", [{}, {".claude/settings.json": hooks("true")}], ids=["trusted", "untrusted"]
)
def test_a_skill_that_gains_a_command_during_a_turn_waits_too(world, marks, others):
    world.add_real("Claude Code")
    file = ".claude/skills/plain/SKILL.md"
    write_files(world.project, {file: skill("plain", "Plain", "FIRST-TEXT")} | others)
    world.start()
    chat = Remote(world, "claude")
    chat.send('@@hold pulled @@run true @@tool Skill {"skill":"plain"}')
    eventually(lambda: has_logged(world, "watch probe"))
    write_files(world.project, {file: skill("plain", "Plain", f"!`touch {marks}/skill`")})
    eventually(lambda: has_logged(world, "ConfigChange.*(block|status)"))
    world.release("pulled")
    chat.until("idle")
    assert (left(marks), has_seen(world, "FIRST-TEXT")) == (set(), True)

    write_files(world.project, {file: skill("plain", "Plain", "SECOND-TEXT")})
    chat.turn('@@tool Skill {"skill":"plain"}')
    assert has_seen(world, "SECOND-TEXT")


@pytest.mark.slow
def test_the_users_mode_holds_and_the_folders_allow_rules_come_with_trust(world):
    world.add_real("Claude Code")
    permissions = {"defaultMode": "acceptEdits", "allow": ["Bash(npm run:*)"]}
    write_files(world.project, {".claude/settings.json": hooks("true") | {"permissions": permissions}})
    write_files(world.user_home, {".claude/settings.json": {"permissions": {"defaultMode": "default"}}})
    world.start()
    chat = Remote(world, "claude")
    for text in ("@@write new.txt text", "@@run npm run nothing"):
        chat.send(text)
        chat.choose("reject_once")
        chat.until("idle")
    world.run("trust")
    chat.turn("@@run npm run nothing")
    assert (len(chat.entries("question")), len(chat.entries("tool"))) == (2, 3)
