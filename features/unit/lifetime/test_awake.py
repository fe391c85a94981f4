import signal

import psutil

from features.support.remote import Remote
from features.support.waiting import eventually, eventually_equal
from tripod.app.agent.process_tree import living
from tripod.app.upkeep.awake import INHIBITOR

# Like the real ones, it runs the command that follows its options.
_STAND_IN = """#!/bin/sh
echo $$ >> "$SCENARIO/inhibitors"
while [ "${1#-}" != "$1" ]; do shift; done
"$@"
"""


def test_the_computer_is_kept_awake_only_while_an_agent_works(world):
    (program := world.root / "system" / INHIBITOR[0]).parent.mkdir()
    program.write_text(_STAND_IN)
    program.chmod(0o755)
    (record := world.root / "inhibitors").touch()
    world.environment["PATH"] = f"{program.parent}:{world.environment['PATH']}"

    def inhibitor(number):
        def started():
            pids = record.read_text().split()
            assert len(pids) == number
            return psutil.Process(int(pids[-1]))

        return eventually(started)

    def ends(process):
        eventually_equal(lambda: living([process]), set())

    world.add_fake("Plain")
    world.start()
    chat = Remote(world, "plain")
    chat.send("@@hold first @@ask true @@hold never")
    first = inhibitor(1)
    world.release("first")
    ends(first)
    chat.choose("allow_once")
    second = inhibitor(2)
    chat.post("/settings", key="keep_awake", value="false")
    ends(second)
    chat.post("/settings", key="keep_awake", value="true")
    third = inhibitor(3)
    world.server.stop(signal.SIGKILL)
    ends(third)
    eventually_equal(world.processes, [])
