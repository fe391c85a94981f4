"""Logging an agent in with what it advertises."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from features.steps.accessibility import accessible
from features.support.fakes.locked import ADDRESS, TERMINAL
from features.support.logins import LoginDialog, RemoteLogin, add_locked
from features.support.remote import Remote
from features.support.waiting import eventually_equal
from features.support.world import World
from tripod.app.agent.login import auth_methods, how_to_log_in
from tripod.legs.leg import Programs
from tripod.legs.plain import plain_leg

OLDER = {"id": "old", "_meta": {"terminal-auth": {"command": "far", "args": ["auth"]}}}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("logins"))
    for id in ("browser", "cancelled", "word"):
        add_locked(world, id)
    add_locked(world, "far", f'cwd = "{world.project}"')
    world.start()
    yield world
    world.close()


@pytest.mark.parametrize(
    ("method", "command"), [(TERMINAL, "env 'ASK=Word?' /opt/far acp --login"), (OLDER, "/opt/far auth")]
)
def test_a_terminal_method_adds_to_the_configured_command_and_never_runs_for_another_machine(method, command):
    handshake = {"authMethods": [method, {"id": "new", "type": "unknown"}]}
    here, there = (plain_leg("far", "Far", ["far", "acp"], {}, folder) for folder in (None, "/srv"))
    assert how_to_log_in(here, Programs(Path("/opt/far")), handshake).command == command
    assert (len(auth_methods(here, handshake)), auth_methods(there, handshake)) == (1, [])


def test_authenticate_shows_its_address_and_is_repeated_in_each_process(world):
    chat = Remote(world, "browser")
    chat.send("@@say Hello")
    chat.until("failed")
    refused = RemoteLogin(world, agent="browser")
    assert "With a &lt;key&gt;" in refused.until("choosing")
    refused.answer(method="key")
    assert "browser did not log in: LOCKED_KEY is not set" in refused.until("failed")
    login = RemoteLogin(world, agent="browser", conversation=chat.address.removeprefix("/c/"))
    login.until("choosing")
    login.answer(method="browser")
    eventually_equal(lambda: f'href="{ADDRESS}"' in login.answer(), True)
    (world.fakes / "browser" / "release-browser").touch()
    assert "browser is logged in." in login.until("done")
    assert chat.export()["conversation"]["state"] == "failed"
    chat.act("retry")
    eventually_equal(lambda: [entry["text"] for entry in chat.entries("agent")], ["Hello"])


def test_a_login_outlasts_a_reload_and_cancelling_ends_its_process(world):
    def running():
        return [one for one in world.processes() if one.environ().get("FAKE_DIR", "").endswith("cancelled")]

    login = RemoteLogin(world, agent="cancelled")
    login.until("choosing")
    login.answer(method="browser")
    login.until("waiting")
    assert (RemoteLogin(world, agent="cancelled").address, len(running())) == (login.address, 1)
    login.end()
    assert running() == []
    assert "That login has ended" in Remote(world, address="/").request("POST", login.address, 404).text


def test_only_what_the_agent_offers_can_be_chosen(world):
    remote, login = Remote(world, address="/"), RemoteLogin(world, agent="far")
    assert "With a word" not in login.until("choosing")
    for path, form, reason in (
        (login.address, {"method": "word"}, "does not offer that way"),
        ("/logins", {"agent": "/bin/sh"}, "There is no agent called /bin/sh"),
        ("/logins", {"agent": "word", "server": "docs"}, "has no MCP server called docs"),
        ("/agents/install", {"agent": "word"}, "no tested version of word"),
        ("/agents/install", {"agent": "pi"}, "TRIPOD_AGENT_PATH leaves out"),
    ):
        assert reason in remote.request("POST", path, 409, data=form).text
    login.end()


def test_a_terminal_login_from_the_notice_can_be_cancelled_fail_and_send_the_message_again(world, tab):
    chat, page, dialog = Remote(world, "word"), tab.page, LoginDialog(tab.page)
    chat.send("@@say Hello")
    page.goto(f"{world.server.address}&conversation={chat.address.removeprefix('/c/')}")
    chat.until("failed")
    tab.button("Log in").click()
    dialog.says("word offers")
    page.mouse.click(2, 2)
    dialog.press("Cancel")
    expect(page.get_by_role("alert")).to_contain_text("The login was cancelled")
    tab.button("Log in").click()
    dialog.press("With a word")
    dialog.enter("Word?", "barley")
    dialog.says("The login did not finish: it exited with status 1.")
    expect(dialog.screen).to_contain_text("That is not the word.")
    accessible(tab)
    dialog.press("Try again")
    dialog.press("With a word")
    expect(dialog.screen).to_contain_text("Word?")
    page.keyboard.press("Control+c")
    dialog.says("The login was cancelled.")
    dialog.press("Try again")
    dialog.press("With a word")
    dialog.enter("Word?", "sesame")
    dialog.press("Send the message again")
    expect(tab.entries("agent")).to_contain_text("Hello")
    stored = b"".join(file.read_bytes() for file in world.home.glob("*.*") if file.is_file())
    assert (b"Hello" in stored, b"sesame" in stored) == (True, False)
