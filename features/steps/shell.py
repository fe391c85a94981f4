"""The commands that are for use from the shell."""

import json
import os
import pty
import re
import select
import shlex
import shutil
import signal
import subprocess

import psutil
import pytest
from pytest_bdd import given, step, then, when

from features.steps.wording import words
from features.support.server import TRIPOD
from features.support.waiting import PATIENCE_SECONDS, eventually, eventually_equal


class Shell:
    def __init__(self, world):
        self.world, self.folder = world, world.project
        self.process = self.terminal = None
        self.agents_in_old_folder = []
        self.heard = {}

    def start(self, line, **streams):
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        } | streams
        command = [TRIPOD, *shlex.split(line)[1:]]
        self.process = subprocess.Popen(
            command, cwd=self.folder, env=self.world.environment, start_new_session=True, **streams
        )
        self.world.cleanup.enter_context(self.process)
        self.heard = {}

    def finish(self, piped=None):
        self.printed, self.remarked = (
            (said or b"").decode() for said in self.process.communicate(piped, PATIENCE_SECONDS)
        )
        assert "Traceback" not in self.remarked
        return self.process.returncode

    def wait_to_hear(self, stream, pattern):
        def check():
            if select.select([stream], [], [], 0)[0]:
                self.heard[stream] = self.heard.get(stream, "") + os.read(stream.fileno(), 2**16).decode()
            found = re.search(pattern, self.heard.get(stream, ""), re.DOTALL)
            assert found, self.heard
            return found

        return eventually(check)


@pytest.fixture
def shell(world):
    yield Shell(world)
    # A scenario that fails leaves the background server, which ends its agents when it is told to.
    servers = [
        one for one, words in world.command_lines().items() if "tripod.app.cli.background_server" in words
    ]
    for server in servers:
        server.terminate()
    psutil.wait_procs(servers, PATIENCE_SECONDS)
    log = world.home / "background.log"
    assert not log.exists() or not log.read_text()


@given("I have started Tripod")
def started(world):
    world.start()


@when(words('I enter "{line}"'))
def enter(shell, line):
    shell.start(line)
    assert shell.finish() == 0, shell.remarked


@when(words('I pipe "{text}" to "{line}"'))
def pipe(shell, text, line):
    shell.start(line, stdin=subprocess.PIPE)
    assert shell.finish(text.encode()) == 0, shell.remarked


@then(words('entering "{line}" fails with "{reason}"'))
def fails(shell, line, reason):
    shell.failed = second = Shell(shell.world)
    second.folder = shell.folder
    second.start(line)
    assert second.finish() == 1, second.remarked
    assert reason in second.remarked


@then(words('its JSON has the outcome "{outcome}"'))
def json_outcome(shell, outcome):
    assert json.loads(shell.failed.printed).items() >= {"ok": False, "outcome": outcome}.items()


@when(words('I start "{line}"'))
def start_command(shell, line):
    shell.start(line)


@when(words('I start "{line}" on a terminal, having typed "{text}"'))
def start_on_terminal(shell, world, line, text):
    ours, theirs = (world.cleanup.enter_context(os.fdopen(end, "r+b", 0)) for end in pty.openpty())
    shell.terminal = ours
    type_on_terminal(shell, text)
    shell.start(line, stdin=theirs, stdout=theirs, stderr=theirs)


@when(words('I type "{text}" on the terminal'))
def type_on_terminal(shell, text):
    shell.terminal.write(f"{text}\n".encode())


@step(words('the terminal has shown "{text}"'))
def terminal_shows(shell, text):
    shell.wait_to_hear(shell.terminal, re.escape(text))


@when(words('it has printed "{text}"'))
def has_printed(shell, text):
    shell.wait_to_hear(shell.process.stdout, re.escape(text))


@when(words('I open the address that it gives for "{text}"'))
def open_given_address(shell, tab, text):
    tab.page.goto(shell.wait_to_hear(shell.process.stderr, rf"{text}\nAnswer at (\S+)\n")[1])


@when("I press Ctrl-C in the shell")
def interrupt(shell):
    shell.process.send_signal(signal.SIGINT)


@when("its reader goes away")
def close_pipe(shell):
    shell.process.stdout.close()


@then(words('it ends with status {status}, and remarks "{text}"'))
def ends(shell, status, text):
    assert (shell.finish() if shell.process.returncode is None else shell.process.returncode) == int(status)
    assert text in shell.remarked if text else not shell.remarked


@then(words('it prints just "{printed}", and remarks "{text}"'))
def prints_just(shell, printed, text):
    assert shell.printed == printed.replace("\\n", "\n")
    ends(shell, 0, text)


@then(words('it prints "{text}"'))
def prints(shell, text):
    assert text.replace("\\n", "\n") in shell.printed, shell.printed


@when(words('I move to a new folder "{name}"'))
def move(shell, world, name):
    shell.folder = world.root / name
    shell.folder.mkdir()


@when("the folder is deleted and made again")
def remake(shell, world):
    shell.agents_in_old_folder = [launch["pid"] for launch in world.recorded("launches")]
    shutil.rmtree(shell.folder)
    shell.folder.mkdir()


@then("the agent works in that folder")
def works_there(shell, world):
    launch = world.recorded("launches")[-1]
    assert launch["cwd"] == launch["environment"]["PWD"] == str(shell.folder)
    assert launch["pid"] not in shell.agents_in_old_folder


@then("Tripod exits by itself")
def exits(world):
    eventually_equal(world.processes, [])


@then("the command that it gives stops Tripod")
def kill_stops(shell, world):
    (server,) = [one for one in world.processes() if f"kill {one.pid}\n" in shell.remarked]
    server.terminate()
    exits(world)


@then(words('the Markdown export downloads, and holds "{text}"'))
def downloads(tab, text):
    with tab.page.expect_download() as download:
        tab.page.evaluate("location.assign(location.pathname + '/export.md')")
    assert download.value.suggested_filename.endswith(".md")
    assert text in download.value.path().read_text()
