"""The [sandbox] table of config.toml."""

import re
from collections.abc import Collection
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

from tripod.app.hosts import is_loopback, split_port
from tripod.legs.sandbox import hosts_in

_WIDENING = ("write", "read", "env", "hosts")
_HOST = re.compile(r"(\*|(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*|\[[0-9a-f:.]+\])(:[0-9]{1,5})?")


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _a_path(typed: str) -> str:
    path = re.sub(r"^\$(HOME|\{HOME\})(?=/|$)", "~", typed.strip())
    if not re.match(r"/|~(/|$)", path):
        raise ValueError(f'"{typed}" must start with / or ~/, since it applies to every project')
    if re.search(r"[*?$\0]", path):
        raise ValueError(f'"{typed}" must be a plain path. A folder stands for all that is in it')
    return path


def _a_variable(typed: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][\w*]*", name := typed.strip().removeprefix("$")):
        # It may hold the value, which must not be printed.
        raise ValueError('Give only the name of a variable, like "GITHUB_TOKEN"')
    return name


def _a_host(typed: str) -> str:
    host = next(iter(hosts_in(typed)), typed.strip().lower().rstrip("/."))
    if not _HOST.fullmatch(host) or (port := split_port(host)[1] or 0) >= 2**16:
        raise ValueError(f'"{typed}" is not a host. Write it like "example.com" or "*.example.com"')
    if is_loopback(split_port(host)[0]) and not port:
        raise ValueError(f'"{typed}" is this machine, so it needs a port, like "localhost:5432"')
    return host


_Paths = Annotated[list[Annotated[str, AfterValidator(_a_path)]], BeforeValidator(_as_list)]


class SandboxSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    write: _Paths = []
    read: _Paths = []
    hide: _Paths = []
    env: Annotated[list[Annotated[str, AfterValidator(_a_variable)]], BeforeValidator(_as_list)] = []
    hosts: Annotated[list[Annotated[str, AfterValidator(_a_host)]], BeforeValidator(_as_list)] = []

    def grants(self) -> list[str]:
        """Each entry that widens the sandbox, as "KEY VALUE"."""
        return [f"{key} {value}" for key in _WIDENING for value in getattr(self, key)]

    def without(self, revoked: Collection[str]) -> "SandboxSettings":
        kept = {
            key: [one for one in getattr(self, key) if f"{key} {one}" not in revoked] for key in _WIDENING
        }
        return self.model_copy(update=kept)
