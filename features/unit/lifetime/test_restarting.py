"""`tripod --detach`, `tripod stop` and `tripod restart`."""

import json
import os
import re
import signal
import socket
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import httpx
import psutil
import pytest
from playwright.sync_api import expect

from features.support.remote import Remote
from features.support.repositories import make_repository
from features.support.sandboxes import SHELL_AGENT
from features.support.shell_tab import PROMPT, use_bash
from features.support.upgrades import (
    ANOTHER_BUILD,
    BREAKING_SETTINGS_AFTER_THE_TRIAL,
    FAILING_AT_START,
    WITHOUT_STOP_ROUTES,
    Installation,
)
from features.support.waiting import PATIENCE_SECONDS, eventually_equal
from tripod.app.agent.process_tree import living
from tripod.app.cli import main, starting

slow = pytest.mark.slow


@contextmanager
def running(world, *words, **options):
    options = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, **options}
    with subprocess.Popen([world.program, *words], env=world.environment, text=True, **options) as command:
        try:
            yield command
        finally:
            command.kill()


def read_until(command, text):
    said = ""
    while text not in said:
        line = command.stderr.readline()
        assert line, said
        said += line
    return said


@contextmanager
def found_by(world, address):
    """Lets `Remote` drive a server that the test did not start itself, and stops that."""
    parts = urlsplit(address)
    token = parse_qs(parts.query)["token"][0]
    before, world.server = world.server, SimpleNamespace(origin=f"http://{parts.netloc}", token=token)
    try:
        yield parts.port
    finally:
        world.server = before
        world.run("stop")


def answers(chat):
    return [entry["text"] for entry in chat.entries("agent")]


def unless_restarting(request):
    """A connection that is open as the old server closes is cut."""
    try:
        return request()
    except httpx.TransportError as error:
        return error


def server_of(chat):
    return chat.post("/api/work").json()["pid"], chat.request("GET", "/health").json()["build"]


def output_of(chat, command):
    before = len(chat.entries("tool"))
    chat.send(f"!{command}")
    eventually_equal(lambda: [one["status"] for one in chat.entries("tool")[before:]], ["completed"])
    return chat.entries("tool")[-1]["output"].strip()


def test_a_restart_waits_for_the_turn_and_keeps_the_process_the_environment_and_every_message(world):
    installation = Installation(world)
    world.add_fake("Plain")
    world.start(world.project, "--allow-host", "desk.test")
    # More than a pipe holds.
    secrets = {"SECRET": "tangerine-dream", "LARGE": "x" * 100_000}
    chat = Remote(world, "plain")
    chat.post("/api/stay", project=str(world.project), environment=json.dumps(world.environment | secrets))
    chat.send("Slowly @@hold first @@say Done")
    chat.until("working")
    installation.change(ANOTHER_BUILD + BREAKING_SETTINGS_AFTER_THE_TRIAL)
    with running(world, "restart") as restart:
        assert "Plain's turn in “Slowly" in read_until(restart, "turn in")
        world.release("first")
        read_until(restart, "Restarting")
        eventually_equal(lambda: unless_restarting(lambda: chat.send("@@say In the gap", id="once")), None)
        assert restart.wait(PATIENCE_SECONDS) == 0
    assert server_of(chat) == (world.server.process.pid, "newer")
    eventually_equal(lambda: answers(chat), ["Done", "In the gap"])
    assert (len(world.prompts()), chat.notices()) == (2, [])
    assert output_of(chat, 'echo "${#SECRET} ${#LARGE}"') == "15 100000"
    assert "keeps its last good settings" in chat.request("GET", chat.address).text
    process = psutil.Process(world.server.process.pid)
    assert "tangerine" not in str((process.cmdline(), process.environ()))
    assert not [
        file for file in world.home.rglob("*") if file.is_file() and b"tangerine" in file.read_bytes()
    ]
    assert not [child for child in process.children() if child.status() == psutil.STATUS_ZOMBIE]
    host = {"Host": f"desk.test:{world.server.port}"}
    assert httpx.get(f"{world.server.origin}/health", headers=host, trust_env=False).status_code == 401


def test_a_detached_server_outlives_its_shell_until_it_is_stopped(world):
    world.add_fake("Plain")
    shell = ["sh", "-c", '"$0" --detach --no-open --port 0 "$1"; kill -HUP 0', world.program, world.project]
    done = subprocess.run(
        shell, env=world.environment, capture_output=True, text=True, start_new_session=True
    )
    with found_by(world, done.stdout.strip()) as port:
        chat = Remote(world, "plain")
        server = psutil.Process(server_of(chat)[0])
        chat.request("POST", "/api/stop", 409, data={"pid": "1"})
        again = world.run("--detach", "--no-open")
        assert (again.returncode, urlsplit(again.stdout).port) == (0, port)
        assert "already running" in again.stderr
        chat.send("!python3 -m http.server 0 --bind 127.0.0.1 >/dev/null 2>&1 &")
        chat.send("Slowly @@hold never")
        eventually_equal(lambda: "on port" in str(chat.post("/api/work").json()["others"]), True)
        stopped = world.run("stop")
        assert (stopped.returncode, living([server])) == (0, set())
        assert re.search(
            r"This ends:\n  Plain's turn in .*\n  A dev server on port \d+ .*http.server", stopped.stderr
        )


def test_a_detached_start_that_fails_names_the_cause(world):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = world.run("--detach", "--port", str(taken.getsockname()[1]))
    assert (done.returncode, done.stdout, "another program is using it" in done.stderr) == (1, "", True)
    world.configure("sleep_aftr = 1")
    done = world.run("--detach", "--port", "0")
    assert (done.returncode, done.stdout, "Did you mean sleep_after?" in done.stderr) == (1, "", True)


def test_with_no_server_and_folders_named_like_the_commands(tmp_path, monkeypatch, capsys):
    served = []
    monkeypatch.setenv("TRIPOD_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(starting, "_serve_project", lambda project, *_: served.append(project.name) or 0)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "stop").mkdir()
    assert [main.main(words.split()) for words in ("stop", "restart", "./stop", "stop --port=0")] == [
        0,
        1,
        0,
        0,
    ]
    said = capsys.readouterr().err
    assert (said.count("Tripod is not running."), said.count("run: tripod ./stop")) == (2, 1)
    assert (served, (tmp_path / "home").exists()) == (["stop", "stop"], False)


@slow
def test_a_restart_that_is_refused_given_up_or_declined_leaves_all_as_it_was(world):
    installation = Installation(world)
    world.add_fake("Plain")
    world.start()
    chat = Remote(world, "plain")
    chat.send("Slowly @@hold first @@say Done")
    chat.until("working")
    installation.change(FAILING_AT_START)
    refused = world.run("restart", "--now")
    assert (refused.returncode, "a_missing_library" in refused.stderr) == (1, True)
    installation.change("")
    keyboard, terminal = os.openpty()
    with running(world, "stop", stdin=terminal, stderr=terminal) as declined:
        shown = b""
        while b"[y/N]" not in shown:
            shown += os.read(keyboard, 1024)
        os.write(keyboard, b"\n")
        assert (declined.wait(PATIENCE_SECONDS), b"Slowly" in shown) == (1, True)
    os.close(keyboard)
    os.close(terminal)
    with running(world, "restart") as given_up, running(world, "restart") as broken:
        read_until(given_up, "turn in")
        given_up.send_signal(signal.SIGINT)
        assert given_up.wait(PATIENCE_SECONDS) == 130
        read_until(broken, "turn in")
        world.configure("sleep_aftr = 1")
        world.release("first")
        read_until(broken, "Did you mean sleep_after?")
        assert broken.wait(PATIENCE_SECONDS) == 1
    assert (answers(chat), chat.export()["conversation"]["state"]) == (["Done"], "idle")
    assert "restarted" not in world.log.read_text()


@slow
def test_an_agent_can_restart_the_server_that_ask_started_once_its_own_turn_ends(world):
    installation = Installation(world)
    world.configure(f"[agents.plain]\ncommand = {json.dumps(SHELL_AGENT)}\n")
    asked = world.run("ask", "true")
    assert asked.returncode == 0, asked.stderr
    port, token = ((world.home / name).read_text() for name in ("port", "token"))
    with found_by(world, f"http://127.0.0.1:{port}/?token={token}"):
        chat = Remote(world, "plain")
        pid, _ = server_of(chat)
        installation.change(ANOTHER_BUILD)
        chat.send(f"@@run {world.program} restart 2>&1")
        chat.choose("allow_once")
        eventually_equal(lambda: unless_restarting(lambda: server_of(chat)), (pid, "newer"))
        assert "once no turn runs" in chat.entries("tool")[0]["output"]
        assert chat.notices() == []
        assert "it now stays" in world.run("--no-open").stderr
    assert not (world.home / "background.log").read_text()


@slow
def test_a_server_from_before_these_commands_comes_back_detached(world):
    installation = Installation(world)
    world.add_fake("Plain")
    installation.change(WITHOUT_STOP_ROUTES)
    old = world.start()
    chat = Remote(world, "plain")
    chat.send("Slowly @@hold first @@say Done")
    chat.until("working")
    installation.change("")
    with old.process, found_by(world, old.address), running(world, "restart") as restart:
        assert "older version" in read_until(restart, "turn in")
        world.release("first")
        assert (restart.wait(PATIENCE_SECONDS), old.process.wait()) == (0, 0)
        assert (server_of(chat)[0] != old.process.pid, answers(chat)) == (True, ["Done"])


@slow
def test_a_restart_from_the_pages_own_terminal_reloads_it_with_what_was_typed(world, tab):
    installation = Installation(world)
    world.add_fake("Plain")
    use_bash(world)
    make_repository(world.project, {"a.txt": "a"})
    world.start()
    page = tab.page
    page.goto(world.server.address)
    tab.send("@@say Hello")
    expect(tab.entries("agent")).to_have_text(re.compile("Hello"))
    tab.box.fill("Half a thought")
    tab.button("Terminal").click()
    screen = page.frame_locator("iframe").locator(".xterm-rows")
    expect(screen).to_contain_text(PROMPT)
    page.keyboard.type(f"{world.program} restart\n")
    expect(screen).to_contain_text("[y/N]")
    expect(screen).to_contain_text("A terminal in")
    installation.change(ANOTHER_BUILD)
    other = tab.context.new_page()
    other.goto(page.url)
    other.locator("#move-to-branch").dispatch_event("click")
    other.get_by_role("dialog").get_by_label("Branch name").fill("half-a-name")
    third = tab.context.new_page()
    third.goto(f"{world.server.origin}/compare?project={world.project}")
    third.get_by_label("Prompt", exact=True).fill("Half a prompt")
    # The palette could not be opened again as it is, so this page waits.
    third.keyboard.press("Control+k")
    third.keyboard.type("half")
    page.keyboard.type("y\n")
    expect(third.locator("body")).to_have_attribute("data-connection", "outdated")
    expect(page.locator("body[data-build=newer]")).to_be_attached()
    expect(third.get_by_role("dialog").get_by_role("combobox")).to_have_value("half")
    third.keyboard.press("Escape")
    for one in (page, other, third):
        expect(one.locator("body[data-build=newer]")).to_have_attribute("data-connection", "live")
    expect(tab.box).to_have_value("Half a thought")
    expect(other.get_by_role("dialog").get_by_label("Branch name")).to_have_value("half-a-name")
    expect(third.get_by_label("Prompt", exact=True)).to_have_value("Half a prompt")
