"""Reads the .mcp.json files that apply to a project. These calls block."""

import hashlib
import json
import os
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from tripod.legs.mcp import Server

NAME = ".mcp.json"
_LARGEST = 2**16


@dataclass(frozen=True)
class ProjectFile:
    path: Path
    # Empty if it cannot be read, so that not even the names in it are known.
    digest: str = ""
    servers: tuple[Server, ...] = ()
    problem: str = ""


class _Entry(BaseModel, defer_build=True):
    type: Literal["stdio", "http", "streamable-http", "sse"] | None = None
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}


def project_files(project: Path) -> list[ProjectFile]:
    """Nearest first. An agent that reads these by itself looks in every folder above the project too."""
    paths = (folder / NAME for folder in (project, *project.parents))
    files = (_read(path) for path in paths if os.path.exists(path))  # noqa: PTH110 (Path raises if it may not look)
    return [file for file in files if file.servers or file.problem]


def _read(path: Path) -> ProjectFile:
    try:
        if not path.is_file() or path.stat().st_size > _LARGEST:
            return ProjectFile(path, problem=f"It is not a file of at most {_LARGEST // 1024} kB.")
        raw = path.read_bytes()
        document = json.loads(raw) if raw.strip() else {}
        # Half of a surrogate pair is valid JSON, and cannot be stored or shown.
        json.dumps(document, ensure_ascii=False).encode()
    except (OSError, ValueError, RecursionError) as error:
        return ProjectFile(path, problem=f"It cannot be read as JSON: {error}")
    digest = hashlib.sha256(raw).hexdigest()
    listed = document.get("mcpServers") if isinstance(document, dict) else None
    if not isinstance(listed, dict):
        return ProjectFile(path, digest, problem='It has no "mcpServers" object.' if document else "")
    return ProjectFile(path, digest, tuple(_with_entry(name, entry) for name, entry in listed.items()))


def in_full(server: Server) -> str:
    """All that a server would run or send, as its file has it."""
    if server.problem:
        return json.dumps(server.entry, ensure_ascii=False, sort_keys=True)
    if server.transport == "stdio":
        settings = (f"{shlex.quote(name)}={shlex.quote(value)}" for name, value in server.environment.items())
        lines = [" ".join((*settings, shlex.join(server.command)))]
    else:
        lines = [server.url, *(f"{name}: {value}" for name, value in server.headers.items())]
    others = (f"{key} = {json.dumps(server.entry[key], ensure_ascii=False)}" for key in server.dropped)
    return "\n".join((*lines, *others))


def _with_entry(name: str, written: Any) -> Server:
    entry = written if isinstance(written, dict) else {}
    others = tuple(sorted(key for key in entry if key not in _Entry.model_fields))
    return replace(_server(name, written), entry=entry, dropped=others)


def _server(name: str, written: Any) -> Server:
    try:
        entry = _Entry.model_validate(written)
    except ValidationError as error:
        first = error.errors()[0]
        mistake = f"{first['loc'][0]}: {first['msg']}." if first["loc"] else "It is not an object."
        return Server(name, NAME, problem=mistake)
    if entry.command and entry.type in ("stdio", None):
        return Server(name, NAME, command=(entry.command, *entry.args), environment=entry.env)
    if entry.url and entry.type != "stdio":
        return Server(
            name, NAME, "sse" if entry.type == "sse" else "http", url=entry.url, headers=entry.headers
        )
    return Server(name, NAME, problem='It needs a "command" or a "url", to suit its "type".')
