"""Decides which MCP servers a session gets. These calls block."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from tripod.app.mcp.project_files import ProjectFile, project_files
from tripod.app.mcp.trust import Trust
from tripod.app.mcp.variables import expanded
from tripod.legs.mcp import Server


@dataclass(frozen=True)
class Offer:
    """A .mcp.json as the page shows it."""

    path: str
    digest: str
    trusted: bool
    # Each server's name, and all that it would run or send, as the file has it.
    servers: tuple[tuple[str, str], ...]
    problem: str


@dataclass(frozen=True)
class Lineup:
    servers: tuple[Server, ...]
    offers: tuple[Offer, ...]
    # Every name in the project's files, trusted or not; None if a file cannot be read.
    project_names: tuple[str, ...] | None


class Supply:
    def __init__(self, configured: Iterable[Server], home: Path, environment: Mapping[str, str]) -> None:
        self.trust = Trust(home / "trusted-mcp.json")
        self._configured = tuple(configured)
        self._environment = environment

    def lineup(self, project: Path, own: Iterable[Server] = ()) -> Lineup:
        """Of two servers with one name, Tripod's own wins, then config.toml's, then the nearest file's."""
        files = project_files(project)
        offers = tuple(_offer(file, self.trust.covers(file)) for file in files)
        trusted = (file for file, offer in zip(files, offers, strict=True) if offer.trusted)
        servers = {server.name: server for server in own}
        for server in (*self._configured, *(server for file in trusted for server in file.servers)):
            servers.setdefault(server.name, expanded(server, self._environment))
        names = tuple(server.name for file in files for server in file.servers)
        return Lineup(tuple(servers.values()), offers, None if any(file.problem for file in files) else names)


def _offer(file: ProjectFile, trusted: bool) -> Offer:
    servers = tuple((server.name, server.problem or _in_full(server)) for server in file.servers)
    return Offer(str(file.path), file.digest, trusted, servers, file.problem)


def _in_full(server: Server) -> str:
    if server.transport != "stdio":
        return "\n".join((server.url, *(f"{name}: {value}" for name, value in server.headers.items())))
    settings = (f"{shlex.quote(name)}={shlex.quote(value)}" for name, value in server.environment.items())
    return " ".join((*settings, shlex.join(server.command)))
