"""PATH, for a program that runs outside the sandbox."""

import errno
import os
import shutil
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


def outside_program(name: str, project: Path, environment: Mapping[str, str]) -> str:
    """For git, gh and jj. Another project's packages may be on PATH too, and hold none of them."""
    home = Path(environment.get("HOME") or Path.home())
    around = (one for one in reversed(project.parents) if not home.is_relative_to(one))
    outermost = next((one for one in around if os.path.lexists(one / ".git")), project)
    folders = map(Path, without_programs_in(outermost, environment).get("PATH", os.defpath).split(os.pathsep))
    for folder in folders:
        found = shutil.which(name, path=folder)
        if found and "node_modules" not in folder.parts and not (folder.parent / "pyvenv.cfg").exists():
            return found
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
