"""Every command, flag, route and name in `tripod.legs` that was released is still there."""

from pathlib import Path

from features.support.interface import interface

RELEASES = Path(__file__).parents[1] / "support" / "releases"


def test_nothing_that_was_released_is_gone_and_no_argument_has_become_required():
    released = {line for file in RELEASES.glob("*.txt") for line in file.read_text().splitlines()}
    assert {"tripod ask --agent", "POST /c/{}/messages", "tripod.legs.Leg"} < released
    offered = set(interface())
    assert released - offered - {line.removesuffix(" optional") for line in offered} == set()

    functions = {line.partition("(")[0] for line in released}
    required = {line for line in offered if line.endswith(")") and line.partition("(")[0] in functions}
    assert required - released == set()
