"""Legs from other packages, through the entry point group `tripod.legs`."""

import re
from dataclasses import dataclass, field, replace
from importlib.metadata import EntryPoint, entry_points

from tripod.app import PACKAGE_ROOT
from tripod.legs import BUILT_IN
from tripod.legs.leg import Leg


@dataclass
class Plugins:
    legs: list[Leg] = field(default_factory=list)
    # By the package that has each.
    problems: list[tuple[str, str]] = field(default_factory=list)


def load_plugins() -> Plugins:
    plugins = Plugins()
    for point in entry_points(group="tripod.legs"):
        try:
            plugins.legs.append(_leg_from(point, {leg.id for leg in (*BUILT_IN, *plugins.legs)}))
        except (Exception, SystemExit) as error:
            package = point.dist.name if point.dist else point.module
            problem = f"The leg {point.name} from {package} is not used: {type(error).__name__}: {error}"
            plugins.problems.append((package, problem))
    return plugins


def _leg_from(point: EntryPoint, taken: set[str]) -> Leg:
    if not isinstance(leg := point.load(), Leg):
        raise TypeError(f"{point.value} is not a tripod.legs.Leg")
    if not all(isinstance(text, str) and text for text in (leg.id, leg.name, leg.binary)):
        raise ValueError("it needs an id, a name and a binary, each as text")
    if leg.id in taken or not re.fullmatch(r"[\w.-]+", leg.id):
        raise ValueError(f"the id {leg.id!r} is taken, or is not one word")
    if leg.adapter:
        raise ValueError("only Tripod's own legs have a pinned adapter; name the adapter as its binary")
    has_mark = (PACKAGE_ROOT / "static" / "marks" / f"{leg.mark}.svg").is_file()
    return replace(leg, package="", mark=leg.mark if has_mark else "plain")
