"""MCP servers as an agent is given them, and what an agent can tell of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Literal

from tripod.legs.wire import Json

Transport = Literal["stdio", "http", "sse"]
# Shorter values, such as "1" or "true", are no secret and occur everywhere.
SHORTEST_MASKED = 6


@dataclass(frozen=True)
class Server:
    name: str
    # Where it is listed, in a user's words.
    origin: str
    transport: Transport = "stdio"
    command: tuple[str, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    url: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    # Why it cannot be given to any agent.
    problem: str = ""
    # The same server, for an agent that does not take this transport.
    stand_in: "Server | None" = None
    # Its entry in a .mcp.json, as written.
    entry: Json = field(default_factory=dict, repr=False)
    # The settings in that entry which the agent cannot be given.
    dropped: tuple[str, ...] = ()

    def for_acp(self) -> Json:
        if self.transport == "stdio":
            program, *arguments = self.command
            return {"name": self.name, "command": program, "args": arguments, "env": _pairs(self.environment)}
        return {"type": self.transport, "name": self.name, "url": self.url, "headers": _pairs(self.headers)}


class Attached(StrEnum):
    YES = "attached"
    UNCONFIRMED = "unconfirmed"
    NO = "failed"
    # Switched off in the agent's own settings.
    OFF = "off"


@dataclass(frozen=True)
class Finding:
    name: str
    attached: Attached
    reason: str = ""
    needs_login: bool = False


def login_needed(name: str) -> Finding:
    return Finding(name, Attached.NO, "It needs you to log in, or a valid header.", needs_login=True)


@dataclass(frozen=True)
class Report:
    """What has become known; what it leaves out stays as it was."""

    findings: tuple[Finding, ...] = ()
    extension_loaded: bool = False
    extension_problem: str = ""


@dataclass(frozen=True)
class Journal:
    """A file to which the agent adds lines."""

    path: Path


@dataclass(frozen=True)
class OwnPort:
    """A page on the loopback port that the agent's process listens on."""

    path: str
    headers: Mapping[str, str] = field(repr=False)
    # JSON to post to it.
    body: str | None = None
    seconds: float = 3


def secrets_of(servers: Iterable[Server]) -> dict[str, str]:
    """Each value that could be a secret, by a name to show in its place."""
    secrets: dict[str, str] = {}
    for server in servers:
        values = {**server.environment, "query": server.url.partition("?")[2]}
        # The word before a token, such as "Bearer", may be left out where it is quoted.
        values |= {name: value.rpartition(" ")[2] for name, value in server.headers.items()}
        secrets |= {f"{server.name}.{name}": value for name, value in values.items()}
    return {name: value for name, value in secrets.items() if len(value) >= SHORTEST_MASKED}


def _pairs(values: Mapping[str, str]) -> list[Json]:
    return [{"name": name, "value": value} for name, value in values.items()]
