"""An agent that dies behind its adapter."""

import time
from contextlib import suppress
from pathlib import Path

import pytest

from features.support.remote import Remote
from features.support.waiting import eventually_equal


def waits_for_exit(server, pid):
    """Whether the server holds a pidfd of that process, as it does only while it rests."""
    for descriptor in Path(f"/proc/{server.process.pid}/fdinfo").iterdir():
        with suppress(OSError):
            if f"Pid:\t{pid}" in descriptor.read_text().splitlines():
                return True
    return False


@pytest.mark.slow
def test_its_death_is_noticed_without_waiting_for_a_resting_tick(world):
    world.add_real("pi")
    world.configure("list_sessions = false")
    world.start()
    (chat := Remote(world, "pi")).turn("@@say Hello")
    (agent,) = (process for process, words in world.command_lines().items() if words[:1] == ["pi"])
    eventually_equal(lambda: waits_for_exit(world.server, agent.pid), True)
    agent.kill()
    killed = time.monotonic()
    chat.until("failed")
    assert time.monotonic() - killed < 5
    assert chat.notices() == ["pi has died, and left its adapter running."]
