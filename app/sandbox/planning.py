"""Works out one process's sandbox from its scope, its agent and the user's settings. These calls block."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tripod.app import PACKAGE_ROOT
from tripod.app.agent.launch import LaunchError
from tripod.app.agent.process_tree import LEADER_FILE
from tripod.app.masking import has_password_in_url
from tripod.app.roster.folders import expand_home, path_folders
from tripod.app.sandbox import defaults
from tripod.app.sandbox.policy import Policy, is_under, new_policy, real
from tripod.app.sandbox.repository import GitPaths, git_paths, repository_of
from tripod.app.settings.sandbox import SandboxSettings
from tripod.app.trust.reading import FolderReader
from tripod.legs import BUILT_IN
from tripod.legs.leg import Leg
from tripod.legs.sandbox import Needs

_AGENT_SETTINGS, _TRIPOD = "an agent's settings", "Tripod's own files"
_MOVED = {".config": "XDG_CONFIG_HOME", ".local/share": "XDG_DATA_HOME", ".cargo": "CARGO_HOME"}


@dataclass(frozen=True)
class Installation:
    """What is the same for every sandbox of one Tripod."""

    home: Path
    installs: Path
    config_file: Path
    settings: SandboxSettings
    roster: Sequence[Leg]

    @property
    def legs(self) -> tuple[Leg, ...]:
        """An entry in config.toml can take an agent's place, and that agent's files are still there."""
        return (*BUILT_IN, *self.roster)


@dataclass(frozen=True)
class Scope:
    """What one confined process works on."""

    project: Path
    # The user's, with its secrets.
    environment: Mapping[str, str]
    temporary: Path
    caches: Path
    # For a worktree of Tripod's.
    branch: str = ""
    attachments: Path | None = None
    # These are for an agent, and not for a command.
    leg: Leg | None = None
    scratch: Path | None = None
    needs: Needs = field(default_factory=Needs)


def private_folder(scratch: Path) -> Path:
    return scratch / "agent"


def plan_policy(installation: Installation, scope: Scope, run: Path) -> tuple[Policy, list[Path]]:
    """Also gives the folders to hold in place. `run` has this process's sockets, beside those of others."""
    reader, needs, project = FolderReader(scope.project, scope.environment), scope.needs, real(scope.project)
    repository = repository_of(project)
    in_worktree = repository and repository.root.is_relative_to(installation.home)
    root = repository.root if repository and in_worktree else project
    write, read, hide = (
        [real(expand_home(text, scope.environment)) for text in listed]
        for listed in (installation.settings.write, installation.settings.read, installation.settings.hide)
    )
    _require_safe(installation, reader.home, root, write, read)
    git = git_paths(repository, scope.branch) if repository else GitPaths()
    protected = git.protected | _protected(installation, scope, reader, root)
    write = [path for path in write if not is_under(path, map(real, protected))]
    # One inside the project could be a link to anywhere.
    agents = (path for path in needs.write if not path.is_relative_to(scope.project))
    folders = [root, scope.temporary, scope.caches, *agents, *write]
    attachments = [scope.attachments] if scope.attachments else []
    for folder in (*folders[1:], *needs.protect, *attachments):
        if not os.path.lexists(folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Its age shows when it was last used.
    scope.caches.touch()
    held = [
        base / name for base in {root, project} for leg in installation.legs for name in leg.settings_folders
    ]
    if not repository or repository.root != project:
        held.append(project / ".git")
        protected[project / ".git"] = "git's settings and hooks"
    if scope.scratch:
        # As a folder of its own, it cannot be swapped for a link.
        folders += (scope.scratch, private_folder(scope.scratch))
        (scope.scratch / LEADER_FILE).touch()
        protected[scope.scratch / LEADER_FILE] = _TRIPOD
    hidden = _hidden(installation, scope, reader) | {run.parent: _TRIPOD}
    own_programs = (PACKAGE_ROOT, Path(sys.prefix), Path(sys.base_prefix), installation.installs)
    shown = (
        *needs.read,
        *needs.protect,
        *(one for leg in filter(None, [scope.leg]) for one in leg.own_paths(reader)),
    )
    policy = new_policy(
        reader.home,
        writable=(*folders, *git.writable),
        visible=(
            run,
            *own_programs,
            *attachments,
            *read,
            *(one for one in shown if not is_under(real(one), hide)),
        ),
        protected=protected,
        hidden=hidden | dict.fromkeys(hide, "it is in your [sandbox] hide list"),
        other_branches=git.other_branches,
        shared_git=git.shared,
    )
    return policy, [path for path in map(real, (*held, *git.placeholders)) if path in policy.protected]


def fill_private_folder(needs: Needs, private: Path) -> None:
    private.mkdir(mode=0o700)
    for link, target in needs.links.items():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target)
    for copy, source in needs.copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            shutil.copyfile(source, copy)


def add_expected_files(needs: Needs) -> None:
    for path, text in needs.expected_files.items():
        with suppress(OSError), path.open("x", encoding="utf-8") as file:
            file.write(text)


def _require_safe(
    installation: Installation, home: Path, root: Path, write: list[Path], read: list[Path]
) -> None:
    if home.is_relative_to(root):
        raise LaunchError(f"{root} holds your whole home folder, so no sandbox can guard it. Open a project.")
    if real(PACKAGE_ROOT / "app").parent == root:
        raise LaunchError(
            "Tripod itself runs from this folder, so no sandbox can guard it. Work on a branch."
        )
    where = f"[sandbox] in {installation.config_file}"
    if wide := next((path for path in write if home.is_relative_to(path)), None):
        raise LaunchError(
            f"{where} makes {wide} writable, which holds your whole home. Name folders inside it."
        )
    own = (installation.home, real(installation.config_file))
    if inside := next((path for path in (*write, *read) if is_under(path, own)), None):
        raise LaunchError(f"{where} opens {inside}, which is Tripod's own. With that, an agent could leave.")


def _in_home(reader: FolderReader, name: str) -> Iterator[Path]:
    """The usual place, and the one that a variable has moved it to."""
    yield reader.home / name
    for usual, variable in _MOVED.items():
        if name.startswith(f"{usual}/") and (moved := reader.environment.get(variable)):
            yield Path(moved, name.removeprefix(f"{usual}/"))


def _named_by(reader: FolderReader, *variables: str) -> Iterator[Path]:
    values = (one for name in variables for one in reader.environment.get(name, "").split(os.pathsep))
    return (Path(one) for one in values if one.startswith("/") and not one.startswith("/dev/"))


def _protected(installation: Installation, scope: Scope, reader: FolderReader, root: Path) -> dict[Path, str]:
    found = {
        path: what
        for what, names in defaults.PROTECTED.items()
        for name in names
        for path in _in_home(reader, name)
    }
    start_up = _named_by(reader, "ZDOTDIR", "BASH_ENV", "ENV", "GIT_CONFIG_GLOBAL")
    found |= dict.fromkeys(start_up, "a start-up file")
    outside = (folder for folder in path_folders(scope.environment) if not real(folder).is_relative_to(root))
    found |= dict.fromkeys(outside, "a folder on PATH")
    for leg in installation.legs:
        # An entry in config.toml that takes an agent's place may be given its folder with `write`.
        is_replaced = scope.leg and leg.id == scope.leg.id and leg is not scope.leg
        bases = (root, scope.project) if is_replaced else (reader.home, root, scope.project)
        found |= {base / name: _AGENT_SETTINGS for base in bases for name in leg.own_files}
        others = () if scope.leg and leg.id == scope.leg.id else leg.own_paths(reader)
        found |= dict.fromkeys((*others, *_named_by(reader, *leg.own_folder_variables)), _AGENT_SETTINGS)
    found |= dict.fromkeys(scope.needs.protect, _AGENT_SETTINGS)
    editors = (base / name for base in (root, scope.project) for name in defaults.EDITOR_SETTINGS)
    found |= {path: "an editor's settings, which can start programs" for path in editors if path.exists()}
    own = (*PACKAGE_ROOT.glob("*"), Path(sys.prefix), installation.installs, installation.config_file)
    return found | dict.fromkeys(own, _TRIPOD)


def _hidden(installation: Installation, scope: Scope, reader: FolderReader) -> dict[Path, str]:
    found = {
        path: what
        for what, names in defaults.HIDDEN.items()
        for name in names
        for path in _in_home(reader, name)
    }
    found |= dict.fromkeys(_named_by(reader, *defaults.HIDING_VARIABLES), "credentials")
    for file in (path for name in defaults.REGISTRY_SETTINGS for path in _in_home(reader, name)):
        if has_password_in_url(reader.text(file) or ""):
            found[file] = "registry credentials"
    for leg in installation.legs:
        if not (scope.leg and leg.id == scope.leg.id):
            found |= dict.fromkeys(leg.own_paths(reader), "another agent's login and sessions")
    found |= dict.fromkeys(scope.needs.hide, "the sessions of other projects")
    found |= dict.fromkeys((installation.home, installation.config_file), _TRIPOD)
    return {path: what for path, what in found.items() if not reader.home.is_relative_to(real(path))}
