"""Where agents are looked for."""

import asyncio
from pathlib import Path

import pytest

from features.support.stand_ins import Machine, write_program
from tripod.app.roster import folders, pins
from tripod.app.roster.roster import Availability
from tripod.legs import BUILT_IN
from tripod.legs.leg import Programs
from tripod.legs.opencode import OPENCODE
from tripod.legs.plain import plain_leg


@pytest.fixture
def machine(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Machine:
    return Machine(tmp_path, monkeypatch)


def test_path_comes_first_then_installers_folders_then_tripods_own(
    machine: Machine, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(folders, "SYSTEM_PLACES", (str(machine.root / "brew"),))
    machine.environment["PNPM_HOME"] = str(machine.root / "pnpm")
    in_order = (
        machine.bin,
        machine.home / ".local/bin",
        machine.home / ".opencode/bin",
        machine.home / ".nvm/versions/node/v22.19.0/bin",
        machine.home / ".nvm/versions/node/v22.9.0/bin",
        machine.home / ".nvm/versions/node/v8.0.0/bin",
        machine.home / ".bun/bin",
        machine.root / "pnpm",
        machine.root / "brew",
        pins.agent_folder(machine.cache, OPENCODE) / "bin",
    )
    for program in [write_program(folder / "opencode") for folder in in_order]:
        assert machine.settle(OPENCODE).found == program
        program.unlink()
    assert machine.settle(OPENCODE).availability is Availability.NO_AGENT


@pytest.mark.parametrize("variable", ["PATH", "TRIPOD_AGENT_PATH"])
@pytest.mark.parametrize("entries", ["", ":", ".", "tools"])
def test_a_relative_or_empty_entry_is_never_searched(
    machine: Machine, monkeypatch: pytest.MonkeyPatch, variable: str, entries: str
) -> None:
    write_program(machine.root / "opencode")
    write_program(machine.root / "tools/opencode")
    monkeypatch.chdir(machine.root)
    machine.environment[variable] = entries
    assert machine.settle(OPENCODE).found is None


def test_only_an_executable_file_counts(machine: Machine) -> None:
    (machine.bin / "opencode").mkdir()
    unusable = write_program(machine.home / ".local/bin/opencode")
    unusable.chmod(0o644)
    (machine.home / ".bun/bin").mkdir(parents=True)
    (machine.home / ".bun/bin/opencode").symlink_to("opencode")
    candidate = machine.settle(OPENCODE)
    assert (candidate.availability, candidate.detail) == (
        Availability.NO_AGENT,
        f"{unusable} is not executable.",
    )


def test_a_link_is_kept_as_found(machine: Machine) -> None:
    link = machine.bin / "opencode"
    link.symlink_to(write_program(machine.root / "versions/1.0"))
    assert machine.settle(OPENCODE).programs == Programs(link)


@pytest.mark.parametrize("names", [(), ("one", "two")])
def test_the_agent_path_replaces_every_folder(machine: Machine, names: tuple[str, ...]) -> None:
    chosen = tuple(machine.root / name for name in names)
    machine.environment["TRIPOD_AGENT_PATH"] = ":".join(map(str, chosen))
    write_program(machine.bin / "opencode")
    write_program(pins.agent_folder(machine.cache, OPENCODE) / "bin/opencode")

    async def scenario() -> None:
        async with machine.roster() as roster:
            await roster.refresh()
            assert roster.searched == chosen
            assert [candidate.leg for candidate in roster.candidates] == list(BUILT_IN)
            assert {candidate.availability for candidate in roster.candidates} == {Availability.NO_AGENT}

    asyncio.run(scenario())


@pytest.mark.parametrize("command", ["gemini", "~/tools/gemini", "{home}/tools/gemini"])
def test_a_configured_command_is_found_whatever_the_agent_path(machine: Machine, command: str) -> None:
    program = write_program(machine.home / "tools/gemini")
    machine.environment |= {"TRIPOD_AGENT_PATH": "", "PATH": str(program.parent)}
    leg = plain_leg("gemini", "Gemini", [command.format(home=machine.home)], {})
    assert machine.settle(leg).programs == Programs(program)


@pytest.mark.parametrize(("command", "reason"), [("./bin/cat", "relative path"), ("a\0b", "not found")])
def test_a_bad_configured_command_says_why(
    machine: Machine, monkeypatch: pytest.MonkeyPatch, command: str, reason: str
) -> None:
    monkeypatch.chdir(machine.root)
    candidate = machine.settle(plain_leg("bad", "Bad", [command], {}))
    assert candidate.availability is Availability.NO_AGENT
    assert reason in candidate.detail
