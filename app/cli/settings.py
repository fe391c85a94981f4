"""config.toml."""

import difflib
import os
import shlex
import tomllib
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from tripod.app.cli.problem import Problem
from tripod.app.workspace.editor import Editor, editor_from
from tripod.legs import BUILT_IN
from tripod.legs.leg import Leg
from tripod.legs.plain import plain_leg


def _words(command: object) -> object:
    return shlex.split(command) if isinstance(command, str) else command


def _as_text(value: object) -> object:
    return str(value).lower() if isinstance(value, int | float) else value


def _an_editor(setting: str) -> str:
    editor_from(setting)
    return setting


class AgentSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = ""
    command: Annotated[
        list[Annotated[str, BeforeValidator(_as_text)]], BeforeValidator(_words), Field(min_length=1)
    ]
    env: dict[str, Annotated[str, BeforeValidator(_as_text)]] = {}


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sleep_after: float = Field(default=600, gt=0)
    editor: Annotated[str, AfterValidator(_an_editor)] = "vscode"
    list_sessions: bool = True
    agents: dict[str, AgentSettings] = {}

    def chosen_editor(self) -> Editor:
        return editor_from(self.editor)

    def legs(self) -> list[Leg]:
        """An entry named like a built-in agent takes its place."""
        legs = {leg.id: leg for leg in BUILT_IN}
        for id, agent in self.agents.items():
            command = [os.path.expanduser(word) for word in agent.command]  # noqa: PTH111 (Path would rewrite the word)
            legs[id] = plain_leg(id, agent.name or id, command, agent.env)
        return list(legs.values())


def read_settings(path: Path) -> Settings:
    try:
        raw = path.read_bytes()
        encoding = "utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        return Settings.model_validate(tomllib.loads(raw.decode(encoding)))
    except FileNotFoundError:
        return Settings()
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise Problem(f"{path}: line {line} is not UTF-8. Save the file as UTF-8.") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise Problem(f"{path}: {error}") from None
    except ValidationError as error:
        raise Problem("\n".join(f"{path}: {_mistake(found)}" for found in error.errors())) from None


def _mistake(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "missing":
        return f'{key} is missing. Add it, like command = ["gemini", "--acp"].'
    if error["type"] != "extra_forbidden":
        return f"{key}: {error['msg'].removeprefix('Value error, ')}."
    known = list(Settings.model_fields if len(error["loc"]) == 1 else AgentSettings.model_fields)
    if close := difflib.get_close_matches(str(error["loc"][-1]), known, 1):
        return f"{key} is not a setting. Did you mean {close[0]}?"
    return f"{key} is not a setting. The ones here are: {', '.join(known)}."
