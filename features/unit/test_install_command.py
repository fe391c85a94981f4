"""`tripod install`, in processes of its own: interrupted, killed, and run twice at once."""

import asyncio
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from features.support.stand_ins import Machine, have_ended, until
from tripod.app.roster import pins
from tripod.legs.opencode import OPENCODE

# A test run that was started in the background inherits an ignored SIGINT.
COMMAND = """
import pathlib, signal, sys
from tripod.app.cli.install import install
from tripod.legs import BUILT_IN
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.exit(install([leg for leg in BUILT_IN if leg.id in sys.argv[2:]], pathlib.Path(sys.argv[1])))
"""


@pytest.fixture
def machine(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Machine:
    machine = Machine(tmp_path, monkeypatch)
    machine.add_node("22.22.0", machine.own_node.parent)
    machine.add_node("24.0.0")
    return machine


@contextmanager
def started(machine: Machine, *agents: str) -> Iterator[subprocess.Popen[str]]:
    command = (sys.executable, "-c", COMMAND, str(machine.cache), *agents)
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=machine.environment, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def run(machine: Machine, *agents: str) -> tuple[int, str, str]:
    with started(machine, *agents) as process:
        output, errors = process.communicate(timeout=60)
        return process.returncode, output, errors


def test_one_failure_does_not_stop_the_other_agents(machine: Machine) -> None:
    machine.before_npm('[ "$1" != ci ] || { echo npm error code ENOSPC; exit 1; }')
    status, output, errors = run(machine, "pi", "opencode")
    assert status == 1
    assert errors == "Could not install the adapters: the disk is full.\nnpm error code ENOSPC\n"
    assert output.splitlines() == [
        "Installing the adapters…",
        f"Installing opencode {pins.TESTED_VERSIONS[OPENCODE.package]}…",
        f"opencode is installed: {pins.agent_folder(machine.cache, OPENCODE)}/bin/opencode",
    ]


def test_ctrl_c_leaves_no_process_file_or_traceback(machine: Machine) -> None:
    machine.hold_npm()
    with started(machine, "opencode") as process:
        held = asyncio.run(machine.held_processes())
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors) == (130, "\nInterrupted. Run the same command to install the rest.\n")
    assert machine.leftovers == []
    asyncio.run(until(lambda: have_ended(held)))


def test_a_killed_install_takes_npm_with_it_and_is_swept_up_by_any_later_one(machine: Machine) -> None:
    machine.hold_npm()
    with started(machine, "opencode") as process:
        held = asyncio.run(machine.held_processes())
        process.kill()
    asyncio.run(until(lambda: have_ended(held)))
    assert machine.leftovers
    assert not pins.agent_folder(machine.cache, OPENCODE).exists()
    machine.release_npm()
    assert run(machine, "pi")[0] == 0
    assert machine.leftovers == []


def test_of_two_at_once_one_installs_and_the_other_waits(machine: Machine) -> None:
    machine.hold_npm()
    with started(machine, "opencode") as first:
        asyncio.run(machine.held_processes())
        with started(machine, "opencode") as second:
            assert second.stdout
            assert second.stdout.readline().startswith("Waiting for another install of opencode")
            machine.release_npm()
            assert (first.wait(60), second.wait(60)) == (0, 0)
    assert sum(" install " in call for call in machine.log("npm.log")) == 1
