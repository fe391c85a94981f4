"""What an agent needs inside the sandbox, and helpers for reading that from the user's own settings.

Nothing here may come from a project's files, or a project could widen its sandbox.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from tripod.legs.wire import Json

_URL = re.compile(r"\b(?:https?|wss?)://[^\s\"',|]+")
_REFERENCE = re.compile(r"(?:\$\{?|\{env:)([A-Za-z_]\w*)")
_DEFAULT_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443}


@dataclass(frozen=True)
class Login:
    """A JSON file that the agent rewrites when it renews a token."""

    path: Path
    # Where the agent is given a copy, which Tripod keeps equal to it. None if it uses the file itself.
    copy: Path | None = None
    # The entries that make the agent run something. It may not add any.
    commands_in: Callable[[Json], set[str]] = lambda login: set()


@dataclass(frozen=True)
class Needs:
    # Folders, which are made if they are missing.
    write: tuple[Path, ...] = ()
    protect: tuple[Path, ...] = ()
    hide: tuple[Path, ...] = ()
    # Paths that would otherwise be hidden.
    read: tuple[Path, ...] = ()
    logins: tuple[Login, ...] = ()
    # Patterns for the names of the secret variables that it keeps.
    variables: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    # Hosts that it calls by itself and can do without. They are refused with no question.
    declined_hosts: tuple[str, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    # In the private folder that lasts as long as the process, each with its source.
    links: Mapping[Path, Path] = field(default_factory=dict)
    copies: Mapping[Path, Path] = field(default_factory=dict)
    # The files that it would add to a protected folder, and fails without. Each is made if its folder exists.
    expected_files: Mapping[Path, str] = field(default_factory=dict)


def texts_in(value: object) -> Iterator[str]:
    """Every string in a piece of JSON, apart from proxies: one of those would lead everywhere."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from texts_in([one for key, one in value.items() if "proxy" not in key.lower()])
    elif isinstance(value, list | tuple):
        yield from (text for one in value for text in texts_in(one))


def hosts_in(value: object) -> tuple[str, ...]:
    """Of every URL in it, as HOST:PORT."""
    hosts = []
    for url in (url for text in texts_in(value) for url in _URL.findall(text)):
        with suppress(ValueError):
            if re.fullmatch(r"[\w.:-]+", name := (parts := urlsplit(url)).hostname or ""):
                hosts.append(with_port(name, parts.port or _DEFAULT_PORTS[parts.scheme]))
    return tuple(dict.fromkeys(hosts))


def with_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def variables_in(value: object) -> tuple[str, ...]:
    """The names in each $NAME, ${NAME} and {env:NAME}."""
    return tuple(dict.fromkeys(name for text in texts_in(value) for name in _REFERENCE.findall(text)))


def values_of(environment: Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
    return {name: environment[name] for name in names if name in environment}
