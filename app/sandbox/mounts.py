"""Puts a policy in the runtime's terms, and in those of the self-test. These calls block."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path

from tripod.app.sandbox.install import IS_LINUX, Runtime
from tripod.app.sandbox.policy import Policy, is_under
from tripod.app.sandbox.shared_git import SharedGit
from tripod.legs.wire import Json

# Each entry is a mount, and bubblewrap takes longer for each one that it adds.
_MOST_HOME_ENTRIES = 400
# The runtime makes these writable unless it is told not to.
_RUNTIME_FOLDERS = ("/tmp/claude", ".npm/_logs", ".claude/debug")


class Mounts:
    """A mount on a file goes when that file is replaced from outside, as many in the home folder often are.

    So on Linux the home folder is an empty one, with each entry that is not hidden mounted in it.
    """

    def __init__(self, policy: Policy, run: Path) -> None:
        self._policy = policy
        self.shared_git = (
            SharedGit(policy.shared_git, run / "git") if IS_LINUX and policy.shared_git else None
        )
        home = policy.home
        entries = sorted(home.iterdir()) if IS_LINUX and home.is_dir() and home != Path("/") else None
        self._home_entries = entries if entries is not None and len(entries) <= _MOST_HOME_ENTRIES else None
        left_out = (
            {path for path in policy.hidden if path.parent == home and not policy.shown_under(path)}
            if self._home_entries is not None
            else set()
        )
        hidden = [path for path in policy.hidden if path not in left_out]
        self.hidden = [path for path in hidden if not IS_LINUX or os.path.lexists(path)]
        # These could appear later, and would then be seen.
        self.missing_hidden = [path for path in hidden if path not in self.hidden]
        self.protected = [path for path in policy.protected if not IS_LINUX or _is_mountable(path)]

    def runtime_config(self, runtime: Runtime) -> Json:
        policy, programs = self._policy, {name: str(path) for name, path in runtime.programs.items()}
        usual = (policy.home / name for name in _RUNTIME_FOLDERS)
        closed = [
            one
            for one in usual
            if one.exists() and not any(is_under(path, [one]) for path in policy.writable)
        ]
        lock = [policy.shared_git / "packed-refs.lock"] if policy.shared_git and not IS_LINUX else []
        config: Json = {
            # With no host listed, Tripod is asked about each one.
            "network": {"allowedDomains": [], "deniedDomains": [], "allowLocalBinding": True},
            "filesystem": {
                "allowWrite": _literal((*policy.writable, *lock)),
                "denyWrite": _literal((*self.protected, *policy.other_branches, *closed)),
                "denyRead": _literal(self.hidden),
                "allowRead": _literal(policy.visible),
            },
            "allowPty": True,
        }
        if IS_LINUX:
            config |= {"bwrapPath": programs["bwrap"], "socatPath": programs["socat"]}
            config["ripgrep"] = {"command": programs["rg"]}
        return config

    def unmounted(self, logins: Iterable[Path]) -> list[Json]:
        """The paths on which the runtime is only to report."""
        return _literal((*logins, *(path for path in self._policy.protected if path not in self.protected)))

    def first_arguments(self) -> str:
        """For bubblewrap, ahead of the runtime's own mounts."""
        words = ["--tmpfs", str(self._policy.home)] if self._home_entries is not None else []
        for entry in (one for one in self._home_entries or () if one not in self._policy.hidden):
            source = (
                ("--symlink", str(entry.readlink())) if entry.is_symlink() else ("--ro-bind-try", str(entry))
            )
            words += (*source, str(entry))
        return shlex.join((*words, *(self.shared_git.arguments() if self.shared_git else ())))

    def last_arguments(self) -> str:
        """The runtime leaves a hidden folder writable, and what is written there would be lost."""
        folders = [path for path in self.hidden if path.is_dir()]
        folders += [self._policy.home] * (self._home_entries is not None)
        return shlex.join(word for folder in folders for word in ("--remount-ro", str(folder)))

    def self_test(self, project: Path, read_only: Path, closed_port: int) -> Json:
        policy = self._policy
        return {
            "writable": [str(project)] * os.access(project, os.W_OK),
            "read_only": str(read_only),
            "protected": list(map(str, self.protected)),
            "hidden": {str(path): policy.shown_under(path) for path in policy.hidden},
            # macOS has only one loopback.
            "closed_port": closed_port if IS_LINUX else 0,
        }


def _is_mountable(path: Path) -> bool:
    """For a missing one, the runtime would leave a file in the project."""
    return path.exists() and not path.is_symlink()


def _literal(paths: Iterable[Path]) -> list[Json]:
    return [{"path": str(path), "literal": True} for path in paths]
