"""What the page shows of a conversation's sandbox."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from tripod.app.hosts import is_loopback, split_port
from tripod.app.sandbox import defaults
from tripod.app.sandbox.sandbox import Sandbox

# By what they are.
Groups = dict[str, list[str]]


@dataclass(frozen=True)
class Overview:
    # The hosts that the user allowed for the project.
    hosts: tuple[str, ...]
    # Each entry of [sandbox] in config.toml that widens it, and whether it is revoked here.
    grants: dict[str, bool]
    # By a row of the manual's table. Empty while the agent sleeps.
    rows: dict[str, Groups] = field(default_factory=dict)


def rows_of(sandbox: Sandbox, withheld: Iterable[str]) -> dict[str, Groups]:
    """Blocks."""
    policy = sandbox.policy
    protected = ((what, path) for path, what in policy.protected.items() if os.path.lexists(path))
    hidden = ((what, path) for path, what in policy.hidden.items() if os.path.lexists(path))
    return {
        "Writable": _grouped((_purpose_of(sandbox, path), path) for path in policy.writable),
        "Never writable": _grouped(protected),
        "Hidden": _grouped((*hidden, *(("secret variables", name) for name in sorted(withheld)))),
        "Reachable": _grouped((_kind_of(host), host) for host in dict.fromkeys(sandbox.hosts)),
    }


def _grouped(pairs: Iterable[tuple[str, object]]) -> Groups:
    groups = defaultdict(list)
    for what, name in pairs:
        groups[what].append(str(name))
    return dict(groups)


def _purpose_of(sandbox: Sandbox, path: Path) -> str:
    scope = sandbox.scope
    if scope.project.is_relative_to(path):
        return "the project"
    if path in (scope.temporary, scope.caches):
        return "temporary files and package caches"
    if path in scope.needs.write or (scope.scratch and path.is_relative_to(scope.scratch)):
        return "the agent's sessions and login"
    return "git's data, for commits" if ".git" in path.parts else "from config.toml"


def _kind_of(host: str) -> str:
    if host in defaults.REGISTRIES:
        return "package registries"
    if is_loopback(split_port(host)[0]):
        return "on this machine: Tripod's gate and tools, and your model or servers"
    return "the model's provider, your servers and mirrors, and hosts from config.toml"
