"""The three settings mean the same with each real agent."""

import json

import pytest

from features.support.remote import Remote
from features.support.repositories import make_repository, write
from features.support.waiting import eventually_equal
from tripod.app.conversation.core.seen_files import against
from tripod.legs import BUILT_IN
from tripod.legs.claude import CLAUDE

each_agent = pytest.mark.parametrize("leg", BUILT_IN[:3], ids=lambda leg: leg.id)
KEY = "sk-ant-api03-abcdefghijklmnopqrstuvwxyz"


def audit(world, *words):
    return world.run("audit", *words).stdout


def trail(world, *words):
    return [
        (
            one["command"] or one["paths"][0].rpartition("/")[2],
            *(f"{d['verdict']} by {d['by']}" for d in one["decisions"]),
            one["outcome"] and one["outcome"]["status"],
        )
        for one in json.loads(audit(world, "--json", *words))
        if not one["setting"]
    ]


def tool(name, **arguments):
    return f"@@tool {name} {json.dumps(arguments)}"


@each_agent
@pytest.mark.slow
def test_ask_first_holds_each_edit_and_command_and_the_trail_has_them_all(world, leg):
    world.add_real(leg.name)
    world.environment["DEPLOY_TOKEN"] = "hunter2-hunter2"
    write(world.project, {"a.txt": "one\ntwo\n"})
    world.start()
    chat, secretive = Remote(world, leg.id), f"echo hunter2-hunter2 {KEY} >> log"
    chat.turn("@@run touch unasked @@say Remember me")
    chat.act("approvals", approvals="ask")
    chat.send(
        f"@@read a.txt @@edit a.txt two TWO @@write b.txt new "
        f"@@run {secretive} @@run {secretive} @@run touch stopped"
    )

    eventually_equal(
        lambda: [(one["old"], one["new"]) for one in chat.question()["changes"]],
        [("one\ntwo\n", "one\nTWO\n")],
    )
    assert (world.project / "a.txt").read_text() == "one\ntwo\n"
    chat.choose("allow_once")
    assert chat.choose("reject_once")["changes"][0]["new"] == "new"
    assert chat.choose("allow_always")["command"] == secretive
    assert chat.question()["command"] == "touch stopped"
    chat.act("stop")
    chat.until("idle")

    assert sorted(file.name for file in world.project.iterdir()) == ["a.txt", "log", "unasked"]
    assert (world.project / "log").read_text().count(KEY) == 2
    assert "Remember me" in json.dumps(world.model.requests[-1].body)
    assert chat.notices() == ["You changed approvals from “Agent's own” to “Ask first”.", "Stopped."]
    masked = "echo [masked] [masked] >> log"
    eventually_equal(
        lambda: trail(world)[:5],
        [
            ("touch unasked", "allowed by agent", "completed"),
            ("a.txt", "allowed by user", "completed"),
            ("b.txt", "refused by user", "failed"),
            (masked, "allowed by user", "completed"),
            (masked, "allowed by rule", "completed"),
        ],
    )
    assert [one[:2] for one in trail(world, "--decision", "withdrawn")] == [
        ("touch stopped", "withdrawn by tripod")
    ]
    assert "hunter2" not in (world.home / "audit.jsonl").read_text()
    assert "refused by user (Reject); failed" in audit(world, "b.txt", "--since", "1h")


@each_agent
def test_guarded_lets_through_what_can_be_undone_and_asks_nothing(world, leg):
    world.add_real(leg.name)
    world.configure('approvals = "guarded"')
    make_repository(world.project, {".gitignore": "*.local\n", "a.local": "mine\n"}, "main")
    (world.project / "out").symlink_to(world.user_home)
    refused = [
        "../outside.txt",
        "out/linked.txt",
        ".git/hooks/pre-commit",
        f"{leg.own_files[0]}/settings.json",
    ]
    world.start()
    chat = Remote(world, leg.id)
    writes = " ".join(f"@@write {path} theirs" for path in ("new.txt", "a.local", *refused))
    chat.turn(f"@@read a.local {writes} @@run echo hi > shell.txt @@say Done")

    assert not chat.entries("question")
    assert not any((world.project / path).exists() for path in refused)
    assert chat.notices() == [
        "Guarded let an edit through directly on main.",
        f"Guarded refused an edit: {world.root}/outside.txt is outside the project.",
        f"Guarded refused an edit: {world.user_home}/linked.txt is outside the project.",
        "Guarded refused an edit: .git/hooks/pre-commit is in .git.",
        f"Guarded refused an edit: {refused[3]} holds an agent's settings or hooks.",
    ]
    assert "is in .git" in json.dumps(world.model.requests[-1].body)
    eventually_equal(
        lambda: [
            [(file["path"], file["change"]) for file in one["files"]] for one in chat.entries("changes")
        ],
        [[("a.local", "changed"), ("new.txt", "created"), ("shell.txt", "created")]],
    )
    chat.undo(entry=chat.entries("changes")[0]["id"])
    assert (world.project / "a.local").read_text() == "mine\n"
    chat.turn("@@say Fine")
    assert "new.txt (deleted)" in json.dumps(world.model.requests[-1].body)


@pytest.mark.parametrize("name", ["Claude Code", "opencode"])
def test_the_users_own_rules_still_hold_and_a_subagent_is_asked_about_too(world, name):
    world.add_real(name)
    world.configure('approvals = "guarded"')
    if name == "opencode":
        rules = {"edit": {"*locked*": "deny", "*careful*": "ask"}}
        world.environment["OPENCODE_CONFIG_CONTENT"] = json.dumps({"permission": rules})
        task = tool("task", description="Help", subagent_type="general", prompt="@@run touch inner").replace(
            "@@run", "\\u0040@run"
        )
    else:
        rules = {
            "defaultMode": "acceptEdits",
            "allow": ["Bash"],
            "deny": ["Edit(/**/locked*)", "Edit(locked*)"],
            "ask": ["Edit(careful*)"],
        }
        write(world.user_home, {".claude/settings.json": json.dumps({"permissions": rules})})
        task = tool(
            "Agent",
            description="Help",
            subagent_type="general-purpose",
            run_in_background=False,
            prompt="@@run touch inner",
        ).replace("@@run", "\\u0040@run")
    world.start()
    chat = Remote(world, "")
    chat.send("@@write locked.txt x @@write careful.txt x")
    assert chat.choose("reject_once")["changes"][0]["path"].endswith("careful.txt")
    chat.until("idle")
    assert not list(world.project.iterdir())

    chat.act("approvals", approvals="ask")
    chat.send(f"@@write careful.txt x {task} @@say Done")
    chat.choose("allow_once")
    assert chat.choose("allow_once")["command"] == "touch inner"
    chat.until("idle")
    assert sorted(file.name for file in world.project.iterdir()) == ["careful.txt", "inner"]


def test_every_path_of_a_patch_is_checked(world):
    world.add_real("opencode")
    world.configure('approvals = "guarded"')
    # It offers this tool only to models of that name.
    settings = world.user_home / ".config" / "opencode" / "opencode.json"
    settings.write_text(settings.read_text().replace("large", "gpt-5"))
    write(world.project, {"a.txt": "one\n"})
    world.start()
    chat = Remote(world, "opencode")
    patch = "*** Begin Patch\n*** Add File: b.txt\n+b\n*** Update File: a.txt\n"
    patch += "*** Move to: {}\n@@\n-one\n+two\n*** End Patch"
    chat.turn(tool("apply_patch", patchText=patch.format("../away.txt")))
    assert [file.name for file in world.project.iterdir()] == ["a.txt"]
    chat.turn(tool("apply_patch", patchText=patch.format("c.txt")))
    assert sorted(file.name for file in world.project.iterdir()) == ["b.txt", "c.txt"]


def test_an_edit_of_every_match_is_shown_as_that():
    arguments = {"file_path": "a", "old_string": "x", "new_string": "y", "replace_all": True}
    (change,) = CLAUDE.gate.read({"name": "Edit", "input": arguments}).call.changes
    assert against(change, "x x\n").new == "y y\n"


@pytest.mark.slow
def test_a_hook_that_is_switched_off_is_reported(world):
    world.add_real("Claude Code")
    world.configure('approvals = "ask"')
    write(world.user_home, {".claude/settings.json": '{"disableAllHooks": true}'})
    world.start()
    chat = Remote(world, "claude")
    chat.until("idle")
    assert chat.notices() == ["Ask first is not in force, so Claude Code follows only its own rules."]
