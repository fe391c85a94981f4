"""Installing and checking agents from the page, with stand-ins for Node and npm."""

import json
import os
import re

import psutil
import pytest
from playwright.sync_api import expect

from features.steps.accessibility import accessible
from features.support.logins import LoginDialog, add_locked
from features.support.remote import Remote
from features.support.stand_ins import Machine, have_ended, write_program
from features.support.waiting import eventually_equal
from tripod.app.roster import pins
from tripod.app.roster.survey import Surveyor
from tripod.legs.opencode import OPENCODE
from tripod.legs.pi import PI

# Like pi's own interface, it does not end after a login.
PI_PROGRAM = """#!/bin/sh
case "$1" in
  --version) echo {version} ;;
  --offline) [ -e "{switch}" ] && echo No models || echo provider ;;
  *) printf "Key? "; read -r key; rm "{switch}"; echo Saved; read -r more ;;
esac
"""


@pytest.fixture
def machine(tmp_path, monkeypatch):
    (root := tmp_path / "machine").mkdir()
    machine = Machine(root, monkeypatch)
    machine.add_node(f"{pins.NODE_SERIES}.1", machine.own_node.parent)
    return machine


def use(world, machine):
    own = [str(pins.agent_folder(machine.cache, leg) / "bin") for leg in (PI, OPENCODE)]
    world.environment |= {
        "TRIPOD_CACHE": str(machine.cache),
        "CONTROL": str(machine.control),
        "TRIPOD_AGENT_PATH": os.pathsep.join((str(machine.bin), *own)),
    }


def says(world, name, text):
    def row():
        page = Remote(world, address="/").request("GET", "/agents").text
        return re.search(f'aria-label="{name}">(.*?)</section>', page, re.DOTALL)[1]

    eventually_equal(lambda: text if text in (shown := row()) else shown, text)


def test_a_newcomer_gets_to_a_first_answer_without_leaving_the_page(world, machine, tab):
    world.add_fake("pi")
    world.switch("no-login").touch()
    use(world, machine)
    page, row, dialog = tab.page, tab.page.get_by_role("region", name="pi", exact=True), LoginDialog(tab.page)
    page.goto(world.start().address)
    page.get_by_role("link", name="Set up an agent").click()
    machine.before_npm("echo npm error code ENOTFOUND; exit 1")
    row.get_by_role("button", name=f"Install {pins.TESTED_VERSIONS[PI.package]}").click()
    expect(row).to_contain_text("the download server could not be reached")
    machine.before_npm("")
    machine.hold_npm()
    row.get_by_role("button", name="Retry install").click()
    expect(row).to_contain_text("Installing the adapters…")
    machine.release_npm()
    expect(row).to_contain_text("Not logged in")
    expect(row).to_contain_text(f"{pins.TESTED_VERSIONS[PI.package]}, as tested")
    accessible(tab)
    program = PI_PROGRAM.format(version=pins.TESTED_VERSIONS[PI.package], switch=world.switch("no-login"))
    write_program(pins.agent_folder(machine.cache, PI) / "bin" / "pi", program)
    row.get_by_role("button", name="Log in").click()
    dialog.says("Then type /login.")
    dialog.press("Done")
    dialog.says("pi is still not logged in.")
    dialog.press("Try again")
    dialog.enter("Key?", "secret")
    expect(dialog.screen).to_contain_text("Saved")
    dialog.press("Done")
    dialog.says("pi is logged in.")
    page.keyboard.press("Enter")
    expect(row.get_by_text("Logged in", exact=True)).to_be_visible()
    row.get_by_role("button", name="Start a chat").click()
    page.wait_for_url("**/c/*")
    tab.send("@@say Hello")
    expect(tab.entries("agent")).to_contain_text("Hello")


def test_an_install_can_be_cancelled_and_one_that_was_cut_short_says_so(world, machine):
    def install(path="/agents/install"):
        (machine.control / "pids").unlink(missing_ok=True)
        remote.post(path, agent="pi")
        eventually_equal(lambda: len(machine.log("pids")), 1)
        return [psutil.Process(int(pid)) for pid in machine.log("pids")[0].split()]

    use(world, machine)
    machine.hold_npm()
    world.start()
    remote = Remote(world, address="/")
    for path, name in (("/agents/install", "pi"), ("/sandbox/install", "Sandbox")):
        npm = install(path)
        remote.post(f"{path}/cancel", agent="pi")
        eventually_equal(lambda npm=npm: (have_ended(npm), machine.leftovers), (True, []))
        says(world, name, "The install was cancelled.")
    npm = install()
    assert "The install of pi" in world.run("stop").stderr
    assert world.server.stop() == 0
    eventually_equal(lambda: have_ended(npm), True)
    world.start()
    says(world, "pi", "Tripod stopped during the install")
    machine.release_npm()
    remote.post("/agents/install", agent="pi")
    says(world, "pi", "as tested")


def test_checks_run_once_and_only_on_a_post_and_an_older_agent_can_be_replaced(world, machine):
    use(world, machine)
    world.configure("list_sessions = false")
    launches = add_locked(world) / "launches.jsonl"
    write_program(machine.bin / "opencode", "#!/bin/sh\n[ $1 = --version ] && echo 0.3.0\n")
    world.start()
    remote, tested = Remote(world, address="/"), pins.TESTED_VERSIONS[OPENCODE.package]
    says(world, "locked", "Not checked yet.")
    assert not launches.exists()
    for _ in range(2):
        remote.post("/agents/check")
        says(world, "locked", "Not logged in")
    says(world, "locked", "4.5.6")
    assert len(launches.read_text().splitlines()) == 1
    for text in ("It is 0.3.0, which is older than", "It does not start.", f"Install {tested}"):
        says(world, "opencode", text)
    # An agent with no adapter is installed with any npm, and the machine's own would be the real one.
    write_program(
        pins.agent_folder(machine.cache, OPENCODE) / "bin" / "opencode", f"#!/bin/sh\necho {tested}"
    )
    remote.post("/agents/check")
    says(world, "opencode", f"{tested}, as tested")
    says(world, "opencode", "is older. Tripod goes back to it")


@pytest.mark.parametrize(
    ("version", "is_installed", "used"),
    [
        ("0.80.2", False, None),
        ("0.80.2", True, "own"),
        ("0.81.0", False, "found"),
        ("999.0.0", True, "found"),
    ],
)
def test_an_agent_that_is_too_old_is_not_offered_and_a_newer_one_is_never_replaced(
    machine, version, is_installed, used
):
    machine.add_adapters()
    package = machine.root / "node_modules" / "pi"
    programs = {
        "found": machine.bin / "pi",
        "own": pins.agent_folder(machine.cache, PI) / "bin" / "pi",
        None: None,
    }
    programs["found"].symlink_to(write_program(package / "cli"))
    (package / "package.json").write_text(json.dumps({"name": PI.package, "version": version}))
    if is_installed:
        write_program(programs["own"])
    (finding,) = Surveyor([PI], machine.cache, machine.environment).survey()[1]
    assert finding.found == programs[used]
    assert finding.older_copy == (programs["found"] if used == "own" else None)
    assert ("is version 0.80.2, which is too old" in finding.problem) == (used is None)
