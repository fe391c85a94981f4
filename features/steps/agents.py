"""The agents on the machine, and what reaches them."""

import json
import sys
import urllib.error
import urllib.request
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect
from pytest_bdd import given, parsers, step, then, when

from features.steps.wording import words
from features.support.waiting import eventually, eventually_equal
from features.support.world import LEG_IDS

SWITCHED_ON = {
    "the agent is slow to start": "hold-start",
    "the agent is not logged in": "no-login",
    "the agent crashes as it starts": "crash-at-start",
    "the agent sends its banner early": "early-prologue",
    "the agent sends its banner late": "late-prologue",
}
SWITCHED_OFF = {
    "the agent finishes starting": "hold-start",
    "I log the agent in": "no-login",
    "the agent is repaired": "crash-at-start",
}


@step(words("{agent} is installed"))
def installed(world, agent):
    world.add_fake(agent)


@given(words("the real {agent} is installed"))
def really_installed(world, agent):
    world.add_real(agent)


@given(words("the real {agent} asks before it acts"))
def really_asks(world, agent):
    if agent == "opencode":
        world.environment["OPENCODE_PERMISSION"] = '{"bash": "ask", "edit": "ask"}'
    else:
        (world.user_home / ".claude" / "settings.json").write_text(
            '{"permissions": {"defaultMode": "default"}}'
        )


@given(words("{agent} has its adapter switched off"))
def adapter_off(world, agent):
    world.environment[f"TRIPOD_ADAPTER_{LEG_IDS[agent].upper()}"] = ""


@step(words("{agent} is uninstalled"))
def uninstalled(world, agent):
    (world.fakes / "bin" / LEG_IDS[agent]).unlink()


@given("the agent cannot load sessions")
def cannot_load(world):
    world.environment["FAKE_NO_LOAD"] = "1"


@step(parsers.re(f"(?P<phrase>{'|'.join(SWITCHED_ON)})"))
def switch_on(world, phrase):
    world.switch(SWITCHED_ON[phrase]).touch()


@when(parsers.re(f"(?P<phrase>{'|'.join(SWITCHED_OFF)})"))
def switch_off(world, phrase):
    world.switch(SWITCHED_OFF[phrase]).unlink()


@when("the agent loses its sessions")
def loses_sessions(world):
    sessions = list(world.switch("sessions").iterdir())
    assert sessions
    for path in sessions:
        path.unlink()


@when(words('the agent goes on from "{gate}"'))
def release(world, gate):
    world.release(gate)


@step(words('the agent was given "{text}" once'))
def given_once(world, text):
    eventually_equal(lambda: sum(text in prompt for prompt in world.prompts()), 1)


@then(words('the agent was never given "{text}"'))
def never_given(world, text):
    assert not any(text in prompt for prompt in world.prompts())


@then(words("the agent got {count} answer to its question"))
def answers(world, count):
    eventually_equal(lambda: len(world.frames(None)), int(count))


@then("one process got every prompt")
def one_process(world):
    prompted = (one for one in world.recorded("frames") if one["frame"].get("method") == "session/prompt")
    assert len({one["pid"] for one in prompted}) == 1


@then("the agent has opened only one new session")
def one_session(world):
    assert len(world.frames("session/new")) == 1


@then(words("{count} agent processes are running"))
def running(world, count):
    eventually_equal(lambda: len(world.processes()), int(count))


@step(words('the command "{command}" is running'))
def command_running(world, command):
    eventually_equal(lambda: _runs(world, command), True)


@then(words('the command "{command}" has ended'))
def command_ended(world, command):
    eventually_equal(lambda: _runs(world, command), False)


def _runs(world, command):
    return command.split() in world.command_lines().values()


@then(words('the model\'s last request holds "{text}" once'))
def model_remembers(world, text):
    def check():
        last = [request for request in world.model.requests if request.offers_tools][-1]
        assert sum(text in said for said in last.said) == 1, last.said

    eventually(check)


@then(words('the model\'s last request holds its own "{text}"'))
def model_remembers_answer(world, text):
    last = [request for request in world.model.requests if request.offers_tools][-1]
    assert text in json.dumps(
        [message for message in last.body["messages"] if message["role"] == "assistant"]
    )


@then(words('the message "{text}" was given back'))
def given_back(world, tab, text):
    expect(tab.entries("user").filter(has_text=text).get_by_role("button", name="Send again")).to_be_visible()
    assert not any(text in said for request in world.model.requests for said in request.said)


@then(words('the model was last asked as "{model}"'))
def model_used(world, model):
    assert model in [request for request in world.model.requests if request.offers_tools][-1].body["model"]


@given("Tripod's virtualenv is active")
def activate(world):
    world.environment["VIRTUAL_ENV"] = sys.prefix
    world.environment["PATH"] = f"{Path(sys.prefix) / 'bin'}:{world.environment['PATH']}"


@then(words("the project's file \"{name}\" holds nothing of Tripod's"))
def no_leak(world, name):
    seen = (world.project / name).read_text()
    path = next(line for line in seen.splitlines() if line.startswith("PATH="))
    assert world.server.token not in seen
    assert "VIRTUAL_ENV=" not in seen
    assert sys.prefix not in path
    assert world.environment["TRIPOD_CACHE"] not in path


@then("the agent's own HTTP port wants a password")
def port_is_locked(world):
    sockets = [socket for process in world.processes() for socket in process.net_connections("tcp")]
    (port,) = {socket.laddr.port for socket in sockets if socket.status == psutil.CONN_LISTEN}
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(f"http://127.0.0.1:{port}/session")
