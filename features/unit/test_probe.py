"""Each leg's claims, against its real agent and against its fake."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from tripod.app.cli.main import main
from tripod.app.settings import settings
from tripod.legs import BUILT_IN, MidTurn
from tripod.legs.pi import PI

FAKED = ("Prologue", "Mid-turn message", "Cancel", "Permissions", "Replay")


def findings(done):
    return {fact["subject"]: fact["found"] for fact in json.loads(done.stdout)["facts"]}


@pytest.mark.parametrize("leg", BUILT_IN[:3], ids=lambda leg: leg.id)
@pytest.mark.slow
def test_the_wire_bears_out_the_leg_and_its_fake(world, leg):
    world.add_real(leg.name)
    real = world.run("probe", leg.id, "--json")
    assert real.returncode == 0, real.stderr
    assert all(findings(real).values())
    frames = Path(json.loads(real.stdout)["frames"]).read_text().splitlines()
    assert json.loads(frames[0])["frame"]["method"] == "initialize"

    world.add_fake(leg.name)
    world.switch("release-go").touch()
    fake = findings(world.run("probe", leg.id, "--json"))
    assert [fake[subject] for subject in FAKED] == [findings(real)[subject] for subject in FAKED]


def test_a_leg_that_is_wrong_fails_with_the_fact(world, monkeypatch, capsys):
    world.add_fake("pi")
    world.switch("release-go").touch()
    monkeypatch.setattr("os.environ", world.environment)
    monkeypatch.setattr(settings, "BUILT_IN", [replace(PI, mid_turn=MidTurn.JOINS, gate=None)])
    assert main(["probe", "pi"]) == 1
    assert (
        "Mid-turn message: the leg says “joins the turn”, and the wire says “is queued”.\n"
        in capsys.readouterr().err
    )


@pytest.mark.parametrize(("typed", "prompts"), [("", 0), ("n\n", 0), ("y\n", 3)])
@pytest.mark.slow
def test_another_agent_is_prompted_only_with_the_users_leave(world, typed, prompts):
    world.add_fake("Plain")
    assert "Spend them?" in world.run("probe", "plain", typed=typed).stderr
    assert min(len(world.prompts()), 3) == prompts
