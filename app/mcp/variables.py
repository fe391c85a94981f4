"""Fills in `${NAME}` and `${NAME:-default}`, so that a file need not hold a secret."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace

from tripod.legs.mcp import Server

_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}")


def expanded(server: Server, environment: Mapping[str, str]) -> Server:
    def value_of(found: re.Match[str]) -> str:
        name, default = found.groups()
        return environment[name] if default is None else environment.get(name) or default

    def fill(text: str) -> str:
        return _VARIABLE.sub(value_of, text)

    try:
        return replace(
            server,
            command=tuple(os.path.expanduser(fill(word)) for word in server.command),  # noqa: PTH111 (Path would rewrite the word)
            environment={name: fill(value) for name, value in server.environment.items()},
            url=fill(server.url),
            headers={name: fill(value) for name, value in server.headers.items()},
        )
    except KeyError as unset:
        return replace(server, problem=f"The environment variable {unset.args[0]} is not set for Tripod.")
