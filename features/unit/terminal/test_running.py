"""Run, and the links to what listens."""

import html
import json
import re
import sys
from contextlib import closing
from urllib.parse import urlsplit

import httpx
import pytest

from features.support.remote import Remote
from features.support.sandboxes import outcomes, prepare
from features.support.shell_tab import ShellTab, use_bash
from features.support.tasks import text_of
from features.support.waiting import eventually, eventually_equal
from features.support.world import World
from features.unit.test_context import Chat

SERVE = f"{sys.executable} -m http.server -b 127.0.0.1"
REDIRECTING = """
from http.server import *
class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(302)
        self.send_header("Location", "/login" if self.path == "/" else f"http://localhost:{server.server_port}/")
        self.end_headers()
(server := HTTPServer(("127.0.0.1", 0), Handler)).serve_forever()
"""


def link_on(chat):
    def find():
        found = re.search(r'href="(/c/\w+/ports/[^"]*)"', chat.request("GET", chat.address).text)
        assert found
        return found[1]

    return eventually(find)


def test_two_branches_run_side_by_side_each_under_a_name_of_its_own(world, project):
    project.settings(f"run = 'echo started $$; exec {SERVE} $TRIPOD_PORT'")
    tasks = [project.start(f"@@write which.txt {name}") for name in ("one", "two")]
    tabs = [ShellTab(world, task, "run") for task in tasks]
    pages = [task.request("GET", link_on(task)).text for task in tasks]
    servers = [urlsplit(html.unescape(re.search(r'id="address" href="([^"]*)"', page)[1])) for page in pages]
    assert len({one.hostname for one in servers if one.hostname.endswith(".localhost")}) == 2
    served = (httpx.get(f"http://127.0.0.1:{one.port}/which.txt", trust_env=False).text for one in servers)
    assert [text.strip() for text in served] == ["one", "two"]

    task, tab, link = tasks[0], tabs[0], link_on(tasks[0])
    first = tab.shows(r"started \d+")[0]
    assert task.act("terminal/run").text == task.act("terminal/run", restart="").text == tab.id
    eventually_equal(lambda: len({first, *re.findall(r"started \d+", tab.text)}), 2)
    task.act(f"terminal/{tab.id}/stop")
    tab.bar_shows("Run was stopped")
    assert "Nothing answers" in task.request("GET", link, 502).text
    assert "/ports/" not in task.request("GET", task.address).text
    assert "end the app?" in tabs[1].close()


def test_run_needs_a_command_and_trust_and_shows_how_it_ended(world, project):
    chat = project.chat()
    assert "has no run command" in chat.refused("terminal/run")
    project.settings("run = 'echo broken; exit 3'", trusted=False)
    assert "until you trust" in chat.refused("terminal/run")
    project.trust()
    tab = ShellTab(world, chat, "run")
    tab.shows("broken")
    tab.bar_shows("Run exited with status 3")


def test_stop_lets_the_app_tidy_up_and_ends_one_that_will_not_quit(world, project):
    project.settings("run = \"trap 'echo tidied' INT; echo up; while :; do sleep 1; done\"")
    tab = ShellTab(world, chat := project.chat(), "run")
    tab.shows("up")
    chat.act(f"terminal/{tab.id}/stop")
    tab.bar_shows("Run was stopped")
    tab.shows("tidied")


def test_a_redirect_to_the_cookies_host_is_not_followed_unasked(world, project):
    (project.folder / "serve.py").write_text(REDIRECTING)
    ShellTab(world, chat := project.chat()).type(f"{sys.executable} serve.py\r")
    assert "This server redirects to localhost:" in text_of(chat.request("GET", link_on(chat)).text)


def test_another_device_is_told_that_it_cannot_reach_the_port(tmp_path):
    with closing(World(tmp_path)) as world:
        world.add_fake("pi")
        server = world.start(world.project, "--allow-host", "https://desk.example")
        headers = {"Host": "desk.example", "Authorization": f"Bearer {server.token}"}
        address = f"{server.origin}{Remote(world, 'pi').address}/ports/3000"
        page = httpx.get(address, headers=headers, trust_env=False).text
    assert "<h1>This device cannot reach port 3000" in page
    assert ("desk.example:3000" in page, "<script" in page, '<main class="centred">' in page) == (
        False,
        False,
        True,
    )


def test_the_agents_server_gets_its_link_during_the_turn(tmp_path):
    with closing(World(tmp_path)) as world:
        world.add_real("pi")
        world.start()
        (chat := Remote(world, "pi")).send(f"@@run {SERVE} 0")
        assert 'id="address"' in chat.request("GET", link_on(chat)).text
        assert chat.export()["conversation"]["state"] == "working"


def test_a_sandboxed_task_runs_its_app_inside_and_reaches_no_other_terminal(tmp_path):
    with closing(World(tmp_path)) as world:
        project = prepare(world, "Plain")
        use_bash(world)
        world.start()
        project.settings(f"run = 'touch {world.user_home}/escaped; echo tried; exec {SERVE} $TRIPOD_PORT'")
        task = project.start("@@run true")
        shell, app = ShellTab(world, task), ShellTab(world, task, "run")
        address = re.search(
            r'id="address" href="([^"]*)"', eventually(lambda: task.request("GET", link_on(task)).text)
        )[1]
        assert httpx.get(f"{address}b.txt", trust_env=False).text == "b\n"
        assert urlsplit(address).hostname not in ("127.0.0.1", "localhost")
        app.shows("tried")
        assert not (world.user_home / "escaped").exists()

        device, pid = shell.run("tty; echo $$").split()
        attempts = [
            f"echo intruder > {device}",
            f"echo intruder > /proc/{pid}/fd/0",
            f"cat {world.home}/token",
            f"curl -s --noproxy '*' {world.server.origin}/health",
            "true",
        ]
        assert outcomes(world, task, attempts) == ["true"]
        app.type("\x03")
        app.shows("Keyboard interrupt received")
        eventually_equal(lambda: "/ports/" in task.request("GET", task.address).text, False)


@pytest.mark.slow
@pytest.mark.parametrize("leg", ["claude", "pi", "opencode"])
def test_the_agents_own_interface_opens_here_and_the_transcript_catches_up(tmp_path, leg):
    with closing(World(tmp_path)) as world:
        # Claude Code's first-run questions would try to reach Anthropic.
        answered = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
            "projects": {str(world.project): {"hasTrustDialogAccepted": True}},
        }
        (world.user_home / ".claude.json").write_text(json.dumps(answered))
        chat = Chat(world, leg)
        chat.say("apple")
        tab = ShellTab(world, chat, "agent")
        tab.shows("APPLE")
        refused = chat.request("POST", f"{chat.address}/messages", 409, data={"id": "early", "text": "Hi"})
        assert "open in the terminal" in refused.text
        tab.type("@@say BERRY ")
        # Claude Code moves the cursor in place of a space.
        tab.shows("say.?BERRY")
        tab.type("\r")
        eventually_equal(lambda: "BERRY" in json.dumps(world.model.requests[-1].body), True)
        tab.shows("(?s)BERRY.*(?<!say)(?<!say.)BERRY")
        tab.type("\x04\x04")
        eventually_equal(lambda: [one["text"].strip() for one in chat.entries("agent")], ["APPLE", "BERRY"])
