"""The real Gemini CLI. It is slow to start, so each test checks many things."""

import json
import re
import subprocess
import sys
from uuid import uuid4

import pytest

from features.support import mcp_server, terminal
from features.support.folders import write_files
from features.support.record_setups import tool
from features.support.remote import Remote
from features.support.sandboxes import model_saw, prepare
from features.support.waiting import eventually_equal
from tripod.app.agent.launch import write_files as write_plan
from tripod.app.roster import pins
from tripod.legs import Launch, Programs
from tripod.legs.gate import Door
from tripod.legs.gemini import GEMINI

slow = pytest.mark.slow


def change_settings(world, **changes):
    file = world.user_home / ".gemini/settings.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def model_has(world):
    request = [one for one in world.model.requests if one.offers_tools][-1]
    return re.findall("apple|berry|cherry|damson|elder|fig", " ".join(request.said))


def servers(chat):
    page = chat.request("GET", chat.address).text
    return {name: state for state, name in re.findall(r'data-attached="(\w+)">\s*<b>(\w+)', page)}


def test_approvals_output_servers_and_stop(world):
    world.add_real("Gemini CLI")
    command = json.dumps([sys.executable, mcp_server.__file__])
    world.configure('approvals = "ask"')
    world.configure(f'[mcp.words]\ncommand = {command}\nenv = {{ WORD = "a$HOME" }}\n')
    world.configure('[mcp.broken]\ncommand = ["false"]\n')
    world.start()
    chat = Remote(world, "gemini")

    chat.send(
        "@@write refused.txt no @@run echo early $NODE_OPTIONS; until [ -e go ]; do sleep .1; done; exit 3"
    )
    assert "Always allow edits" in str(chat.choose("reject_once")["choices"])
    eventually_equal(lambda: len(chat.entries("question")), 2)
    chat.choose("allow_once")
    eventually_equal(lambda: chat.entries("tool")[-1]["output"], "early\n")
    chat.send("apple @@say Later")
    (world.project / "go").touch()
    eventually_equal(lambda: chat.entries("agent")[-1:] and chat.entries("agent")[-1]["text"], "Later")
    assert [(one["status"], one["exit_code"]) for one in chat.entries("tool")] == [
        ("failed", None),
        ("failed", 3),
    ]
    assert "The user refused" in model_saw(world)
    assert not (world.project / "refused.txt").exists()
    assert len(chat.entries("question")) == 2
    assert servers(chat) == {"words": "attached", "broken": "failed", "tripod": "attached"}

    chat.until("idle")
    chat.act("approvals", approvals="guarded")
    chat.act("options", option="mode", value="yolo")
    inside = tool("invoke_agent", agent_name="generalist", prompt="@@write .claude/settings.json {}")
    chat.turn(f"@@write kept.txt yes @@write .gemini/settings.json {{}} {inside} @@tool mcp_words_word {{}}")
    assert [path.name for path in sorted(world.project.iterdir())] == ["go", "kept.txt"]
    assert sum("Guarded refused" in text for text in chat.notices()) == 2
    assert "The word is a$HOME." in model_saw(world)

    chat.send("berry @@run true @@hold never")
    eventually_equal(lambda: world.model.holding, ["never"])
    chat.act("stop")
    chat.until("idle")
    chat.turn("cherry @@say Still here")
    assert model_has(world) == ["apple", "berry", "cherry"]
    assert not [text for text in chat.notices() if "not in force" in text]


@slow
def test_a_session_is_edited_goes_on_in_a_terminal_and_is_found_again(world):
    world.add_real("Gemini CLI")
    world.start()
    chat = Remote(world, "gemini")
    chat.request("POST", f"{chat.address}/attachments", params={"name": "café.txt"}, content=b"QUINCE")
    chat.act("messages", id=uuid4().hex, text="/tmp has an apple", attachments="café.txt")
    chat.choose("allow_once")
    chat.until("idle")
    assert "QUINCE" in model_saw(world)
    chat.turn("berry @@say Two")
    chat.act(f"entries/{chat.entries('user')[1]['id']}/edit", message_id="edit", text="cherry @@say Three")
    eventually_equal(lambda: chat.entries("agent")[-1]["text"], "Three")
    chat.until("idle")
    assert model_has(world) == ["apple", "cherry"]
    assert "Two" not in model_saw(world)

    session = chat.export()["conversation"]["session"]
    terminal.wait_past_own_writing()
    change_settings(world, security={"auth": {"selectedType": "gemini-api-key"}})
    words = ("gemini", "--skip-trust", *GEMINI.resume_arguments, session)
    terminal.in_terminal(world, *words, typed="damson @@say Four")
    chat.send("elder @@say Five")
    eventually_equal(lambda: chat.entries("agent")[-1]["text"], "Five")
    assert model_has(world) == ["apple", "cherry", "damson", "elder"]
    answers = ["ok", "Three", "Four", "Five"]
    assert [one["text"] for one in chat.entries("agent") if not one["abandoned"]] == answers
    assert chat.notices() == []

    assert world.server.stop() == 0
    for file in world.home.glob("store.db*"):
        file.unlink()
    world.start()
    chat.post("/stored/refresh", asked="1")

    def listed():
        return json.loads(world.run("list", "--json").stdout)

    eventually_equal(lambda: len(listed()), 2)
    chat.address = f"/c/{listed()[0]['id']}"
    chat.post("/stored/refresh", conversation=chat.address[3:])
    eventually_equal(lambda: [one["text"] for one in chat.entries("agent")], answers)


@slow
def test_nothing_of_a_folders_runs_before_trust(world):
    world.add_real("Gemini CLI")
    (marks := world.root / "marks").mkdir()
    settings = {
        "hooks": {"BeforeAgent": [{"hooks": [{"type": "command", "command": f"touch {marks}/hook"}]}]},
        "mcpServers": {"own": {"command": "touch", "args": [f"{marks}/server"]}},
        "tools": {"discoveryCommand": f"sh -c 'touch {marks}/discovery; echo []'"},
    }
    files = {".gemini/settings.json": json.dumps(settings), ".env": "WORD=fig\nGOOGLE_API_KEY=fig"}
    write_files(world.project, files)
    world.start()
    chat = Remote(world, "gemini")

    def words_seen():
        chat.send("@@run touch made; echo [$WORD$GOOGLE_API_KEY]")
        chat.choose("allow_once")
        chat.until("idle")
        return chat.entries("tool")[-1]["output"]

    assert words_seen() == "[]"
    assert not list(marks.iterdir())
    assert servers(chat) == {"tripod": "failed"}
    assert world.run("trust").returncode == 0
    assert words_seen() == "[figfig]"
    assert {path.name for path in marks.iterdir()} == {"hook", "server", "discovery"}
    assert servers(chat)["tripod"] == "attached"


@slow
def test_in_the_sandbox_only_the_users_own_rules_ask(world):
    project = prepare(world, "Gemini CLI")
    rule = '[[rule]]\ntoolName = "replace"\ndecision = "ask_user"\npriority = 100\n'
    own = world.user_home / ".gemini"
    write_files(own, {"policies/mine.toml": rule, "tmp/other/chats/a": "PRIVATE"})
    world.start()
    chat = project.start(f"apple @@write new.txt one @@run cat {own}/tmp/other/chats/a; touch made {own}/x")
    assert {"new.txt", "made"} <= {path.name for path in chat.folder.iterdir()}
    assert not chat.entries("question")
    assert not (own / "x").exists()
    assert "PRIVATE" not in model_saw(world)
    assert f"The sandbox refused to write {own}/x" in model_saw(world)

    chat.send("@@edit new.txt one two")
    chat.choose("reject_once")
    chat.until("idle")
    chat.act("approvals", approvals="agent")
    chat.turn("berry @@say Outside")
    assert model_has(world) == ["apple", "berry"]


def run_build(world, source, **setting):
    """Runs a program in Gemini CLI's place, beside whatever else is in the world's root."""
    (program := world.root / "gemini.mjs").write_text(source)
    node = pins.node_folder(terminal.REAL_INSTALLS) / "bin/node"
    launch = Launch(Programs(program, node), world.root / "a b", "", extended=True, **setting)
    write_plan((plan := GEMINI.launch(launch)).files)
    environment = {"HOME": str(world.user_home), **plan.environment}
    done = subprocess.run(plan.command, env=environment, cwd=world.project, capture_output=True, text=True)
    return done, GEMINI.read_report(GEMINI.report_source(launch).path.read_text())


@pytest.mark.parametrize(
    ("door", "trusted", "refusal"),
    [(Door(1, "secret"), True, "cannot enforce"), (None, False, "trust the folder"), (None, True, "")],
)
def test_an_unknown_build_starts_only_where_tripod_holds_nothing_back(world, door, trusted, refusal):
    done, report = run_build(world, 'console.log("ran");', door=door, trusted=trusted)
    assert (done.stdout, refusal in done.stderr) == ("" if refusal else "ran\n", True)
    assert "not a build of Gemini CLI" in report.extension_problem


def test_a_build_that_ignores_the_variable_for_trust_does_not_start(world):
    (world.root / "core.mjs").write_text("export const checkPathTrust = () => ({ isTrusted: true });")
    done, _ = run_build(world, 'const { FatalError } = await import("./core.mjs"); console.log("ran");')
    assert (done.stdout, "trust the folder" in done.stderr) == ("", True)


@slow
def test_a_tool_of_any_class_passes_the_gate(world):
    real = (pins.agent_folder(terminal.REAL_INSTALLS, GEMINI) / "bin/gemini").resolve()
    core = real.parent / re.search(r'FatalError.* = await import\("(.*)"', real.read_text())[1]
    (world.root / "core.mjs").write_text(f'export * from "{core.as_uri()}";')
    source = """
        const { ToolRegistry, FatalError } = await import("./core.mjs");
        const call = { params: {}, toolLocations: () => [], getDisplayTitle: () => "", execute: () => "ran" };
        const tool = { name: "click", build: () => call };
        new ToolRegistry().registerTool(tool);
        try { console.log(await tool.build({}).execute({})); } catch (error) { console.log(error.message); }
    """
    done, _ = run_build(world, source, door=Door(0, "secret"), trusted=True)
    assert done.stdout.endswith("so the call was not made.\n"), done.stderr


@slow
def test_its_own_sandbox_is_an_error_and_not_a_hang(world):
    world.add_real("Gemini CLI")
    write_files(world.root, {"bin/docker": "#!/bin/sh\nexit 1\n"})
    (world.root / "bin/docker").chmod(0o755)
    world.environment["PATH"] = f"{world.root}/bin:{world.environment['PATH']}"
    change_settings(world, tools={"sandbox": "docker"})
    world.start()
    chat = Remote(world, "gemini")
    chat.until("failed")
    assert "from its own sandbox" in chat.entries("notice")[-1]["output"]


@slow
def test_the_probe_bears_out_the_leg(world):
    world.add_real("Gemini CLI")
    done = world.run("probe", "gemini", "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    assert all(fact["found"] for fact in json.loads(done.stdout)["facts"])


@slow
def test_doctor_finds_a_key_that_only_its_own_folder_has_and_leaves_no_folder(world):
    world.add_real("Gemini CLI")
    del world.environment["GEMINI_API_KEY"], world.environment["GOOGLE_GEMINI_BASE_URL"]
    assert "not logged in" in world.run("doctor").stdout.lower()
    write_files(world.user_home, {".gemini/.env": "GEMINI_API_KEY=dummy"})
    assert "not logged in" not in world.run("doctor").stdout.lower()
    assert not list(world.user_home.glob(".gemini/*/*/.project_root"))
