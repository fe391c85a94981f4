"""Finding a Node that is new enough."""

import json
import re
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from tripod.app.roster.files import first_executable, interpreter_line, is_executable
from tripod.app.roster.folders import installer_folders, path_folders
from tripod.app.roster.pins import MINIMUM_NODE, node_folder
from tripod.legs.wire import Json, object_at, text_at

ANSWER_SECONDS = 5.0
_RUNS_PATH_NODE = re.compile(rb"#!\s*\S*/env\s+(-S\s*)?node\s")

Version = tuple[int, ...]


def parse_version(text: str) -> Version:
    """The first version in the text, or an empty one, which is older than any."""
    found = re.search(r"[0-9]+(\.[0-9]+)*", text)
    return tuple(map(int, found[0].split("."))) if found else ()


_MINIMUM = parse_version(MINIMUM_NODE)


@dataclass(frozen=True)
class Node:
    program: Path
    version: Version

    @property
    def suitable(self) -> bool:
        return self.version >= _MINIMUM

    @property
    def npm(self) -> Path | None:
        return first_executable(node.with_name("npm") for node in (self.program, self.program.resolve()))


class Nodes:
    """Asks each Node for its version once, and again only when its file changes. Every method blocks."""

    def __init__(self, cache: Path, environment: Mapping[str, str]) -> None:
        self._cache = cache
        self._environment = environment
        self._known: dict[tuple[Path, int, int], Node] = {}

    def forget(self) -> None:
        self._known = {}

    def suitable(self, agent: Path | None = None) -> Iterator[Node]:
        """The usable ones, best first."""
        folders = (
            *path_folders(self._environment),
            *([agent.parent] if agent else []),
            *installer_folders(self._environment),
            node_folder(self._cache) / "bin",
        )
        nodes = (self.at(folder / "node") for folder in folders)
        return (node for node in nodes if node and node.suitable)

    def with_npm(self, agent: Path | None = None) -> Node | None:
        return next((node for node in self.suitable(agent) if node.npm), None)

    def path_cannot_run(self, program: Path, package: str) -> bool:
        """Whether `program` is a Node script, and the first Node on PATH is missing or too old for it."""
        if not _RUNS_PATH_NODE.match(interpreter_line(program)):
            return False
        first = first_executable(folder / "node" for folder in path_folders(self._environment))
        node = self.at(first) if first else None
        return node is None or node.version < _version_needed(program, package)

    def at(self, program: Path) -> Node | None:
        if not is_executable(program):
            return None
        try:
            status = program.stat()
        except OSError:
            return None
        key = (program, status.st_ino, status.st_mtime_ns)
        node = self._known.get(key)
        if node is None or not is_executable(node.program):
            real = self._behind_shim(program)
            node = self._known[key] = Node(real, parse_version(ask(real, self._environment, "--version")))
        return node

    def _behind_shim(self, program: Path) -> Path:
        """A version manager's shim picks a Node by working folder, so a project could swap in an old one."""
        if program.resolve().name == "node" and not interpreter_line(program):
            return program
        real = Path(ask(program, self._environment, "-p", "process.execPath"))
        return real if real.is_absolute() and is_executable(real) else program


def ask(program: Path, environment: Mapping[str, str], *arguments: str) -> str:
    """Empty if it fails."""
    try:
        answer = subprocess.run(
            (program, *arguments),
            cwd="/",
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=ANSWER_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return answer.stdout.decode(errors="replace").strip()


def _version_needed(script: Path, package: str) -> Version:
    """What the script's own package asks for, when that can be read."""
    manifest = manifest_of(script, package)
    return (parse_version(text_at(manifest, "engines", "node")) or (0,)) if manifest else _MINIMUM


def manifest_of(script: Path, package: str) -> Json:
    """Empty unless the program is part of that npm package."""
    for folder in script.resolve().parents[:4]:
        try:
            manifest = json.loads((folder / "package.json").read_bytes())
        except (OSError, ValueError):
            continue
        if text_at(manifest, "name") == package:
            return object_at(manifest)
    return {}
