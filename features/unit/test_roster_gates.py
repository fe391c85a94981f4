"""The two gates, and the installs that the roster starts by itself."""

import asyncio
from pathlib import Path

import pytest

from features.support.stand_ins import Machine, have_ended, until, write_program
from tripod.app.roster import atomic, pins
from tripod.app.roster import roster as roster_module
from tripod.app.roster.roster import Availability, Roster
from tripod.legs import BUILT_IN
from tripod.legs.claude import CLAUDE
from tripod.legs.codex import CODEX
from tripod.legs.pi import PI

FIRST_THREE = BUILT_IN[:3]


@pytest.fixture
def machine(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Machine:
    return Machine(tmp_path, monkeypatch)


def add_every_agent(machine: Machine) -> None:
    for leg in FIRST_THREE:
        write_program(machine.bin / leg.binary)


def standings(roster: Roster) -> list[str]:
    return [candidate.availability.value for candidate in roster.candidates if candidate.leg in FIRST_THREE]


def test_nothing_is_installed_for_an_agent_that_is_missing(machine: Machine) -> None:
    machine.add_node("24.0.0")
    candidate = machine.settle(CLAUDE)
    assert (candidate.availability, candidate.adapter_ready) == (Availability.NO_AGENT, False)
    assert not machine.cache.exists()
    machine.add_adapters()
    assert machine.settle(CLAUDE).adapter_ready


def test_found_agents_share_one_install_which_refresh_does_not_wait_for(machine: Machine) -> None:
    node = machine.add_node("24.0.0")
    add_every_agent(machine)
    machine.hold_npm()

    async def scenario() -> None:
        async with machine.roster() as roster:
            await roster.refresh()
            await machine.held_processes()
            assert (await roster.settled("opencode")).programs
            assert standings(roster) == ["installing", "installing", "ready"]
            machine.release_npm()
            assert (await roster.settled("pi")).adapter_ready
            assert standings(roster) == ["ready", "ready", "ready"]
            assert machine.changes[-1] == roster.candidates

    asyncio.run(scenario())
    [call] = machine.log("npm.log")
    assert call.startswith(f"{node} ci --omit=optional --ignore-scripts ")


def test_progress_is_announced(machine: Machine, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(atomic, "PROGRESS_SECONDS", 0.01)
    machine.add_node("24.0.0")
    add_every_agent(machine)
    (machine.control / "download").write_bytes(bytes(3_000_000))
    machine.before_npm('for last; do :; done; cp "$CONTROL/download" "${last#--cache=}"')
    machine.hold_npm()

    async def scenario() -> None:
        async with machine.roster() as roster:
            await roster.refresh()
            assert machine.changes[0][0].detail == "Installing the adapters…"
            await until(lambda: machine.changes[-1][0].detail == "Installing the adapters… 3 MB so far")

    asyncio.run(scenario())


@pytest.mark.parametrize(("version", "npm"), [("20.20.2", True), ("24.0.0", False)])
def test_node_is_installed_when_none_is_new_enough_and_has_npm(
    machine: Machine, version: str, npm: bool
) -> None:
    machine.add_node(version, npm=npm)
    machine.publish_node()
    add_every_agent(machine)
    assert machine.settle(CLAUDE).availability is Availability.READY
    assert machine.log("npm.log")[0].startswith(f"{machine.own_node} ci ")
    assert Availability.NO_ADAPTER not in {candidate.availability for [candidate] in machine.changes}


def test_a_failed_node_install_costs_only_the_agents_that_need_it(machine: Machine) -> None:
    add_every_agent(machine)
    machine.environment["TRIPOD_ADAPTER_CLAUDE"] = str(write_program(machine.root / "adapter"))
    machine.environment["TRIPOD_ADAPTER_PI"] = machine.environment["TRIPOD_ADAPTER_CLAUDE"]
    write_program(machine.bin / "pi", "#!/usr/bin/env node\n")

    async def scenario() -> None:
        async with machine.roster() as roster:
            candidate = await roster.settled("pi")
            assert candidate.detail.startswith(
                "Could not install Node 22.22: the pinned version is not on offer."
            )
            assert standings(roster) == ["ready", "no-adapter", "ready"]

    asyncio.run(scenario())


def test_a_failed_install_is_tried_again_only_on_request(machine: Machine) -> None:
    machine.add_node("24.0.0")
    add_every_agent(machine)
    machine.before_npm("echo npm error code ENOTFOUND; exit 1")

    async def scenario() -> None:
        async with machine.roster() as roster:
            await roster.settled("pi")
            machine.before_npm("")
            failed = await roster.settled("pi")
            assert standings(roster) == ["no-adapter", "no-adapter", "ready"]
            assert failed.can_retry
            assert "check the network" in failed.detail
            await roster.retry()
            assert (await roster.settled("pi")).availability is Availability.READY

    asyncio.run(scenario())


@pytest.mark.parametrize("error", [None, RuntimeError("surprise")])
def test_an_install_that_does_not_help_is_a_failure(
    machine: Machine, monkeypatch: pytest.MonkeyPatch, error: Exception | None
) -> None:
    attempts = []

    async def useless(*arguments: object) -> None:
        attempts.append(arguments)
        assert len(attempts) == 1
        if error:
            raise error

    monkeypatch.setattr(roster_module, "install_node", useless)
    add_every_agent(machine)
    assert machine.settle(PI).can_retry
    assert len(attempts) == 1


def test_an_agent_that_comes_and_goes_is_noticed(machine: Machine, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(roster_module, "WATCH_SECONDS", 0.01)

    async def scenario() -> None:
        async with machine.roster() as roster:
            await roster.refresh()
            machine.changes.clear()
            watching = asyncio.create_task(roster.watch())
            program = write_program(machine.root / "download")
            program = program.rename(machine.bin / "opencode")
            await until(lambda: standings(roster)[2] == "ready")
            await roster.refresh()
            program.unlink()
            await until(lambda: standings(roster)[2] == "no-agent")
            watching.cancel()
            assert len(machine.changes) == 2

    asyncio.run(scenario())


def test_closing_ends_the_install_and_frees_those_who_wait(machine: Machine) -> None:
    machine.add_node("24.0.0")
    add_every_agent(machine)
    machine.hold_npm()

    async def scenario() -> None:
        async with machine.roster() as roster:
            waiting = asyncio.create_task(roster.settled("pi"))
            processes = await machine.held_processes()
            await roster.close()
            assert machine.leftovers == []
            await until(lambda: have_ended(processes))
            assert (await waiting).availability is Availability.NO_ADAPTER
            await roster.refresh()
            assert standings(roster) == ["no-adapter", "no-adapter", "ready"]

    asyncio.run(scenario())
    assert not pins.adapters_folder(machine.cache).exists()


def test_an_unknown_leg_is_a_key_error(machine: Machine) -> None:
    async def scenario() -> None:
        async with machine.roster() as roster:
            with pytest.raises(KeyError, match="nobody"):
                await roster.settled("nobody")

    asyncio.run(scenario())


def test_codexs_adapter_is_installed_only_for_codex_and_apart_from_the_others(machine: Machine) -> None:
    machine.add_node("24.0.0")
    own, shared = pins.adapters_folder(machine.cache, "codex-adapter"), pins.adapters_folder(machine.cache)
    write_program(machine.bin / "claude")
    assert machine.settle(CLAUDE).availability is Availability.READY
    assert (shared.exists(), own.exists()) == (True, False)
    write_program(machine.bin / "codex")
    assert Path(machine.settle(CODEX).programs.adapter[1]).is_relative_to(own)
    assert "claude" not in (own / "package-lock.json").read_text()
