"""PATH, for a program that runs outside the sandbox."""

import os
from collections.abc import Mapping
from pathlib import Path


def without_programs_in(project: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """An agent can put its own `git` into a folder of the project that is on PATH, such as a virtualenv."""
    # The home folder holds the user's real programs, and is never sandboxed.
    if Path(environment.get("HOME") or Path.home()).is_relative_to(project):
        return dict(environment)
    folders = map(Path, environment.get("PATH", os.defpath).split(os.pathsep))
    kept = (str(one) for one in folders if one.is_absolute() and not one.is_relative_to(project))
    return {**environment, "PATH": os.pathsep.join(kept) or os.defpath}
