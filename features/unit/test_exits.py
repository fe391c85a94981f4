"""However Tripod or an adapter ends, no process is left and no word is lost."""

import random
import re
import signal
import subprocess
import sys
from contextlib import suppress

import httpx
import psutil
import pytest

from features.support import rogue
from features.support.remote import Remote
from features.support.waiting import eventually_equal
from tripod.app.agent import process_tree
from tripod.legs import BUILT_IN

ENDINGS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGKILL", "SIGKILL of the adapter")


def commands(world):
    return [" ".join(words) for words in world.command_lines().values()]


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("leg", BUILT_IN[:3], ids=lambda leg: leg.id)
@pytest.mark.slow
def test_no_process_of_a_real_agent_is_left(world, leg, ending):
    world.add_real(leg.name)
    server = world.start()
    chat = Remote(world, leg.id)
    chat.send("@@run sleep 300")
    eventually_equal(lambda: "sleep 300" in commands(world), True)
    if ending in signal.Signals.__members__:
        assert server.stop(signal.Signals[ending]) == (-signal.SIGKILL if ending == "SIGKILL" else 0)
    else:
        (adapter,) = (child for child in psutil.Process(server.process.pid).children() if is_marked(child))
        adapter.kill()
        chat.until("failed")
        assert "killed by SIGKILL" in chat.entries("notice")[-1]["text"]
    eventually_equal(lambda: commands(world), [])


def is_marked(process):
    with suppress(psutil.Error):
        return any(name.startswith(process_tree.mark_variable("")) for name in process.environ())


def test_the_next_start_ends_an_agent_that_ignores_eof_and_spares_its_twin(world):
    world.configure(f"[agents.rogue]\ncommand = ['{sys.executable}', '{rogue.__file__}', 'none']")
    world.start()
    chat = Remote(world, "rogue")
    chat.send("deaf")
    eventually_equal(lambda: len(chat.entries("agent")), 1)
    world.server.stop(signal.SIGKILL)
    (left,) = world.processes()
    # No pid is on record, so whatever takes one over is as safe as this process with the same command.
    with subprocess.Popen(left.cmdline(), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as twin:
        world.start()
        assert (world.processes(), twin.poll()) == ([], None)


def test_after_sigkill_at_any_moment_all_that_was_accepted_or_painted_is_there(world):
    moments = random.Random(5)
    world.add_fake("Plain")
    world.start()
    chat = Remote(world, "plain")
    for number in range(5):
        text = f"Message {number} @@words 3000 0.001"
        chat.send(text, id=f"id{number}")
        painted = watch_until_killed(world, chat, events=moments.randrange(25) if number else 0)
        world.start()
        chat.send(text, id=f"id{number}")
        *_, last = entries = chat.export()["entries"]
        (asked,) = (entry for entry in entries if entry.get("text") == text)
        assert painted <= {
            word for entry in entries[entries.index(asked) :] for word in entry["text"].split()
        }
        assert asked["delivery"] == "unsent" or "interrupted" in last["text"]
        assert world.prompts().count(text) in {"unsent": [0], "uncertain": [0, 1]}.get(asked["delivery"], [1])
    assert any(entry["text"] for entry in chat.entries("agent"))


def watch_until_killed(world, chat, events):
    """Gives the scripted words that a page opened now would have been sent."""
    server, sent = world.server, ""
    revision = re.search(r'data-revision="(\d+)"', chat.request("GET", chat.address).text)[1]
    query = {"since": revision, "conversation": chat.address.removeprefix("/c/")}
    headers = {"Authorization": f"Bearer {server.token}"}
    with (
        suppress(httpx.TransportError),
        httpx.stream(
            "GET", f"{server.origin}/stream", params=query, headers=headers, trust_env=False
        ) as stream,
    ):
        for line in stream.iter_lines():
            sent += line
            events -= line.startswith("id:")
            if events <= 0 and server.process.poll() is None:
                server.stop(signal.SIGKILL)
    return set(re.findall(r"\bw\d+\b", sent))
