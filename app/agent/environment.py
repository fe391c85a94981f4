"""The environment that an agent inherits."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

# A shell changes these as it is used.
_PASSING = ("_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES")


def lasting_variables(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if name not in _PASSING}


def users_environment(inherited: Mapping[str, str], project: Path) -> dict[str, str]:
    """Undo the activation of Tripod's own virtualenv, unless it is the project's too."""
    environment = {**inherited, "PWD": str(project)}
    virtualenv = Path(sys.prefix)
    if sys.prefix == sys.base_prefix or virtualenv.is_relative_to(project):
        return environment
    if Path(environment.get("VIRTUAL_ENV", "")) == virtualenv:
        del environment["VIRTUAL_ENV"]
        environment.pop("VIRTUAL_ENV_PROMPT", None)
    folders = environment.get("PATH", os.defpath).split(os.pathsep)
    environment["PATH"] = os.pathsep.join(folder for folder in folders if Path(folder) != virtualenv / "bin")
    return environment
