"""A throw-away home in which every agent talks to the scripted model."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from tripod.app.agent.launch import write_files
from tripod.legs.leg import Leg

# Nothing else is passed on, so that no agent can find a real account.
_HARMLESS = ("PATH", "LANG", "LC_ALL", "SHELL", "TERM", "TMPDIR", "USER", "LOGNAME")


def scripted_environment(
    legs: Iterable[Leg], model_address: str, home: Path, inherited: Mapping[str, str]
) -> dict[str, str]:
    home.mkdir(exist_ok=True)
    environment = {name: inherited[name] for name in _HARMLESS if name in inherited} | {"HOME": str(home)}
    for leg in legs:
        if leg.scripted:
            setup = leg.scripted(model_address, home)
            write_files(setup.files)
            environment |= setup.environment
    return environment
