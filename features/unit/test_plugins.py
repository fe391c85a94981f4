"""A leg from another package: the example in docs/legs.md, among broken ones."""

import json
import re
import tomllib
from pathlib import Path

from features.support.fakes import install_fake
from features.support.remote import Remote

GUIDE = (Path(__file__).parents[2] / "docs" / "legs.md").read_text()
BROKEN = {
    "crashes": "1 / 0",
    "exits": "raise SystemExit",
    "no_leg": "LEG = 5",
    "usurps": "from tripod.legs import BUILT_IN\nLEG = BUILT_IN[0]",
}


def example(language):
    return re.search(f"```{language}\n(.*?)```", GUIDE, re.DOTALL)[1]


def install(folder, module, source, points):
    (about := folder / f"{module}-1.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text(f"Name: {module}\nVersion: 1\n")
    (about / "entry_points.txt").write_text(
        "[tripod.legs]\n" + "".join(f"{name} = {to}\n" for name, to in points.items())
    )
    (folder / f"{module}.py").write_text(source)


def test_the_guides_leg_works_and_each_broken_one_costs_only_itself(world):
    site = world.root / "site"
    install(
        site,
        "tripod_acme",
        example("python"),
        tomllib.loads(example("toml"))["project"]["entry-points"]["tripod.legs"],
    )
    for name, source in BROKEN.items():
        install(site, name, source, {name: f"{name}:LEG"})
    # The guide's agent queues, as this fake does.
    install_fake("pi", world.fakes)
    (world.fakes / "bin" / "acme").symlink_to("pi-acp")
    world.environment["PYTHONPATH"] = str(site)

    probed = {
        fact["subject"]: fact for fact in json.loads(world.run("probe", "acme", "--json").stdout)["facts"]
    }
    assert (probed["Prologue"]["claimed"], probed["Prologue"]["differs"]) == ("an announced banner", False)
    world.start()
    chat = Remote(world, "acme")
    chat.turn("@@say Hello")
    assert [entry["text"] for entry in chat.entries("agent")] == ["Hello"]
    for report in (world.log.read_text(), world.run("doctor").stdout, chat.request("GET", "/new").text):
        assert sorted(re.findall(r"The leg (\w+) from \1 is not used", report)) == sorted(BROKEN)


def test_a_leg_whose_functions_fail_is_named_without_a_traceback(world):
    source = (
        "from tripod.legs import Leg\n"
        "LEG = Leg(id='odd', name='Odd', binary='/bin/sh', login_check=('-c', ':'),"
        " launch=lambda _: 1 / 0, is_logged_in=lambda _: 1 / 0)"
    )
    install(world.root / "site", "odd", source, {"odd": "odd:LEG"})
    world.environment["PYTHONPATH"] = str(world.root / "site")
    for command in (["doctor"], ["probe", "odd"]):
        done = world.run(*command)
        assert "ZeroDivisionError" in done.stdout + done.stderr
        assert "Traceback" not in done.stderr
