import json
import subprocess

import pytest

from features.support.repositories import write
from features.support.world import REAL_INSTALLS
from tripod.app.roster import pins
from tripod.legs import BUILT_IN


def examine(world):
    done = world.run("doctor", "--json")
    report = json.loads(done.stdout)
    assert done.returncode == (0 if report["ok"] else 1)
    assert all(bool(check["fix"]) == (check["status"] != "ok") for check in report["checks"])
    return report["ok"], {check["subject"]: check for check in report["checks"]}


def test_real_agents_have_their_tested_versions_and_a_missing_login_has_its_command(world):
    world.add_real(*(leg.name for leg in BUILT_IN))
    del world.environment["ANTHROPIC_API_KEY"]
    can_work, checks = examine(world)
    assert can_work
    assert [checks[f"{leg.name}: version"]["found"] for leg in BUILT_IN] == [
        f"{pins.TESTED_VERSIONS[leg.package]}, as tested" for leg in BUILT_IN
    ]
    assert [checks[f"{name}: start"]["status"] for name in ("pi", "opencode")] == ["ok", "ok"]
    assert checks["pi: login"]["found"] == "Logged in"
    assert [subject for subject, check in checks.items() if check["fix"]] == ["Claude Code: login"]
    assert checks["Claude Code: login"]["fix"].endswith("claude auth login")


def test_it_is_an_error_when_the_only_agents_program_always_fails(world):
    world.configure('[agents.broken]\ncommand = ["sh", "-c", "echo libfoo is missing >&2; exit 127"]')
    can_work, checks = examine(world)
    assert (can_work, checks["Agents"]["found"]) == (False, "None can take a turn.")
    assert checks["broken: start"]["found"] == "It exited with status 127. libfoo is missing"
    assert [file.name for file in world.home.iterdir()] == ["config.toml"]
    world.add_fake("Plain")
    can_work, checks = examine(world)
    assert (can_work, checks["broken: start"]["status"], checks["Plain: start"]["status"]) == (
        True,
        "warning",
        "ok",
    )


@pytest.mark.parametrize("has_adapter", [True, False])
def test_a_built_in_agents_failing_program_is_an_error_too(world, has_adapter):
    if has_adapter:
        world.environment["TRIPOD_CACHE"] = str(REAL_INSTALLS)
    write(world.fakes, {"bin/claude": "#!/bin/sh\nexit 1\n"})
    (world.fakes / "bin" / "claude").chmod(0o755)
    can_work, checks = examine(world)
    assert (can_work, checks["Claude Code: start"]["status"]) == (False, "warning")


@pytest.mark.slow
def test_it_is_an_error_when_the_only_agent_is_not_logged_in(world):
    world.add_real("Claude Code")
    del world.environment["ANTHROPIC_API_KEY"]
    can_work, checks = examine(world)
    assert (can_work, checks["Agents"]["fix"].endswith("claude auth login")) == (False, True)


def test_with_no_agent_it_says_what_to_install_and_installs_nothing(world):
    can_work, checks = examine(world)
    assert (can_work, checks["Agents"]["fix"].endswith("tripod install pi")) == (False, True)
    assert list(world.home.iterdir()) == []
    assert world.run("doctor").stdout.endswith("Tripod cannot work.\n")


def test_an_untested_agent_alone_is_no_error(world):
    write(world.fakes, {"bin/goose": "#!/bin/sh\nexit 1\n"})
    (world.fakes / "bin" / "goose").chmod(0o755)
    can_work, checks = examine(world)
    assert (can_work, checks["Agents"]["found"].startswith("Only an untested one")) == (True, True)


def test_a_damaged_store_and_a_mistaken_setting_are_errors_and_the_fix_works(world):
    world.add_fake("Plain")
    (world.home / "store.db").write_text("not a database" * 100)
    can_work, checks = examine(world)
    assert (can_work, "damaged" in checks["Store"]["found"]) == (False, True)
    subprocess.run(checks["Store"]["fix"], shell=True, check=True)
    assert examine(world)[0]
    assert len(list(world.home.glob("aside-*/store.db"))) == 1
    world.configure("editr = 1")
    can_work, checks = examine(world)
    assert (can_work, "Did you mean editor?" in checks["Settings"]["found"]) == (False, True)


def test_what_stops_the_server_is_an_error_and_each_fix_keeps_the_home(world):
    world.add_fake("Plain")
    (world.home / "token").mkdir()
    (world.home / "logs").touch()
    can_work, checks = examine(world)
    assert not can_work
    for subject in ("token", "Logs"):
        subprocess.run(checks[subject]["fix"], shell=True, check=True)
    (world.home / "logs").mkdir()
    (world.home / "logs" / "dangling").symlink_to("nowhere")
    can_work, checks = examine(world)
    assert (can_work, checks["Logs"]["status"]) == (True, "ok")
