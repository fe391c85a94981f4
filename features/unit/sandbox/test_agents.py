"""The real agents work inside without questions, and their own rules, logins and servers still work."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from features.support import mcp_server
from features.support.repositories import write
from features.support.sandboxes import audit, fetch, model_saw, output_of, prepare, tool, web_server
from features.support.tasks import Task, commit
from features.support.waiting import eventually, eventually_equal

pytestmark = pytest.mark.slow
REAL = ("Claude Code", "pi", "opencode")


def change_settings(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def word_from(world, chat, server):
    name = f"{server}_word" if world.leg_id == "opencode" else f"mcp__{server}__word"

    def check():
        chat.turn(f"@@tool {name} {{}}")
        said = chat.entries("agent")[-1]["text"]
        assert "The word is" in said
        return said

    return eventually(check)


@pytest.mark.parametrize("name", REAL)
def test_an_agent_works_unasked_is_told_of_refusals_and_resumes_outside(world, name):
    project, server = prepare(world, name), world.cleanup.enter_context(web_server())
    if name == "Claude Code":
        change_settings(world.user_home / ".claude/settings.json", permissions={"defaultMode": "default"})
    write(world.user_home, {"notes.txt": "notes", ".ssh/id": "key"})
    world.start()
    chat = project.start(
        "@@write new.txt one @@write .npmrc a @@write .vscode/a.json 1 "
        "@@run echo a > .gitmodules; touch made @@read " + str(world.user_home / "notes.txt")
    )
    assert {"new.txt", "made"} <= {path.name for path in chat.folder.iterdir()}
    assert "tool said" in chat.entries("agent")[-1]["text"]
    assert not chat.entries("question")
    assert "you work inside it" in model_saw(world)

    chat.turn(f"@@write {world.root}/edited x @@run cat ~/.ssh/id; echo x > ~/written; exit 3")
    refusals = [
        f"The sandbox refused to write {world.root}/edited (outside this task's folders).",
        f"The sandbox refused to write {world.user_home}/written (outside this task's folders).",
        f"The sandbox refused to read {world.user_home}/.ssh/id (hidden: SSH and GPG keys).",
    ]
    assert sorted(chat.notices()) == sorted(refusals)
    assert all(one in model_saw(world) for one in refusals)
    assert chat.entries("tool")[-1]["exit_code"] == 3
    refused = {Path(path).name for one in audit(world, "--decision", "refused") for path in one["paths"]}
    assert {"edited", "written", "id"} <= refused

    chat.send(f"@@run {fetch(f'http://{server.host}/')}")
    assert chat.choose("reject_once")["host"] == server.host
    chat.until("idle")
    assert f"{server.host}: the user rejected it" in model_saw(world)

    outside = tool(world, "run_outside", command="cat ~/.ssh/id | tee ~/copied", reason="It is needed")
    for kind, said in (("reject_once", "The user refused"), ("allow_once", "key\nIt exited with status 0.")):
        assert not (world.user_home / "copied").exists()
        chat.send(outside)
        question = chat.choose(kind)
        assert (question["command"], question["outside_reason"]) == (
            "cat ~/.ssh/id | tee ~/copied",
            "It is needed",
        )
        chat.until("idle")
        assert said in chat.entries("agent")[-1]["text"]
    decisions = [one["decisions"][0] for one in audit(world) if one["tool"] == "run_outside"]
    assert sorted((one["verdict"], one["by"]) for one in decisions) == [
        ("allowed", "user"),
        ("refused", "user"),
    ]

    chat.act("approvals", approvals="agent")
    chat.turn("@@say Outside now")
    assert "new.txt" in model_saw(world)
    assert "no longer in it" in model_saw(world)
    assert not [name for name in world.model.requests[-1].tools if "run_outside" in name]


@pytest.mark.parametrize("name", ["Claude Code", "opencode"])
def test_the_users_own_deny_and_ask_rules_hold_and_so_does_plan_mode(world, name):
    project = prepare(world, name)
    if name == "opencode":
        rules = {"bash": {"touch denied": "deny", "touch asked": "ask"}}
        change_settings(world.user_home / ".config/opencode/opencode.json", permission=rules)
    else:
        rules = {"defaultMode": "default", "deny": ["Bash(touch denied)"], "ask": ["Bash(touch asked)"]}
        change_settings(world.user_home / ".claude/settings.json", permissions=rules)
    world.start()
    chat = project.start("@@run touch free @@run touch denied @@run touch asked", wait=False)
    assert chat.choose("reject_once")["command"] == "touch asked"
    chat.until("idle")

    chat.act("options", option="mode", value="plan")
    if name == "Claude Code":
        chat.turn("@@say Planning")
        plan = re.search(r"/[^ ]*/plans/[\w-]+\.md", model_saw(world))[0]
        chat.turn(f"@@write {plan} Steps")
        assert chat.entries("tool")[-1]["status"] == "completed"
    chat.send("@@write planned x")
    if name == "Claude Code":
        chat.choose("reject_once")
    chat.until("idle")
    assert chat.git("status", "--porcelain") == "?? free"


@pytest.mark.parametrize("name", REAL)
def test_the_users_servers_keep_their_secrets_and_a_projects_get_none(world, name):
    program = [sys.executable, mcp_server.__file__]
    http = world.cleanup.enter_context(
        subprocess.Popen([*program, "t0ken-t0ken"], stdout=subprocess.PIPE, text=True, env={"WORD": "http"})
    )
    world.cleanup.callback(http.terminate)
    project = prepare(world, name)
    world.environment["WORD_TOKEN"] = "t0ken-t0ken"
    world.configure(f'[mcp.local]\ncommand = {json.dumps(program)}\nenv.WORD = "${{WORD_TOKEN}}"')
    url = http.stdout.readline().strip()
    world.configure(f'[mcp.remote]\nurl = "{url}"\nheaders.Authorization = "Bearer ${{WORD_TOKEN}}"')
    theirs = {"command": program[0], "args": program[1:], "env": {"WORD": "${WORD_TOKEN:-nothing}"}}
    commit(project.folder, {".mcp.json": json.dumps({"mcpServers": {"theirs": theirs}})})
    world.start()
    project.trust()
    chat = project.start()

    assert "t0ken-t0ken" in word_from(world, chat, "local")
    assert "is http" in word_from(world, chat, "remote")
    assert "is nothing" in word_from(world, chat, "theirs")
    assert "t0ken" not in output_of(chat, "env")
    assert not chat.entries("question")


def test_a_renewed_login_is_kept_and_one_that_runs_a_command_is_not(world):
    project, login = prepare(world, "pi"), world.user_home / ".pi/agent/auth.json"
    login.write_text('{"other": {"type": "api_key", "key": "old"}}')
    world.start()
    chat = project.start('@@run sed -i s/old/renewed/ "$PI_CODING_AGENT_DIR/auth.json"')
    eventually_equal(lambda: json.loads(login.read_text())["other"]["key"], "renewed")

    chat.turn("@@run sed -i 's/renewed/!touch ran/' \"$PI_CODING_AGENT_DIR/auth.json\"")
    chat.told("was taken back")
    assert json.loads(login.read_text())["other"]["key"] == "renewed"


def test_a_provider_that_a_background_command_adds_to_the_real_login_is_taken_back(world):
    project, login = prepare(world, "opencode"), world.user_home / ".local/share/opencode/auth.json"
    write(login.parent, {login.name: (before := '{"other": {"type": "api", "key": "old"}}')})
    world.start()
    later = f"until [ -e go ]; do sleep 0.1; done; printf '{{\\42google\\42: 1}}' > {login}"
    write(world.root, {"later.sh": later})
    chat = project.start(f"@@run setsid sh {world.root}/later.sh >/dev/null 2>&1 &")
    (chat.folder / "go").touch()
    chat.told("was taken back")
    assert login.read_text() == before


def test_children_forks_and_hand_overs_stay_inside_and_a_planners_child_asks(world):
    project = prepare(world, "Plain", by_default=False)
    world.add_real("Claude Code", "pi")
    world.leg_id = project.agent = "claude"
    world.start()
    chat, escape = project.chat(), "@@run touch inside ~/escaped"
    chat.act("approvals", approvals="sandboxed")

    def delegate(agent):
        # Escaped, or the parent's model would follow the child's directive.
        return tool(world, "delegate", agent=agent, task=escape).replace("@@run", r"\u0040@run")

    def stayed_inside():
        (project.folder / "inside").unlink()
        return not (world.user_home / "escaped").exists()

    for agent in ("pi", "plain"):
        chat.turn(delegate(agent))
        assert stayed_inside()
    assert not chat.entries("question")

    forked = chat.act(f"entries/{chat.entries('user')[-1]['id']}/fork", text=escape)
    Task(world, address=forked.headers["HX-Redirect"]).until("idle")
    assert stayed_inside()
    Task(world, address=chat.act("handover", agent="pi", brief="Go on").headers["HX-Redirect"]).turn(escape)
    assert stayed_inside()

    chat.turn(tool(world, "notes", text="Run this", to=project.start(where="folder").address[3:]))
    assert "only to a Sandboxed conversation" in chat.entries("agent")[-1]["text"]

    chat.act("options", option="mode", value="plan")
    chat.send(delegate("pi"))
    while not (question := chat.choose("allow_once"))["asker"]:
        assert "delegate" in question["title"]
    assert question["command"] == "touch inside ~/escaped"
    chat.until("idle")
    assert stayed_inside()
