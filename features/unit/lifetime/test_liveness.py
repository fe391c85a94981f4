"""An agent that dies behind its adapter."""

import os
import time

import pytest

from features.support.remote import Remote


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "pidfd_open"), reason="Only the next tick can tell")
def test_its_death_is_noticed_without_waiting_for_a_resting_tick(world):
    world.add_real("pi")
    world.configure("list_sessions = false")
    world.start()
    (chat := Remote(world, "pi")).turn("@@say Hello")
    # A rest of 6 s has then just begun.
    time.sleep(7)
    (agent,) = (process for process, words in world.command_lines().items() if words[:1] == ["pi"])
    agent.kill()
    killed = time.monotonic()
    chat.until("failed")
    assert time.monotonic() - killed < 5
    assert chat.notices() == ["pi has died, and left its adapter running."]
