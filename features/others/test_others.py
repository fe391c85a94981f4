"""Real agents on the plain leg."""

import json
import os
import re
import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect

from features.others.install import COPILOT, GPTME, QWEN
from features.support.remote import Remote
from features.support.waiting import eventually_equal
from features.support.world import REAL_INSTALLS
from tripod.app.demo.model import ScriptedModel
from tripod.app.roster import pins
from tripod.app.store.purging import GRACE_HOURS
from tripod.legs.claude import CLAUDE

pytestmark = pytest.mark.slow
GUIDE = (Path(__file__).parents[2] / "docs" / "agents.md").read_text()


def node_folder():
    return next(REAL_INSTALLS.glob("node-*/bin"))


def put_on_path(world, folder):
    assert folder.exists(), f"{folder} is missing: run `make test-others`"
    world.environment["PATH"] = os.pathsep.join(map(str, (folder, node_folder(), world.environment["PATH"])))
    world.environment["TRIPOD_AGENT_PATH"] = str(folder)


def run_and_edit(world, id, run, edit):
    """Gives the conversation, after a command that fails, an edit and a restart."""
    (file := world.project / "a.txt").write_text("one\ntwo\n")
    world.start()
    chat = Remote(world, id)
    chat.send(f"{run}\n@@say Ran.")
    assert "exit 3" in json.dumps(chat.choose("allow_once"))
    chat.until("idle")
    (call,) = chat.entries("tool")
    assert (call["command"], call["exit_code"]) == ("touch made; echo out; exit 3", 3)
    assert (world.project / "made").exists()
    edit(chat, str(file))
    assert file.read_text() == "one\n2\n"
    world.server.stop(signal.SIGTERM)
    world.start()
    chat.turn("@@say Back.")
    assert [entry["text"] for entry in chat.entries("agent")] == ["Ran.", "Edited.", "Back."]
    assert chat.notices() == []
    assert any("Edited." in json.dumps(one.body) and "Back." in str(one.said) for one in world.model.requests)
    return chat


def test_qwen_code_is_found_and_takes_whole_turns(world):
    put_on_path(world, QWEN / "node_modules" / ".bin")
    world.model = world.cleanup.enter_context(ScriptedModel())
    world.environment |= {
        "ANTHROPIC_API_KEY": "dummy",
        "ANTHROPIC_BASE_URL": world.model.address,
        "ANTHROPIC_MODEL": "claude-haiku-4-5",
    }
    settings = {
        "security": {"auth": {"selectedType": "anthropic"}},
        # These go to the internet.
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False},
        # Its extra request after each turn would follow the turn's directives again.
        "memory": {"enableManagedAutoMemory": False},
    }
    (world.user_home / ".qwen").mkdir()
    (world.user_home / ".qwen" / "settings.json").write_text(json.dumps(settings))

    def edit(chat, path):
        change = json.dumps({"file_path": path, "old_string": "two", "new_string": "2"})
        chat.turn(f"@@tool read_file {json.dumps({'file_path': path})}\n@@tool edit {change}\n@@say Edited.")

    run = '@@tool run_shell_command {"command": "touch made; echo out; exit 3"}'
    chat = run_and_edit(world, "qwen", run, edit)
    attach_and_send(chat, "Read it.")
    assert "QUINCE" in json.dumps([request.body for request in world.model.requests])


def test_github_copilot_is_found_and_takes_whole_turns(world):
    put_on_path(world, COPILOT / "node_modules" / ".bin")
    world.model = world.cleanup.enter_context(ScriptedModel())
    world.environment |= {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_BASE_URL": world.model.address,
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "claude-haiku-4.5",
    }

    def edit(chat, path):
        chat.send(
            f"@@tool edit {json.dumps({'path': path, 'old_str': 'two', 'new_str': '2'})}\n@@say Edited."
        )
        chat.choose("allow_once")
        chat.until("idle")

    run_and_edit(world, "copilot", "@@run touch made; echo out; exit 3", edit)


def attach_and_send(chat, text):
    chat.request("POST", f"{chat.address}/attachments", params={"name": "note.txt"}, content=b"QUINCE")
    chat.act("messages", id="attached", text=text, attachments="note.txt")
    chat.until("idle")


def test_a_remote_agent_gets_all_that_it_advertises(world, tab):
    """Claude Code's adapter advertises the most."""
    world.add_real("Claude Code")
    program = pins.agent_folder(REAL_INSTALLS, CLAUDE) / "bin" / "claude"
    adapter = pins.adapter_script(pins.adapters_folder(REAL_INSTALLS), CLAUDE.adapter)
    world.environment |= {"CLAUDE_CODE_EXECUTABLE": str(program), "TRIPOD_AGENT_PATH": ""}
    command = json.dumps([str(node_folder() / "node"), str(adapter)])
    world.configure(f'[agents.far]\nname = "Far"\ncommand = {command}\ncwd = "{world.project}"')
    world.start()
    chat = Remote(world, "far")
    chat.send("@@hold first\n@@run echo out; exit 3")
    eventually_equal(lambda: world.model.holding, ["first"])
    chat.send("@@say Steered.")
    eventually_equal(lambda: chat.entries("user")[1]["delivery"] in ("queued", "delivered"), True)
    world.release("first")
    chat.until("idle")
    assert chat.entries("agent")[-1]["text"] == "Steered."
    assert len(chat.export()["turns"]) == 1
    chat.turn("@@run echo out; exit 3")
    call = chat.entries("tool")[-1]
    assert ("out" in call["output"], call["exit_code"]) == (True, 3)
    attach_and_send(chat, "Read it.")
    assert any("QUINCE" in said for request in world.model.requests for said in request.said)
    chat.turn("/compact")
    assert [entry["text"][:10] for entry in chat.entries("compaction")] == ["Compacted."]

    (session,) = world.user_home.glob(".claude/projects/*/*.jsonl")
    tab.page.goto(world.server.address)
    tab.page.goto(world.server.origin + chat.address)
    tab.button("Conversation menu").click()
    tab.page.get_by_role("button", name="Delete", exact=True).click()
    tab.page.wait_for_url(lambda url: chat.address not in url)
    tab.button("Delete that too").click()
    expect(tab.page.locator("#filed")).to_contain_text("Far will be asked to delete its own copy")
    tab.button("Undo").click()
    tab.page.wait_for_url(f"**{chat.address}")
    chat.request("POST", f"{chat.address}/filing", 409, data={"action": "delete-session"})
    assert "own copy stays." in chat.act("filing", action="delete").text
    tab.button("Delete its copy too").click()
    expect(tab.button("Keep its copy")).to_be_visible()
    tab.page.goto("about:blank")
    world.server.stop(signal.SIGTERM)
    assert session.exists()
    long_ago = time.time() - (GRACE_HOURS + 1) * 3600
    os.utime(session, (long_ago, long_ago))
    with closing(sqlite3.connect(world.home / "store.db")) as database, database:
        database.execute("UPDATE conversations SET deleted = ? WHERE deleted", (long_ago,))
    world.start()
    eventually_equal(session.exists, False)


def test_gptme_takes_whole_turns(world):
    put_on_path(world, GPTME / "bin")
    world.configure(re.search(r"\[agents\.gptme\].*?(?=\n\n|\n```)", GUIDE, re.DOTALL)[0])
    # Its tools are blocks of Markdown, so it offers the model none.
    model = world.cleanup.enter_context(
        ScriptedModel(wants_title=lambda request: "title" in request.said[-1])
    )
    world.environment |= {
        "ANTHROPIC_API_KEY": "dummy",
        "ANTHROPIC_BASE_URL": model.address,
        "MODEL": "anthropic/claude-haiku-4-5",
    }
    world.start()
    chat = Remote(world, "gptme")
    chat.turn("@@say Hello there.")
    assert chat.entries("agent")[-1]["text"] == "Hello there."
    chat.turn("@@say Making it.\\n\\n```shell\\ntouch made\\n```\\n")
    eventually_equal(lambda: [entry["files"][0]["path"] for entry in chat.entries("changes")], ["made"])
    world.server.stop(signal.SIGTERM)
    world.start()
    chat.turn("@@say Back again.")
    assert chat.entries("agent")[-1]["text"] == "Back again."
