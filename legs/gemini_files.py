"""Where Gemini CLI keeps its settings, its variables and each project's sessions."""

import re
import zlib
from collections.abc import Mapping
from pathlib import Path

from tripod.legs.history import home_in
from tripod.legs.trust import Folder
from tripod.legs.wire import Json, text_at

OWNER_FILE = ".project_root"
_ASSIGNMENT = re.compile(
    r"""^\s*(?:export\s+)?([\w.-]+)(?:\s*=[ \t]*|:[ \t]+)(?:"([^"]*)"|'([^']*)'|([^#\n]*))""", re.MULTILINE
)


def own_folder(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("GEMINI_CLI_HOME") or home_in(environment), ".gemini")


def user_settings(folder: Folder) -> Json:
    return folder.settings(own_folder(folder.environment) / "settings.json") or {}


def variables_in(folder: Folder, file: Path) -> dict[str, str]:
    found = _ASSIGNMENT.findall(folder.text(file) or "")
    return {name: double or single or bare.strip() for name, double, single, bare in found}


def user_variable_files(folder: Folder) -> tuple[Path, ...]:
    own = own_folder(folder.environment)
    return own / ".env", own.with_name(".env")


def user_variables(folder: Folder) -> dict[str, str]:
    file = next(filter(folder.exists, user_variable_files(folder)), None)
    return variables_in(folder, file) if file else {}


def project_folder(folder: Folder) -> Path:
    """The one that holds this project's sessions, or else a new one for them."""
    own = own_folder(folder.environment)
    registered = text_at(folder.settings(own / "projects.json"), "projects", str(folder.project))
    # It runs programs from `bin`.
    taken = [path for path in folder.entries(own / "tmp") if path.name != "bin"]
    for path in sorted(taken, key=lambda path: path.name != registered):
        if (folder.text(path / OWNER_FILE) or "").strip() == str(folder.project):
            return path
    slug = re.sub("[^a-z0-9]+", "-", folder.project.name.lower()).strip("-") or "project"
    # Its own way of numbering would give two worktrees that start together one folder.
    return own / "tmp" / f"{slug}-{zlib.crc32(bytes(folder.project)):08x}"


def project_folders(folder: Folder) -> list[Path]:
    own = own_folder(folder.environment)
    found = (path for name in ("tmp", "history") for path in folder.entries(own / name))
    return [path for path in found if (folder.text(path / OWNER_FILE) or "").strip() == str(folder.project)]
