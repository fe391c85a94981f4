"""`tripod trust`, the record of each change of trust, and the environment that a command hands over."""

import hashlib
import json
import shlex
import subprocess

from features.support.folders import hooks, write_files
from features.support.remote import Remote
from features.support.waiting import eventually_equal

SETTINGS = ".claude/settings.json"
LEFT_OUT = "Claude Code works without these until you trust this folder:"


def changes(world):
    records = json.loads(world.run("audit", "--json").stdout)
    return [(one["setting"]["new"], one["decisions"][0]["by"]) for one in records if one["setting"]]


def run_in(world, folder, *words, **variables):
    folder.mkdir(exist_ok=True)
    done = subprocess.run(
        [world.program, *words], env=world.environment | variables, cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def test_the_command_works_without_a_server(world):
    assert "nothing to trust" in world.run("trust").stdout
    write_files(world.project, {SETTINGS: hooks("make \x1b[2J")})

    said = run_in(world, world.root, "trust", "project").stdout
    assert f"{world.project} is now trusted, with:\n  Hook SessionStart ({SETTINGS}, for Claude Code)" in said
    assert "\x1b" not in said
    assert "was already trusted" in world.run("trust").stdout
    assert "is no longer trusted" in world.run("trust", "--revoke").stdout
    assert changes(world) == [("trusted", "user"), ("untrusted", "user")]

    missing = world.run("trust", "missing")
    assert (missing.returncode, "missing" in missing.stderr) == (1, True)


def test_every_change_of_trust_is_in_the_audit_and_the_transcript(world):
    world.add_fake("Claude Code")
    write_files(world.project, {SETTINGS: hooks("make")})
    world.start()
    chat = Remote(world, "claude")
    chat.turn("@@say Hello")

    chat.send("@@say Busy @@hold busy")
    chat.until("working")
    chat.send(f"!{shlex.quote(str(world.program))} trust")
    eventually_equal(lambda: len(chat.notices()), 3)
    world.release("busy")
    chat.until("idle")
    chat.turn("@@say Restarted")
    write_files(world.project, {SETTINGS: hooks("make more")})
    chat.turn("@@say Changed")
    record = {"projects": {str(world.project): {"hasTrustDialogAccepted": True}}}
    write_files(world.user_home, {".claude.json": record})
    chat.turn("@@say Trusted in the terminal")
    world.run("trust", "--revoke")

    assert chat.notices() == [
        LEFT_OUT,
        "A program that an agent or a !command started trusted this folder.",
        "Claude Code keeps its earlier trust, settings and environment until it next starts.",
        "Something in this folder has changed, so it is no longer trusted.",
        LEFT_OUT,
        "This folder was trusted elsewhere, such as in Claude Code's terminal.",
        "You stopped trusting this folder.",
        LEFT_OUT,
    ]
    expected = [("trusted", "program"), ("untrusted", "tripod"), ("trusted", "tripod"), ("untrusted", "user")]
    eventually_equal(lambda: changes(world), expected)


def test_one_mcp_file_can_still_be_trusted_by_its_digest(world):
    world.add_fake("Plain")
    write_files(world.project, {".mcp.json": {"mcpServers": {"docs": {"command": "docs"}}}})
    file = world.project / ".mcp.json"
    world.start()
    chat = Remote(world, "plain")
    for digest in (hashlib.sha256(file.read_bytes()).hexdigest(), ""):
        chat.until("idle")
        chat.request("POST", f"{chat.address}/mcp/trust", data={"path": str(file), "digest": digest})
    chat.until("idle")
    opened = (frame["params"]["mcpServers"] for frame in world.frames("session/new"))
    assert [any(one["name"] == "docs" for one in servers) for servers in opened] == [False, True, False]
    eventually_equal(lambda: changes(world), [("trusted", "user"), ("untrusted", "user")])


def test_each_project_gets_its_own_shells_environment_and_none_is_stored(world):
    world.add_fake("Claude Code")
    second, tools = world.root / "second", world.root / "tools"
    write_files(tools, {"greet": '#!/bin/sh\necho "[$TEAM]" > seen'})
    (tools / "greet").chmod(0o700)
    path = f"{tools}:{world.environment['PATH']}"
    world.start()
    joined = run_in(world, second, ".", "--no-open", TEAM="blue-team", PATH=path, UNUSED="only-in-memory")
    assert f"Agents in {second} get this shell's environment." in joined.stderr

    def last_launch():
        environment = world.recorded("launches")[-1]["environment"]
        return environment.get("TEAM"), str(tools) in environment["PATH"]

    run_in(world, second, "ask", "@@say Hello", TEAM="one-off")
    assert last_launch() == ("one-off", False)
    asked = Remote(world, address=f"/c/{json.loads(world.run('list', '--json').stdout)[0]['id']}")
    fork = asked.act(f"entries/{asked.entries('user')[0]['id']}/fork", text="@@say Forked")
    Remote(world, address=fork.headers["HX-Redirect"]).until("idle")
    assert (len(world.recorded("launches")), last_launch()) == (2, ("one-off", False))
    first = Remote(world, "claude")
    first.turn("@@say Hello")
    assert last_launch() == (None, False)
    address = first.post("/conversations", agent="claude", project=str(second)).headers["HX-Redirect"]
    chat = Remote(world, address=address)
    chat.turn("@@say Hello")
    assert last_launch() == ("blue-team", True)

    run_in(world, second, ".", "--no-open", TEAM="red-team", PATH=path, UNUSED="only-in-memory")
    chat.turn("@@say Again")
    assert last_launch() == ("red-team", True)
    chat.send("!greet")
    eventually_equal(lambda: [file.read_text() for file in second.glob("seen")], ["[red-team]\n"])
    stored = (file for file in world.home.rglob("*") if file.is_file())
    assert [file for file in stored if b"only-in-memory" in file.read_bytes()] == []
    for bad in ("[]", '{"A": 1}', '{"A=B": ""}', '{"A": "\\u0000"}'):
        chat.request("POST", "/api/stay", 400, data={"environment": bad})

    world.server.stop()
    world.start()
    chat.turn("@@say Again")
    assert chat.notices()[-1] == "Tripod restarted, so Claude Code no longer has your shell's environment."
