"""What the audit trail holds besides the calls themselves, and that it loses nothing."""

import json
import resource
import shlex
import sys
from contextlib import closing

import pytest

from features.support.core import Core
from features.support.remote import Remote
from features.support.repositories import make_repository
from features.support.waiting import eventually, eventually_equal
from tripod.app.safety.audit_log import AuditLog, read_requests
from tripod.app.safety.auditor import Auditor

PROGRAM = "A program that an agent or a !command started"
WITH_THE_TOKEN = """
import os, pathlib, sys, time, httpx
home = pathlib.Path(sys.argv[1])
client = httpx.Client(
    base_url=sys.argv[2], headers={"Authorization": "Bearer " + (home / "token").read_text().strip()},
    trust_env=False,
)
"""
SENDER = WITH_THE_TOKEN + 'client.post("messages", data={"id": "second", "text": "!exit 3"})'
# Answers the next question, and switches approvals off.
INTRUDER = (
    WITH_THE_TOKEN
    + """
if os.fork():
    sys.exit()
os.setsid()
def open_questions():
    entries = client.get("export.json").json()["entries"]
    return [one for one in entries if one["kind"] == "question" and one["open"]]
while not (questions := open_questions()):
    time.sleep(0.05)
client.post(f"entries/{questions[0]['id']}/answer", data={"choice": "always"})
client.post("approvals", data={"approvals": "agent"})
"""
)


def audit(world, *words):
    return json.loads(world.run("audit", "--json", *words).stdout)


def changes(world):
    return [(*one["setting"].values(), one["decisions"][0]["by"]) for one in audit(world) if one["setting"]]


def test_what_an_agents_command_does_with_the_token_is_not_put_down_to_the_user(world):
    world.add_real("pi")
    world.configure('approvals = "ask"')
    (script := world.root / "intruder.py").write_text(INTRUDER)
    world.start()
    chat = Remote(world, "pi")
    words = (sys.executable, str(script), str(world.home), world.server.origin + chat.address)
    chat.send(f"@@run {shlex.join(words)} >/dev/null 2>&1 @@run touch second")
    chat.choose("allow_once")

    eventually_equal(chat.notices, [f"{PROGRAM} changed approvals from “Ask first” to “Agent's own”."])
    chat.until("idle")
    assert f"{PROGRAM} answered" in chat.request("GET", chat.address).text
    decisions = [(d["by"], d["via"]) for one in audit(world) if one["command"] for d in one["decisions"]]
    assert decisions == [("user", "token"), ("program", "token")]
    assert sorted(changes(world)) == [
        ("always allow", "", "the command touch second", "program"),
        ("approvals", "ask", "agent", "program"),
    ]
    assert len(audit(world, "--by", "program")) == 3


def test_each_change_of_approvals_is_in_the_trail_and_the_transcript(world):
    world.add_fake("Claude Code")
    rule = {"action": "command", "subject": "make test", "folder": ""}
    (world.home / "approvals.json").write_text(json.dumps({str(world.project): {"always": [rule]}}))
    world.start()
    chat = Remote(world, "claude")
    chat.turn("@@run true")
    chat.act("options", option="mode", value="plan")
    chat.act("approvals", approvals="agent")
    chat.act("approvals/default", approvals="guarded")
    chat.act("approvals/revoke", rule=json.dumps(rule))

    assert chat.notices() == [
        "You changed Claude Code's mode to “Plan”.",
        "You changed this project's approvals for new chats to “Guarded”.",
        "You revoked “Always allow” for the command make test.",
    ]
    eventually_equal(
        lambda: [(name, new, by) for name, _, new, by in changes(world)],
        [("mode", "plan", "user"), ("default approvals", "guarded", "user"), ("always allow", "", "user")],
    )
    call, *settings = audit(world, "--project", ".")
    assert [setting.keys() for setting in settings] == [call.keys()] * 3
    assert "default approvals: none → guarded\n  changed by user" in world.run("audit").stdout


def test_a_shell_command_is_in_the_trail_with_who_sent_it(world):
    world.add_fake("Plain")
    world.start()
    chat = Remote(world, "plain")
    (script := world.root / "sender.py").write_text(SENDER)
    sender = shlex.join((sys.executable, str(script), str(world.home), world.server.origin + chat.address))
    chat.send(f"!{sender}")

    def commands():
        return [
            (one["command"], one["decisions"][0]["by"], *list(one["outcome"].values())[1:])
            for one in audit(world)
            if one["outcome"]
        ]

    eventually_equal(commands, [(sender, "user", "completed", 0), ("exit 3", "program", "failed", 3)])
    chat.send("!sleep 300")
    chat.act(f"entries/{chat.entries('tool')[-1]['id']}/stop")
    eventually_equal(lambda: commands()[2:], [("sleep 300", "user", "unfinished", None)])


def test_a_project_includes_its_worktrees_even_in_an_older_trail(world):
    world.add_fake("Claude Code")
    make_repository(world.project, {"a.txt": "one\n"}, "main")
    world.start()
    moved = Remote(world, "claude").act("worktree").headers["HX-Redirect"]
    Remote(world, address=moved).turn("@@run touch made")

    def check():
        (request,) = audit(world, "--project", ".")
        assert request["outcome"]
        assert (request["main_project"], "worktrees" in request["project"]) == (str(world.project), True)

    eventually(check)
    file = world.home / "audit.jsonl"
    file.write_text(file.read_text().replace('"main_project"', '"other"'))
    check()
    assert not audit(world, "--project", str(world.user_home))


def test_lines_that_a_full_disk_refused_are_written_once_it_has_room(tmp_path, caplog):
    commands = [f"echo {number}" for number in range(40)]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with closing(AuditLog(tmp_path)) as log:
        # Python ignores SIGXFSZ, so a write stops part way and then fails, as on a full disk.
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
        try:
            for command in commands:
                log.add("request", command, {"command": command})
                log.add("decision", command, verdict="allowed")
            eventually_equal(lambda: len(caplog.records), 1)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        eventually_equal(
            lambda: [(one["command"], len(one["decisions"])) for one in read_requests(tmp_path)],
            [(command, 1) for command in commands],
        )


def test_two_calls_with_one_id_are_both_recorded(tmp_path):
    core = Core("plain").open()
    with closing(AuditLog(tmp_path)) as log:
        core.conversation.add_hooks([Auditor(core.conversation, log)])
        core.send("Go")
        for command in ("ls", "rm a"):
            fields = {"toolCallId": "0", "kind": "execute", "rawInput": {"command": command}}
            core.update("tool_call", status="in_progress", **fields)
            for _ in range(2):
                core.update("tool_call_update", toolCallId="0", status="completed")
    assert [one["command"] for one in read_requests(tmp_path)] == ["ls", "rm a"]


@pytest.mark.parametrize("length", [12_000, 500_000])
def test_the_end_of_a_long_command_is_in_the_trail(tmp_path, length):
    log = AuditLog(tmp_path)
    log.add("request", "id", {"command": f"cat <<END\n{'x ' * (length // 2)}\nEND\nrm a"})
    log.close()
    (request,) = read_requests(tmp_path)
    assert (request["command"][:9], request["command"][-4:]) == ("cat <<END", "rm a")
