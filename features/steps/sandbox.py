"""Choosing the sandbox, and reaching a server inside it."""

import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Error
from pytest_bdd import given, then, when

from features.support.sandboxes import fetch, prepare, web_server

SERVER = """import http.server
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        print(self.path, self.headers["Cookie"], file=open("requests", "a"))
        self.send_response(302 if self.path == "/away" else 200)
        self.send_header("Location", "http://127.0.0.1:8124/stolen")
        self.end_headers()
        self.wfile.write(b"inside")
http.server.ThreadingHTTPServer(("", 8124), Handler).serve_forever()
"""


@given("a plain agent that really runs commands, in a repository")
def with_shell_agent(world):
    prepare(world, "Plain", by_default=False)


@when("the agent starts a server that redirects to Tripod's own host, and calls another")
def start_server(world, tab):
    (script := world.root / "server.py").write_text(SERVER)
    other = world.cleanup.enter_context(web_server())
    tab.send(
        f"Serve @@run {sys.executable} {script} >/dev/null 2>&1 & @@run {fetch(f'http://{other.host}/')}"
    )


@then("that server's link gets none of Tripod's cookies, even by the redirect")
def follow_link(world, tab):
    with tab.context.expect_page() as opened:
        tab.page.get_by_role("link", name=":8124").click()
    page = opened.value
    page.get_by_text("inside").wait_for()
    with pytest.raises(Error, match="CONNECTION_REFUSED"):
        page.goto(urlsplit(page.url)._replace(path="/away").geturl())
    (log,) = world.home.glob("worktrees/*/copy/*/requests")
    assert set(log.read_text().splitlines()) - {"/favicon.ico None"} == {"/ None", "/away None"}
    page.close()


@when("I open the sandbox's list")
def open_list(tab):
    tab.page.get_by_role("button", name="Approvals").click()
