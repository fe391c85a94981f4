"""What the page shows of a conversation's sandbox."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Overview:
    # The hosts that the user allowed for the project.
    hosts: tuple[str, ...]
    # Each entry of [sandbox] in config.toml that widens it, and whether it is revoked here.
    grants: dict[str, bool]
    # Of the agent's running process. Empty while it sleeps.
    writable: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    reachable: tuple[str, ...] = ()
