"""The folders in which programs are looked for."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tripod.app.roster.pins import TESTED_VERSIONS, agent_folder
from tripod.legs.leg import Leg

AGENT_PATH_VARIABLE = "TRIPOD_AGENT_PATH"

# Each is tried in turn; `*` stands for a version, newest first. One that names an unset variable is left out.
USER_PLACES = (
    "~/.local/bin",
    "~/.claude/local",
    "~/.opencode/bin",
    "$NVM_DIR/versions/node/*/bin",
    "~/.nvm/versions/node/*/bin",
    "~/.config/nvm/versions/node/*/bin",
    "$BUN_INSTALL/bin",
    "~/.bun/bin",
    "$HOMEBREW_PREFIX/bin",
    "~/.linuxbrew/bin",
    "$NPM_CONFIG_PREFIX/bin",
    "~/.npm-global/bin",
    "$VOLTA_HOME/bin",
    "~/.volta/bin",
    "$PNPM_HOME",
    "~/.local/share/pnpm",
    "~/Library/pnpm",
    "~/.yarn/bin",
    "~/.local/share/fnm/node-versions/*/installation/bin",
    "~/Library/Application Support/fnm/node-versions/*/installation/bin",
    "~/.local/share/mise/installs/node/*/bin",
    "~/.asdf/installs/nodejs/*/bin",
    "~/.nix-profile/bin",
)
SYSTEM_PLACES: tuple[str, ...] = (
    "/opt/homebrew/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "/usr/local/bin",
    # Homebrew keeps a versioned Node out of its bin folder.
    "/opt/homebrew/opt/node@*/bin",
    "/home/linuxbrew/.linuxbrew/opt/node@*/bin",
    "/usr/local/opt/node@*/bin",
)


def agent_folders(legs: Sequence[Leg], cache: Path, environment: Mapping[str, str]) -> tuple[Path, ...]:
    if (chosen := environment.get(AGENT_PATH_VARIABLE)) is not None:
        return _absolute(expand_home(entry, environment) for entry in chosen.split(os.pathsep))
    own = (agent_folder(cache, leg) / "bin" for leg in legs if leg.package in TESTED_VERSIONS)
    return _absolute((*path_folders(environment), *installer_folders(environment), *own))


def path_folders(environment: Mapping[str, str]) -> tuple[Path, ...]:
    return _absolute(map(Path, environment.get("PATH", "").split(os.pathsep)))


def installer_folders(environment: Mapping[str, str]) -> tuple[Path, ...]:
    places = (*USER_PLACES, *SYSTEM_PLACES)
    return _absolute(folder for place in places for folder in _expand(place, environment))


def expand_home(text: str, environment: Mapping[str, str]) -> Path:
    home = environment.get("HOME")
    return Path(home, text[1:].lstrip("/")) if home and text.partition("/")[0] == "~" else Path(text)


def _expand(place: str, environment: Mapping[str, str]) -> list[Path]:
    start, _, rest = place.replace("~", "$HOME").partition("/")
    root = Path(environment.get(start.removeprefix("$"), "") if start else "/")
    if not root.is_absolute():
        return []
    if "*" not in rest:
        return [root / rest]
    try:
        return sorted(root.glob(rest), key=_numbers_in, reverse=True)
    except OSError:
        return []


def _numbers_in(folder: Path) -> list[int]:
    return [int(digits) for digits in re.findall(r"[0-9]+", str(folder))]


def _absolute(folders: Iterable[Path]) -> tuple[Path, ...]:
    """A relative entry would let a project supply its own `claude`."""
    return tuple(dict.fromkeys(folder for folder in folders if folder.is_absolute()))
