"""Installing an agent's tested version, and the ways in which that fails."""

import asyncio
import hashlib
import json
from pathlib import Path

import pytest

from features.support.stand_ins import Machine, have_ended, until
from tripod.app.roster import atomic, installs, pins
from tripod.app.roster.installs import InstallError, install_agent
from tripod.legs import BUILT_IN
from tripod.legs.leg import Leg
from tripod.legs.opencode import OPENCODE
from tripod.legs.pi import PI
from tripod.legs.plain import plain_leg


@pytest.fixture
def machine(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Machine:
    return Machine(tmp_path, monkeypatch)


def install(machine: Machine, leg: Leg, progress: list[str] | None = None) -> Path:
    lines = [] if progress is None else progress
    return asyncio.run(install_agent(leg, machine.cache, machine.environment, lines.append))


def failure(machine: Machine, leg: Leg) -> str:
    with pytest.raises(InstallError) as caught:
        install(machine, leg)
    assert not pins.agent_folder(machine.cache, OPENCODE).exists()
    assert machine.leftovers == []
    return str(caught.value)


def test_the_pins_cover_every_leg_and_name_the_adapters_folder() -> None:
    adapters = json.loads(pins.ADAPTER_MANIFEST.read_text())["dependencies"]
    assert set(pins.TESTED_VERSIONS) == {leg.package for leg in BUILT_IN}
    assert set(pins.ADAPTER_VERSIONS) == {leg.adapter.package for leg in BUILT_IN if leg.adapter}
    parts = (*adapters.values(), hashlib.sha256(pins.ADAPTER_LOCK.read_bytes()).hexdigest()[:12])
    assert all(part in pins.adapters_folder(Path("/")).name for part in parts)


def test_an_install_leaves_nothing_to_download_even_for_another_path(machine: Machine) -> None:
    machine.add_node("24.0.0")
    machine.publish_node()
    binary = install(machine, PI)
    calls = machine.log("npm.log")
    assert f" install {PI.package}@{pins.TESTED_VERSIONS[PI.package]} " in calls[1]
    assert (pins.node_folder(machine.cache) / "prefix").read_text() == str(pins.node_folder(machine.cache))
    assert list(machine.home.iterdir()) == []
    assert machine.leftovers == []

    machine.environment["PATH"] = ""
    assert machine.settle(PI).found == binary
    assert [candidate.availability.value for [candidate] in machine.changes] == ["ready"]
    progress: list[str] = []
    assert install(machine, PI, progress) == binary
    assert (progress, machine.log("npm.log")) == ([], calls)


def test_an_agent_without_an_adapter_gets_no_more_than_itself(machine: Machine) -> None:
    node = machine.add_node("24.0.0")
    binary = install(machine, OPENCODE)
    node.unlink()
    assert install(machine, OPENCODE) == binary
    assert list(machine.cache.glob("[!.]*")) == [binary.parent.parent]


def test_the_users_node_serves_where_tripods_own_does_not_run(machine: Machine) -> None:
    machine.publish_node("#!/no/such/loader\n")
    assert "does not run on this machine" in failure(machine, PI)
    node = machine.add_node("24.0.0")
    progress: list[str] = []
    assert install(machine, PI, progress).exists()
    assert any(line.endswith(f"Using {node} instead.") for line in progress)


def test_a_damaged_install_is_replaced(machine: Machine) -> None:
    machine.add_node("24.0.0")
    install(machine, OPENCODE).resolve().unlink()
    assert install(machine, OPENCODE).exists()


def test_a_relative_cache_gives_an_absolute_binary(machine: Machine, monkeypatch: pytest.MonkeyPatch) -> None:
    machine.add_node("24.0.0")
    monkeypatch.chdir(machine.root)
    machine.cache = Path("cache")
    assert install(machine, OPENCODE).is_relative_to(machine.root / "cache")


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ("npm error code ENOSPC", "the disk is full"),
        ("npm error code EROFS", "the cache folder is read-only"),
        ("npm error code EACCES", "permission was denied"),
        ("npm error code SELF_SIGNED_CERT_IN_CHAIN", "the server's certificate is not trusted"),
        ("npm error code ETARGET", "the pinned version is not on offer"),
        (
            "npm http fetch GET a.tgz attempt 3 failed with EAI_AGAIN",
            "the download server could not be reached",
        ),
        ("failed to fetch ca-certificates: dns error", "the download server could not be reached"),
        ("npm error something new", "npm exited with status 7"),
    ],
)
def test_a_failure_names_its_cause_and_quotes_npm(machine: Machine, said: str, cause: str) -> None:
    machine.add_node("24.0.0")
    machine.before_npm(f"echo '{said}' >&2; echo npm warn old; echo npm http fetch GET 200 b.tgz; exit 7")
    headline, *quoted = failure(machine, OPENCODE).splitlines()
    assert headline.startswith(
        f"Could not install opencode {pins.TESTED_VERSIONS[OPENCODE.package]}: {cause}"
    )
    assert quoted == [said]


def test_the_cause_survives_a_page_of_advice(machine: Machine) -> None:
    machine.add_node("24.0.0")
    machine.before_npm("echo npm error code ENOSPC\n" + "echo npm error advice\n" * 50 + "exit 1")
    message = failure(machine, OPENCODE)
    assert "the disk is full" in message
    assert len(message.splitlines()) < 10


def test_npm_is_not_believed_when_it_gives_up_with_status_zero(machine: Machine) -> None:
    machine.add_node("24.0.0")
    machine.before_npm("echo 'npm error Exit handler never called!'")
    assert "npm gave up" in failure(machine, OPENCODE)


def test_a_binary_of_another_version_is_refused(machine: Machine) -> None:
    machine.add_node("24.0.0")
    machine.before_npm(f'[ "$1" != run ] || echo {pins.TESTED_VERSIONS[OPENCODE.package]}0 > version')
    assert "opencode --version gave another version" in failure(machine, OPENCODE)


def test_a_binary_that_does_not_answer_is_refused(machine: Machine, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(installs, "VERSION_CHECK_SECONDS", 0.1)
    machine.add_node("24.0.0")
    machine.before_npm("""[ "$1" != run ] || echo '$(sleep 600)' > version""")
    assert "opencode --version did not answer" in failure(machine, OPENCODE)


def test_a_cache_that_cannot_be_written_is_named(machine: Machine) -> None:
    machine.add_node("24.0.0")
    machine.cache.touch()
    assert str(machine.cache) in failure(machine, OPENCODE)


def test_a_configured_agent_has_no_tested_version(machine: Machine) -> None:
    assert "no tested version of Gemini" in failure(machine, plain_leg("gemini", "Gemini", ["gemini"], {}))


def test_an_install_that_hangs_is_ended(machine: Machine, monkeypatch: pytest.MonkeyPatch) -> None:
    machine.add_node("24.0.0")
    machine.hold_npm()

    async def scenario() -> None:
        installing = asyncio.create_task(install_agent(OPENCODE, machine.cache, machine.environment, print))
        processes = await machine.held_processes()
        loop = asyncio.get_running_loop()
        clock = loop.time
        monkeypatch.setattr(loop, "time", lambda: clock() + atomic.DEADLINE_SECONDS)
        await until(installing.done)
        with pytest.raises(InstallError, match="did not finish in 20 minutes"):
            await installing
        await until(lambda: have_ended(processes))

    asyncio.run(scenario())
