"""The untested agents that are found. None is started, since each may be another tool of that name."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tripod.app.doctor.check import Check
from tripod.app.roster.folders import agent_folders
from tripod.app.roster.program_index import ProgramIndex
from tripod.app.roster.survey import is_replaced
from tripod.legs.known import KNOWN
from tripod.legs.leg import Leg


def known_checks(legs: Sequence[Leg], cache: Path, environment: Mapping[str, str]) -> Iterator[Check]:
    found = ProgramIndex(leg.binary for leg in KNOWN).find(agent_folders(legs, cache, environment))
    for leg in KNOWN:
        if leg.binary in found and not is_replaced(leg, legs):
            yield Check(
                f"{leg.name}: program", "ok", f"{found[leg.binary]}. It is untested, and was not started."
            )
