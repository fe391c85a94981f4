"""config.toml."""

import os
import re
import shlex
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)
from pydantic_core import ErrorDetails

from tripod.app.masking import secret_values
from tripod.app.settings.approvals import Approvals
from tripod.app.settings.editor import Editor, editor_from
from tripod.app.settings.sandbox import SandboxSettings
from tripod.app.settings.toml_file import parse_toml, read_text, unknown_key
from tripod.legs import BUILT_IN
from tripod.legs.leg import Leg
from tripod.legs.mcp import Server
from tripod.legs.plain import plain_leg


def _words(command: object) -> object:
    return shlex.split(command) if isinstance(command, str) else command


def _as_line(command: object) -> object:
    return shlex.join(map(str, command)) if isinstance(command, list) else command


def _as_text(value: object) -> object:
    if isinstance(value, float):
        raise ValueError("Put the number in quotes, so that it stays as you typed it")
    return str(value).lower() if isinstance(value, int) else value


def _with_home(text: str) -> str:
    return os.path.expanduser(text) if text.startswith("~") else text  # noqa: PTH111 (Path would rewrite it)


def _seconds(value: object) -> object:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError("It must be a number of seconds, such as 600")
    return value


def _an_editor(setting: str) -> str:
    editor_from(setting)
    return setting


def _a_server_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
        raise ValueError("A server's name can have only letters, digits, - and _")
    return name


def _an_absolute_path(path: str) -> str:
    if not path.startswith("/"):
        raise ValueError("It is the folder on the other machine, and must start with /")
    return path


def _an_address(url: str) -> str:
    if not re.match(r"https?://[^\s/]|\$\{", url):
        raise ValueError("It must start with http:// or https://")
    return url


_Text = Annotated[str, BeforeValidator(_as_text)]
_Command = Annotated[list[_Text], BeforeValidator(_words), Field(min_length=1)]


class AgentSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = ""
    command: _Command
    cwd: Annotated[str, AfterValidator(_an_absolute_path)] | None = None
    env: dict[str, Annotated[_Text, AfterValidator(_with_home)]] = {}

    def leg(self, id: str) -> Leg:
        program, *arguments = self.command
        folder = self.cwd or ("" if Path(program).name == "ssh" else None)
        # On another machine, ~ is another home.
        arguments = list(map(_with_home, arguments)) if folder is None else arguments
        return plain_leg(id, self.name or id, [_with_home(program), *arguments], self.env, folder)


class ServerSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    command: _Command = []
    env: dict[str, Annotated[_Text, AfterValidator(_with_home)]] = {}
    url: Annotated[str, AfterValidator(_an_address)] = ""
    headers: dict[str, _Text] = {}

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError('Give either command = ["program", "argument"] or url = "https://..."')
        if self.env if self.url else self.headers:
            raise ValueError("env goes with command, and headers with url")
        return self

    def server(self, name: str) -> Server:
        if self.url:
            return Server(name, "config.toml", "http", url=self.url, headers=self.headers)
        return Server(name, "config.toml", command=tuple(self.command), environment=self.env)


class Settings(BaseModel):
    """`ConfigFile` changes it in place, so read a value when it is needed."""

    model_config = ConfigDict(extra="forbid")

    sleep_after: Annotated[float, BeforeValidator(_seconds)] = Field(default=600, gt=0)
    editor: Annotated[str, AfterValidator(_an_editor)] = "vscode"
    list_sessions: bool = True
    extend_agents: bool = True
    approvals: Approvals = Approvals.AGENT
    checkpoints: bool = True
    tools: bool = True
    keep_awake: bool = True
    check: Annotated[str, BeforeValidator(_as_line)] = ""
    sandbox: SandboxSettings = SandboxSettings()
    agents: dict[str, AgentSettings] = {}
    mcp: dict[Annotated[str, AfterValidator(_a_server_name)], ServerSettings] = {}

    def mcp_servers(self) -> tuple[Server, ...]:
        return tuple(listed.server(name) for name, listed in self.mcp.items())

    def secrets(self) -> tuple[str, ...]:
        """The values that the audit trail must not hold."""
        tables = (
            *(agent.env for agent in self.agents.values()),
            *(server.env for server in self.mcp.values()),
        )
        headers = (value for server in self.mcp.values() for value in server.headers.values())
        return (*(value for table in tables for value in secret_values(table)), *headers)

    def chosen_editor(self) -> Editor:
        return editor_from(self.editor)

    def legs(self, plugged_in: Iterable[Leg] = ()) -> list[Leg]:
        """An entry named like another agent takes its place."""
        legs = {
            leg.id: leg if self.extend_agents else leg.without_extension() for leg in (*BUILT_IN, *plugged_in)
        }
        return list(
            (legs | {id: _leg_of(id, agent.model_dump_json()) for id, agent in self.agents.items()}).values()
        )


@cache
def _leg_of(id: str, entry: str) -> Leg:
    """An entry that has not changed keeps its leg, so that its agents are not restarted."""
    return AgentSettings.model_validate_json(entry).leg(id)


def read_settings(path: Path) -> Settings:
    return parse_settings(path, read_text(path))


def parse_settings(path: Path, text: str) -> Settings:
    return parse_toml(str(path), text, Settings, mistake_in)


def mistake_in(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"])).removesuffix(".[key]")
    if error["loc"][0] == "sandbox":
        key = ".".join(map(str, error["loc"][:2]))
        if error["type"] == "model_type":
            return 'sandbox must be a table, under [sandbox]. To use it, write approvals = "sandboxed".'
    if error["type"] == "model_type":
        return f"{key} must be a table, under a heading like [{error['loc'][0]}.NAME]."
    if error["type"] == "missing":
        return f'{key} is missing. Add it, like command = ["goose", "acp"].'
    if error["type"] != "extra_forbidden":
        return f"{key}: {error['msg'].removeprefix('Value error, ')}."
    if len(error["loc"]) > 1 and error["loc"][-1] in Settings.model_fields:
        return f"{key} is not a setting. Move {error['loc'][-1]} above the first [heading] of the file."
    tables: dict[object, type[BaseModel]] = {
        "agents": AgentSettings,
        "mcp": ServerSettings,
        "sandbox": SandboxSettings,
    }
    return unknown_key(key, tables.get(error["loc"][0], Settings))
