"""The real agents log in to an MCP server from its row."""

import re

import httpx
import pytest
from playwright.sync_api import expect

from features.support.logins import LoginDialog
from features.support.oauth_server import TOKEN, oauth_server
from features.support.remote import Remote
from features.support.waiting import eventually_equal
from features.support.world import LEG_IDS
from tripod.legs import BUILT_IN

_ADDRESS = re.compile(r"http://127\S*/authorize\S*resource=\S*%2Fmcp")


@pytest.mark.slow
@pytest.mark.parametrize("name", [leg.name for leg in BUILT_IN if leg.server_login])
def test_a_server_attaches_after_its_oauth(world, tab, name):
    url, page, dialog = world.cleanup.enter_context(oauth_server()), tab.page, LoginDialog(tab.page)
    world.add_real(name)
    world.configure(f'[mcp.locked]\nurl = "{url}"')
    world.configure("list_sessions = false")
    world.start()
    chat = Remote(world, LEG_IDS[name])
    chat.until("idle")
    page.goto(f"{world.server.address}&conversation={chat.address.removeprefix('/c/')}")
    tab.button("MCP servers").click()
    row = page.locator("#mcp li", has_text="locked")
    row.get_by_role("button", name="Log in").click()
    expect(dialog.screen).to_contain_text(_ADDRESS)
    address = _ADDRESS.search(dialog.screen.text_content())[0]
    httpx.get(address, follow_redirects=True, trust_env=False)
    dialog.says(f"{name} is logged in to locked")
    page.keyboard.press("Enter")
    expect(row).to_have_attribute("data-attached", "attached")
    eventually_equal(lambda: TOKEN.encode() in b"".join(map(bytes_of, world.home.rglob("*"))), False)


def bytes_of(path):
    return path.read_bytes() if path.is_file() else b""


def test_the_row_says_so_where_the_agent_cannot(world):
    world.add_fake("Plain")
    world.configure('[mcp.locked]\nurl = "http://127.0.0.1:9/mcp"')
    world.start()
    chat = Remote(world, "plain")
    chat.until("idle")
    assert chat.request("GET", chat.address).text.count("Tripod cannot log Plain in to a server.") == 1
    form = {"agent": "plain", "conversation": chat.address.removeprefix("/c/"), "server": "locked"}
    assert "cannot log Plain in" in chat.request("POST", "/logins", 409, data=form).text
