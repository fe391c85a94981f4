"""Which Node and which adapter an agent is given."""

import asyncio
import json
from pathlib import Path

import pytest

from features.support.stand_ins import Machine, write_program
from tripod.app.roster import nodes, pins
from tripod.app.roster.roster import Availability
from tripod.legs.claude import CLAUDE
from tripod.legs.gemini import GEMINI
from tripod.legs.leg import Leg, Programs
from tripod.legs.opencode import OPENCODE
from tripod.legs.pi import PI
from tripod.legs.plain import plain_leg

NODE_SCRIPT = "#!/usr/bin/env node\n"


@pytest.fixture
def machine(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Machine:
    return Machine(tmp_path, monkeypatch)


def programs_of(machine: Machine, leg: Leg) -> Programs:
    candidate = machine.settle(leg)
    assert candidate.programs, candidate.detail
    return candidate.programs


def test_the_first_suitable_node_runs_the_adapter(machine: Machine) -> None:
    machine.add_adapters()
    agent = write_program(machine.root / "agents/claude")
    machine.environment["TRIPOD_AGENT_PATH"] = str(agent.parent)
    script = (
        pins.adapters_folder(machine.cache)
        / "node_modules/@agentclientprotocol/claude-agent-acp/dist/index.js"
    )
    in_order = (
        machine.bin,
        agent.parent,
        machine.home / ".nvm/versions/node/v22.19.0/bin",
        machine.own_node.parent,
    )
    for node in [machine.add_node("22.19.0", folder) for folder in in_order]:
        assert programs_of(machine, CLAUDE) == Programs(agent, None, (str(node), str(script)))
        machine.add_node("22.18.9", node.parent)


@pytest.mark.parametrize("text", ["#!/bin/sh\necho v24.0.0; exit 1", "#!/bin/sh\nexec sleep 600", "junk"])
def test_a_broken_node_is_passed_over(machine: Machine, monkeypatch: pytest.MonkeyPatch, text: str) -> None:
    monkeypatch.setattr(nodes, "ANSWER_SECONDS", 0.1 if "sleep" in text else 30)
    node = nodes.Nodes(machine.cache, machine.environment).at(write_program(machine.bin / "node", text))
    assert node
    assert not node.suitable


def test_a_shim_gives_way_to_the_node_behind_it(machine: Machine) -> None:
    machine.add_adapters()
    real = machine.add_node("24.1.0", machine.root / "real")
    write_program(machine.bin / "node", f'#!/bin/sh\n[ "$1" = -p ] && echo "{real}" || echo v24.1.0')
    write_program(machine.bin / "claude")
    assert programs_of(machine, CLAUDE).adapter[0] == str(real)


def test_a_node_is_asked_its_version_again_only_when_it_changes(machine: Machine) -> None:
    machine.add_adapters()
    write_program(machine.bin / "pi", NODE_SCRIPT)
    machine.add_node("22.19.0", machine.own_node.parent)
    old = machine.add_node("20.0.0")

    async def scenario() -> None:
        async with machine.roster() as roster:
            await roster.refresh()
            asked = machine.log("node.log")
            await roster.refresh()
            assert machine.log("node.log") == asked
            machine.add_node("24.0.0", machine.root / "upgrade").replace(old)
            programs = (await roster.settled("pi")).programs
            assert programs
            assert (programs.agent_node, programs.adapter[0]) == (None, str(old))

    asyncio.run(scenario())


@pytest.mark.parametrize(
    ("text", "on_path", "needs_ours"),
    [
        (NODE_SCRIPT, "20.20.2", True),
        (NODE_SCRIPT, "", True),
        ("#!/usr/bin/env -S node --no-warnings\n", "20.20.2", True),
        (NODE_SCRIPT, "22.19.0", False),
        ("#!/bin/sh\n", "20.20.2", False),
    ],
)
def test_an_agent_gets_a_node_only_when_paths_own_cannot_run_it(
    machine: Machine, text: str, on_path: str, needs_ours: bool
) -> None:
    machine.add_adapters()
    machine.add_node("22.22.0", machine.own_node.parent)
    if on_path:
        machine.add_node(on_path)
    write_program(machine.bin / "pi", text)
    assert programs_of(machine, PI).agent_node == (machine.own_node if needs_ours else None)


@pytest.mark.parametrize(
    ("engines", "needs_ours"), [({}, False), ({"node": ">=18"}, False), ({"node": ">=21"}, True)]
)
def test_a_scripts_package_says_which_node_it_needs(
    machine: Machine, engines: dict[str, str], needs_ours: bool
) -> None:
    machine.add_node("20.0.0")
    machine.add_node("22.22.0", machine.own_node.parent)
    (machine.bin / "opencode").symlink_to(write_program(machine.root / "package/bin/start", NODE_SCRIPT))
    (machine.root / "package/package.json").write_text(
        json.dumps({"name": OPENCODE.package, "engines": engines})
    )
    assert programs_of(machine, OPENCODE).agent_node == (machine.own_node if needs_ours else None)


def test_gemini_cli_waits_for_a_node_that_can_run_it(machine: Machine) -> None:
    machine.add_node("18.0.0")
    machine.publish_node()
    write_program(machine.bin / "gemini", NODE_SCRIPT)
    assert programs_of(machine, GEMINI).agent_node == machine.own_node


def test_a_configured_command_runs_exactly_as_written(machine: Machine) -> None:
    program = write_program(machine.bin / "gemini", NODE_SCRIPT)
    assert programs_of(machine, plain_leg("gemini", "Gemini", ["gemini"], {})) == Programs(program)


@pytest.mark.parametrize("setting", ["{bin}/adapter", "adapter", "bin/adapter"])
def test_an_override_needs_no_install_and_no_node(
    machine: Machine, monkeypatch: pytest.MonkeyPatch, setting: str
) -> None:
    monkeypatch.chdir(machine.root)
    agent, adapter = write_program(machine.bin / "pi"), write_program(machine.bin / "adapter")
    machine.environment["TRIPOD_ADAPTER_PI"] = setting.format(bin=machine.bin)
    assert programs_of(machine, PI) == Programs(agent, None, (str(adapter),))
    assert not machine.cache.exists()


def test_an_empty_override_switches_the_agent_off(machine: Machine) -> None:
    machine.add_adapters()
    machine.add_node("24.0.0")
    write_program(machine.bin / "pi")
    machine.environment["TRIPOD_ADAPTER_PI"] = ""
    candidate = machine.settle(PI)
    assert (candidate.availability, candidate.programs) == (Availability.NO_ADAPTER, None)


@pytest.mark.parametrize(("name", "fault"), [("missing", "is not a file"), ("text", "is not executable")])
def test_a_bad_override_is_named_and_not_replaced_by_the_pin(machine: Machine, name: str, fault: str) -> None:
    machine.add_adapters()
    machine.add_node("24.0.0")
    write_program(machine.bin / "pi")
    (machine.root / "text").touch()
    machine.environment["TRIPOD_ADAPTER_PI"] = str(machine.root / name)
    candidate = machine.settle(PI)
    assert (candidate.availability, candidate.can_retry) == (Availability.NO_ADAPTER, False)
    assert candidate.detail == f"TRIPOD_ADAPTER_PI names {machine.root / name}, which {fault}."
