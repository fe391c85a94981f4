"""Where an agent comes from, and how it starts and logs in."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tripod.legs.gate import Door
from tripod.legs.mcp import Server
from tripod.legs.trust import Folder, Survey

SHARED_LOCK = "adapters"

_COMPILE_CACHE = Path(__file__).resolve().parent.with_name("compile_cache.cjs")


@dataclass(frozen=True)
class Adapter:
    """A pinned npm package that makes an agent speak ACP."""

    package: str
    program: str
    override_variable: str
    # The folder in nix/ that has its lockfile. Adapters that share one are installed together.
    lock: str = SHARED_LOCK


@dataclass(frozen=True)
class Programs:
    """What the roster found for one leg."""

    agent: Path
    # The Node to run `agent` with, when it is a Node script that PATH's own Node cannot run.
    agent_node: Path | None = None
    # The whole command that starts the adapter.
    adapter: tuple[str, ...] = ()

    @property
    def agent_command(self) -> tuple[str, ...]:
        return (str(self.agent_node), str(self.agent)) if self.agent_node else (str(self.agent),)


@dataclass(frozen=True)
class Launch:
    programs: Programs
    # An owner-only folder for the plan's files, which lasts as long as the process.
    scratch: Path
    # Random, and new for each process.
    secret: str
    # The environment that the plan's own is laid over.
    inherited: Mapping[str, str] = field(default_factory=dict, repr=False)
    # Whether to load the leg's extension, and where its gate is to ask, if it is to load one.
    extended: bool = False
    door: Door | None = None
    servers: tuple[Server, ...] = ()
    # Tripod's own tools, by server and name. They need no permission.
    own_tools: tuple[tuple[str, str], ...] = ()
    # The names in the project's .mcp.json, which the agent must not start by itself; None if not known.
    project_servers: tuple[str, ...] | None = None
    # What the project's folder supplies. Unless that is trusted, the plan must keep it from running.
    survey: Survey = field(default_factory=Survey)
    trusted: bool = False
    sandboxed: bool = False
    # The variables that the sandbox took out of `inherited`. The user's own MCP servers may name them.
    withheld: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def added_variables(self) -> Mapping[str, str]:
        """Those that the agent will take from its own settings."""
        return self.survey.variables if self.trusted else self.survey.kept_variables

    @property
    def first_options(self) -> Mapping[str, str]:
        return self.survey.options if self.trusted else self.survey.kept_options

    @property
    def adapter_command(self) -> tuple[str, ...]:
        """A sandbox would refuse to let the cache be written."""
        node, script = self.programs.adapter[:1], self.programs.adapter[1:]
        is_cached = len(script) == 1 and Path(node[0]).name == "node" and not self.sandboxed
        return (*node, "--require", str(_COMPILE_CACHE), *script) if is_cached else self.programs.adapter

    def plan_with_adapter(self, agent_variable: str, *arguments: str) -> "LaunchPlan":
        """Runs the adapter, and names the agent to it in this environment variable."""
        programs = self.programs
        if programs.agent_node is None and not arguments:
            return LaunchPlan(self.adapter_command, {agent_variable: str(programs.agent)})
        # An adapter takes one program, and putting our Node on PATH would leak it into the agent's shell.
        script = f'#!/bin/sh\nexec {shlex.join((*programs.agent_command, *arguments))} "$@"\n'
        starter = File(self.scratch / programs.agent.name, script, executable=True)
        return LaunchPlan(self.adapter_command, {agent_variable: str(starter.path)}, (starter,))


@dataclass(frozen=True)
class File:
    path: Path
    text: str
    executable: bool = False


@dataclass(frozen=True)
class LaunchPlan:
    command: tuple[str, ...]
    environment: Mapping[str, str] = field(default_factory=dict)
    files: tuple[File, ...] = ()
    # Variables that the user's own environment overrides.
    defaults: Mapping[str, str] = field(default_factory=dict)
    # Symbolic links to make, each with its target.
    links: Mapping[Path, Path] = field(default_factory=dict)


@dataclass(frozen=True)
class ScriptedSetup:
    """Points an agent at the scripted model and keeps it off the network."""

    environment: Mapping[str, str]
    files: tuple[File, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ProgramFields:
    # A name to look for, or a path.
    binary: str
    homepage: str = ""
    # True for an agent from the table in `known`. Its program may be another tool of the same name,
    # so it starts only when the user chooses it.
    untested: bool = False
    # The agent's own npm package; its tested version is in nix/agents.json.
    package: str = ""
    # An earlier version of that package is known not to work, and is not offered.
    oldest_version: str = ""
    adapter: Adapter | None = None
    launch: Callable[[Launch], LaunchPlan]
    # Arguments to the binary that log the user in; None leaves it to what `initialize` answers.
    login_arguments: tuple[str, ...] | None = None
    login_hint: str = ""
    # Arguments that ask the binary, at no cost, whether it is logged in; and how to read its output.
    login_check: tuple[str, ...] = ()
    is_logged_in: Callable[[str], bool | None] = lambda output: None
    # True when a key or a provider of the user's makes that check beside the point.
    can_skip_login: Callable[[Folder], bool] = lambda folder: False
    # Takes the model's address and a throw-away home.
    scripted: Callable[[str, Path], ScriptedSetup] | None = None
    # For an agent on another machine: where it works there, or "" for the same path as here.
    remote_folder: str | None = None
