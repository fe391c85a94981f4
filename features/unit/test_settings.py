"""config.toml while Tripod runs, and the page that edits it."""

import asyncio
import json
from contextlib import closing

import pytest
from playwright.sync_api import expect

from features.steps.accessibility import accessible
from features.support.remote import Remote
from features.support.waiting import eventually_equal
from features.support.world import World
from tripod.app.settings.config_file import ConfigFile
from tripod.app.settings.editing import set_in_file
from tripod.app.settings.errors import SettingsError
from tripod.app.settings.settings import Settings, read_settings

TYPED = """\
# My settings
sleep_after = 60  # a minute

# Mine
[agents.own]
command = [
  "own",  # the program
  "--acp",
]

[sandbox]
hosts = [
  "a.example",  # first
  "b.example",  # second
]
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("key", "value", "old", "new"),
    [
        ("sleep_after", 5, "= 60", "= 5"),
        ("tools", False, "# My settings", "tools = false\n# My settings"),
        ("sandbox.hosts", ["b.example"], '  "a.example",  # first\n', ""),
        ("sandbox.hide", ['/a "b"'], "second\n]\n", 'second\n]\nhide = ["/a \\"b\\""]\n'),
    ],
)
def test_a_change_leaves_the_rest_as_it_was_typed(tmp_path, ending, key, value, old, new):
    (kept := tmp_path / "dotfile").write_bytes(TYPED.replace("\n", ending).encode())
    kept.chmod(0o640)
    (file := tmp_path / "config.toml").symlink_to(kept)
    set_in_file(file, key, value)
    assert kept.read_bytes().decode() == TYPED.replace(old, new).replace("\n", ending)
    assert (file.is_symlink(), kept.stat().st_mode & 0o777) == (True, 0o640)


@pytest.mark.parametrize("text", ["", "tools = true", "sandbox.env = 'A'\n", "sandbox = { env = ['A'] }\n"])
def test_any_way_to_write_a_table_can_be_added_to(tmp_path, text):
    (file := tmp_path / "config.toml").write_text(text)
    before = read_settings(file).sandbox.env
    set_in_file(file, "sandbox.hosts", ["a.example"])
    assert (read_settings(file).sandbox.hosts, read_settings(file).sandbox.env) == (["a.example"], before)


def test_an_entry_that_would_be_lost_in_a_comment_is_not_reported_as_saved(tmp_path):
    (file := tmp_path / "config.toml").write_text(text := '[sandbox]\nhide = [ "/a" # x\n , "/b" # y\n]')
    with pytest.raises(SettingsError, match="laid out"):
        set_in_file(file, "sandbox.hide", ["/b", "/c"])
    assert file.read_text() == text


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("= 60", "= -1", 2),
        ("= 60", "= ", 2),
        ("command", "comand", 6),
        ('"b.example"', '"b example"', 12),
        ("[sandbox]", "[mcp.empty]\n[sandbox]", 11),
    ],
)
def test_a_broken_file_names_the_line_and_is_neither_used_nor_overwritten(tmp_path, old, new, line):
    (file := tmp_path / "config.toml").write_text(TYPED)
    config = ConfigFile(file, read_settings(file))
    file.write_text(broken := TYPED.replace(old, new))
    asyncio.run(config.refresh())
    assert (f"line {line}" in config.problem, config.settings.sleep_after) == (True, 60)
    with pytest.raises(SettingsError):
        set_in_file(file, "tools", False)
    assert file.read_text() == broken


def test_a_file_that_is_empty_for_a_moment_does_not_bring_the_defaults(tmp_path, monkeypatch):
    config = ConfigFile(tmp_path / "config.toml", Settings())
    texts = iter([TYPED, TYPED, "", TYPED])
    monkeypatch.setattr("tripod.app.settings.config_file.read_text", lambda path: next(texts))
    for _ in range(2):
        asyncio.run(config.refresh())
        assert config.settings.sleep_after == 60


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with closing(World(tmp_path_factory.mktemp("settings"))) as world:
        world.add_fake("Plain")
        world.start()
        yield world


@pytest.fixture
def file(world):
    before = (file := world.home / "config.toml").read_text()
    yield file
    file.write_text(before)


def test_a_saved_file_reaches_an_open_conversation_after_its_running_turn(world, file):
    def servers():
        opening = world.frames("session/new", "session/load", "session/resume")[-1]
        return [server["name"] for server in opening["params"]["mcpServers"]]

    (chat := Remote(world, "plain")).send("@@hold saved @@say Undisturbed")
    eventually_equal(lambda: len(world.prompts()), 1)
    second = f"[agents.second]\ncommand = {json.dumps([str(world.fakes / 'bin' / 'plain-agent')])}\n"
    renamed = file.read_text().replace('"Plain"', '"Renamed"')
    file.write_text(f'tools = false\n{renamed}\n{second}[mcp.docs]\ncommand = "docs"\n')
    assert world.run("ask", "--agent", "second", "@@say New").stdout.strip() == "New"
    world.release("saved")
    chat.until("idle")
    assert [turn["outcome"] for turn in chat.export()["turns"]] == ["end_turn"]

    world.switch("frames.jsonl").unlink()
    chat.turn("@@say Again")
    assert (servers(), chat.export()["conversation"]["agent_name"]) == (["docs"], "Renamed")
    world.configure("sleep_after = 500")
    chat.turn("@@say The same process")
    assert len(world.frames("initialize")) == 1


def test_a_held_message_says_that_it_has_old_settings_and_one_sent_again_has_new_ones(world, file):
    def hold(gate):
        chat.send(text := f"@@hold {gate} @@say Done")
        eventually_equal(lambda: world.prompts()[-1:], [text])

    def told():
        return [text for text in chat.notices() if "config.toml" in text]

    Remote(world, address="/").post("/settings", key="tools", value="true")
    chat = Remote(world, "plain")
    hold("stopped")
    chat.send("@@say Again")
    chat.act("stop")
    chat.until("idle")
    chat.post("/settings", key="tools", value="false")
    chat.act(f"entries/{chat.entries('user')[1]['id']}/send")
    eventually_equal(lambda: [one["text"] for one in chat.entries("agent")], ["Again"])
    chat.until("idle")
    assert told() == []

    hold("changed")
    chat.act("messages", id="held", text="@@say Held", hold="1")
    chat.post("/settings", key="tools", value="true")
    world.release("changed")
    eventually_equal(told, ["The change in config.toml reaches Plain when it next starts."])
    chat.until("idle")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("check", "touch x"),
        ("agents.plain.command", "sh"),
        ("mcp.a.command", "sh"),
        ("editor", "run://{path}"),
        ("sleep_after", "nan"),
        ("approvals", "never"),
    ],
)
def test_the_route_sets_no_command_and_no_bad_value(world, file, key, value):
    before = file.read_text()
    Remote(world, address="/").request("POST", "/settings", 400, data={"key": key, "value": value})
    assert file.read_text() == before


def test_the_page_and_the_file_follow_each_other(world, file, tab):
    page = tab.page
    page.goto(f"{world.server.address}&conversation={Remote(world, 'plain').address.removeprefix('/c/')}")
    expect(page.locator("#header")).to_contain_text("Idle")
    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Approvals").select_option("Sandboxed")
    eventually_equal(lambda: read_settings(file).approvals, "sandboxed")
    page.get_by_label("Checkpoints").uncheck()
    eventually_equal(lambda: read_settings(file).checkpoints, False)
    page.get_by_label("Hidden paths").fill("notes")
    page.keyboard.press("Tab")
    expect(page.get_by_text('Not saved. sandbox.hide: "notes" must start with /')).to_be_visible()
    assert '"checkpoints"' in world.run("audit", "--json").stdout

    file.write_text(good := file.read_text().replace("false", "true"))
    expect(page.get_by_label("Checkpoints")).to_be_checked()
    expect(page.get_by_label("Hidden paths")).to_have_value("notes")
    file.write_text(f"\nsleep_after = soon\n{good}")
    expect(page.locator("#config")).to_contain_text("line 2")
    accessible(tab)
    file.write_text(good)
    expect(page.locator("#config")).to_be_hidden()
    page.get_by_role("link", name="Done", exact=True).click()
    expect(page.locator("#open-approvals")).to_contain_text("Sandboxed")
