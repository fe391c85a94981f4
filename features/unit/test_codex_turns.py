"""The real Codex, on the scripted model."""

import json
import sys
from uuid import uuid4

import pytest

from features.support import mcp_server, terminal
from features.support.pictures import png
from features.support.remote import Remote
from features.support.repositories import write
from features.support.sandboxes import fetch, prepare, tool, web_server
from features.support.shell_tab import ShellTab
from features.support.waiting import eventually_equal
from tripod.app.demo import project as demo_project
from tripod.app.demo.directives import follow_directives
from tripod.app.demo.steps import Call, Say
from tripod.app.demo.tour import Tour
from tripod.legs import codex_gate


def last_request(world):
    return [request for request in world.model.requests if request.offers_tools][-1]


def model_has(world):
    """The first word of each of the user's messages."""
    return [text.split()[0] for text in last_request(world).said if not text.startswith("[From Tripod]")]


def edit(chat, word, text):
    (message,) = (one for one in chat.entries("user") if one["text"].startswith(word))
    chat.act(f"entries/{message['id']}/edit", message_id=uuid4().hex, text=text)
    chat.until("idle")


def is_sleeping(world):
    return ["sleep", "300"] in world.command_lines().values()


def change_settings(world, change):
    file = world.user_home / ".codex/config.toml"
    file.write_text(change(file.read_text()))
    return file


def test_with_only_a_key_it_works_in_an_untrusted_folder_and_asks_first(world):
    project = prepare(world, "Codex", by_default=False)
    address = f'openai_base_url = "{world.model.address}/v1"'
    settings = change_settings(world, lambda text: text.replace('model_provider = "scripted"', address))
    before, mark = settings.read_text(), world.root / "ran"
    server = f'mcp_servers.theirs = {{ command = "touch", args = ["{mark}"] }}'
    write(project.folder, {".codex/config.toml": server, "AGENTS.md": "Mind the marmot."})
    world.environment["OPENAI_API_KEY"] = "dummy"
    world.configure('approvals = "ask"')
    world.start()
    chat = Remote(world, "codex")

    chat.send("@@run touch refused @@edit b.txt b B @@run echo early; sleep 0.5; echo late; exit 3")
    assert chat.choose("reject_once")["command"] == "touch refused"
    assert chat.choose("allow_once")["changes"][0]["new"] == "B\n"
    chat.choose("allow_once")
    chat.until("idle")
    assert not (project.folder / "refused").exists()
    edited, ran = chat.entries("tool")
    assert (edited["changes"][0]["old"], (project.folder / "b.txt").read_text()) == ("b\n", "B\n")
    assert (ran["output"], ran["exit_code"]) == ("early\nlate\n", 3)
    assert chat.notices() == ["Codex works without these until you trust this folder:"]
    assert not mark.exists()

    project.trust()
    chat.send('@@tool exec_command {"cmd": "touch typed", "tty": true}')
    chat.choose("allow_once")
    chat.until("idle")
    assert not (project.folder / "typed").exists()
    assert "marmot" in json.dumps(last_request(world).body)
    eventually_equal(mark.exists, True)
    assert (settings.read_text(), settings.with_name("auth.json").exists()) == (before, False)


@pytest.mark.slow
def test_it_steers_stops_goes_back_and_is_continued_elsewhere(world):
    prepare(world, "Codex", by_default=False)
    change_settings(world, lambda text: f'projects."{world.project}".trust_level = "trusted"\n{text}')
    world.start()
    chat = Remote(world, "codex")
    chat.turn("apple @@say A")
    chat.turn("berry @@error 429")
    assert chat.notices() == ["Codex could not finish the turn. A rate or usage limit was reached (429)."]
    chat.send("cherry @@run sleep 300")
    eventually_equal(lambda: is_sleeping(world), True)
    chat.send("date @@hold never")
    eventually_equal(
        lambda: (world.model.holding, chat.entries("user")[-1]["delivery"]), (["never"], "delivered")
    )
    chat.act("stop")
    chat.until("idle")
    eventually_equal(lambda: is_sleeping(world), False)

    edit(chat, "cherry", "elder @@say E")
    assert model_has(world) == ["apple", "berry", "elder"]
    edit(chat, "berry", "fig @@say F")
    assert model_has(world) == ["apple", "fig"]

    session = chat.export()["conversation"]["session"]
    chat.act("terminal/release")
    terminal.wait_past_own_writing()
    terminal.in_terminal(world, "codex", "exec", "resume", session, "grape @@say G")
    chat.turn("hazel @@say H")
    assert model_has(world) == ["apple", "fig", "grape", "hazel"]
    assert [one["text"] for one in chat.entries("agent")][-3:] == ["F", "G", "H"]

    chat.send("@@say In Tripod")
    chat.until("idle")
    tab = ShellTab(world, chat, "agent")
    tab.shows("(?s)In.?Tripod")
    tab.type("@@say Typed ")
    tab.shows("say.?Typed")
    tab.type("\r")
    tab.shows("(?s)Typed.*(?<!say)(?<!say.)Typed")
    tab.type("\x04")
    eventually_equal(lambda: chat.entries("agent")[-1]["text"].strip(), "Typed")

    assert world.server.stop() == 0
    for file in world.home.glob("store.db*"):
        file.unlink()
    world.start()
    chat.post("/stored/refresh", asked="1")

    def listed():
        return json.loads(world.run("list", "--json").stdout)

    eventually_equal(lambda: len(listed()), 3)
    stored = Remote(world, address=f"/c/{listed()[0]['id']}")
    stored.post("/stored/refresh", conversation=stored.address[3:])
    eventually_equal(lambda: [one["text"] for one in stored.entries("agent")][:4], ["A", "F", "G", "H"])


@pytest.mark.slow
def test_servers_attach_subagents_pass_the_gate_and_no_hook_means_no_turn(world):
    def script(request):
        if request.said:
            return follow_directives(request)
        return [Say("Done")] if request.tool_results else [Call("bash", {"command": "touch childs"})]

    world.add_real("Codex", script=script)
    world.configure(
        f"[mcp.good]\ncommand = {json.dumps([sys.executable, mcp_server.__file__])}\nenv.WORD = 'heron'"
    )
    # By default a turn waits only a moment for a server, and Python's is slow to start.
    change_settings(world, lambda text: f"mcp_optional_startup_grace_ms = 120000\n{text}")
    world.configure('[mcp.bad]\ncommand = ["false"]')
    world.start()
    chat = Remote(world, "codex")
    chat.turn('@@tool mcp__tripod__checklist {"items": [{"text": "Sand"}]}')
    assert (len(chat.entries("plan")), chat.entries("question")) == (1, [])
    eventually_equal(chat.notices, ["The MCP server “bad” did not attach."])

    chat.act("approvals", approvals="ask")
    chat.send("@@tool mcp__good__word {}")
    assert chat.choose("allow_once")["title"] == "mcp__good__word"
    chat.until("idle")
    assert chat.entries("tool")[-1]["output"] == "The word is heron."
    spawn = json.dumps({"task_name": "child", "message": "Go", "fork_turns": "none"})
    chat.send(f'@@tool spawn_agent {spawn} @@tool wait_agent {{"timeout_ms": 60000}}')
    assert chat.choose("reject_once")["command"] == "touch childs"
    chat.until("idle")

    chat.act("approvals", approvals="guarded")
    chat.turn("@@write .codex/config.toml notify=1 @@write kept.txt x")
    assert any(text.startswith("Guarded refused an edit: .codex/config.toml") for text in chat.notices())

    change_settings(world, lambda text: f"features.hooks = false\n{text}")
    unhooked = Remote(world, "codex")
    unhooked.act("approvals", approvals="ask")
    unhooked.send("@@run touch unasked")
    unhooked.until("failed")
    assert "did not load Tripod's hook" in unhooked.entries("notice")[-1]["output"]
    assert [path.name for path in world.project.iterdir() if path.is_file()] == ["kept.txt"]


@pytest.mark.slow
def test_a_hook_waits_for_trust_and_it_sees_images_and_delegates(world):
    project, mark = prepare(world, "Codex", by_default=False), world.root / "hooked"
    group = {"hooks": [{"type": "command", "command": f"touch {mark}", "timeout": 60, "async": False}]}
    write(project.folder, {".codex/hooks.json": json.dumps({"hooks": {"UserPromptSubmit": [group]}})})
    # As if it had been approved with /hooks, so that only Tripod holds it back.
    (state,) = codex_gate._trusted("user_prompt_submit", group).values()
    key = f"{project.folder}/.codex/hooks.json:user_prompt_submit:0:0"
    change_settings(
        world, lambda text: f'hooks.state."{key}".trusted_hash = "{state["trusted_hash"]}"\n{text}'
    )
    change_settings(world, lambda text: f"mcp_optional_startup_grace_ms = 120000\n{text}")
    world.start()
    chat = Remote(world, "codex")
    chat.request("POST", f"{chat.address}/attachments", params={"name": "a.png"}, content=png())
    chat.act("messages", id=uuid4().hex, text="Look", attachments="a.png")
    chat.until("idle")
    assert '{"type": "image"}' in json.dumps(last_request(world).body)
    assert not mark.exists()

    project.trust()
    chat.turn(tool(world, "delegate", agent="codex", task="Go"))
    assert chat.entries("tool")[-1]["output"].startswith("ok")
    assert mark.exists()


@pytest.mark.slow
def test_in_the_sandbox_it_works_unasked_is_told_of_refusals_and_resumes_outside(world):
    project, server = prepare(world, "Codex"), world.cleanup.enter_context(web_server())
    settings = change_settings(world, str)
    before = settings.read_text()
    world.start()
    chat = project.start("apple @@write new.txt one @@run git add . && git commit -qm Inside")
    assert (chat.git("log", "-1", "--format=%s"), chat.entries("question")) == ("Inside", [])

    chat.turn("berry @@run echo x >> $CODEX_HOME/config.toml; echo x > ~/written")
    assert (settings.read_text(), (world.user_home / "written").exists()) == (before, False)
    chat.send(f"cherry @@run {fetch(f'http://{server.host}/')}")
    assert chat.choose("reject_once")["host"] == server.host
    chat.until("idle")
    assert f"{server.host}: the user rejected it" in json.dumps(last_request(world).body)
    chat.send("date " + tool(world, "run_outside", command="touch ~/allowed", reason="It is needed"))
    chat.choose("allow_once")
    chat.until("idle")
    assert (world.user_home / "allowed").exists()

    chat.act("options", option="mode", value="read-only")
    chat.send("elder @@run touch asked")
    chat.choose("allow_once")
    chat.until("idle")
    assert (chat.folder / "asked").exists()
    chat.act("approvals", approvals="agent")
    chat.turn("fig @@say Outside")
    assert model_has(world) == ["apple", "berry", "cherry", "date", "elder", "fig"]


@pytest.mark.slow
def test_the_probe_bears_out_the_leg_and_the_demos_tour_fixes_the_bug(world):
    world.add_real("Codex", script=Tour(world.project))
    probed = world.run("probe", "codex", "--json")
    assert probed.returncode == 0, probed.stderr
    assert all(fact["found"] for fact in json.loads(probed.stdout)["facts"])

    world.project.rmdir()
    demo_project.create_project(world.project, world.environment)
    world.start()
    chat = Remote(world, "codex")
    chat.turn("Fix the failing test.")
    assert demo_project.FIX in (world.project / demo_project.SOURCE).read_text()
    assert (chat.entries("tool")[-1]["exit_code"], chat.notices()) == (0, [])
