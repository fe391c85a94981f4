"""The Leg type. Its defaults assume the ACP specification and nothing more."""

import re
import shlex
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path

from tripod.legs.gate import Door, Gate
from tripod.legs.history import History
from tripod.legs.mcp import Finding, Journal, OwnPort, Report, Server
from tripod.legs.sandbox import Needs
from tripod.legs.steering import Steering
from tripod.legs.tools import ToolCall, read_tool_call
from tripod.legs.trust import Folder, Survey
from tripod.legs.wire import Json


class MidTurn(Enum):
    """What a message sent during a turn does."""

    STEERS = "steers"
    QUEUES = "queues"
    JOINS = "joins"
    WAITS = "waits"


@dataclass(frozen=True)
class Adapter:
    """An npm package, pinned in nix/adapters, that makes an agent speak ACP."""

    package: str
    program: str
    override_variable: str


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

    def plan_with_adapter(self, agent_variable: str, *arguments: str) -> "LaunchPlan":
        """Runs the adapter, and names the agent to it in this environment variable."""
        programs = self.programs
        if programs.agent_node is None and not arguments:
            return LaunchPlan(programs.adapter, {agent_variable: str(programs.agent)})
        # An adapter takes one program, and putting our Node on PATH would leak it into the agent's shell.
        script = f'#!/bin/sh\nexec {shlex.join((*programs.agent_command, *arguments))} "$@"\n'
        starter = File(self.scratch / programs.agent.name, script, executable=True)
        return LaunchPlan(programs.adapter, {agent_variable: str(starter.path)}, (starter,))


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
    """Points an agent at a local Anthropic Messages server and keeps it off the network."""

    environment: Mapping[str, str]
    files: tuple[File, ...] = ()


@dataclass(frozen=True)
class Lack:
    what: str
    why: str


@dataclass(frozen=True)
class Extension:
    """Tripod's own addition to an agent."""

    # What the agent lacks without it.
    supplies: tuple[Lack, ...]
    holds_gate: bool = False
    # True when it undoes `escape_slash`, so that the agent's own commands may be escaped too.
    unescapes: bool = False


@dataclass(frozen=True)
class Command:
    name: str
    description: str
    hint: str = ""


@dataclass(frozen=True)
class Abilities:
    """What a running agent can do, where ACP does not say."""

    # By the model option's value.
    text_only_models: tuple[str, ...] = ()
    # Commands that this setup adds, and that work only in the agent's own terminal.
    terminal_commands: tuple[str, ...] = ()


@dataclass(frozen=True)
class Ending:
    """What the answer to a prompt leaves out about how its turn ended."""

    is_cut_off: bool = False
    # The words and the HTTP status with which the model's provider refused.
    error: str = ""
    status: int | None = None
    # True when the agent has taken the turn's message out of the model's context.
    dropped_message: bool = False


@dataclass(frozen=True)
class Wakeup:
    """A prompt that an agent has scheduled for itself. It runs only while the agent does."""

    id: str
    prompt: str
    # When it first runs, and when it is gone by itself.
    at: float
    until: float
    # In words, for one that runs more than once.
    repeats: str = ""
    # True when a new process takes it up again.
    is_restored: bool = False

    @property
    def time_of_day(self) -> str:
        return time.strftime("%d %b, %H:%M", time.localtime(self.at))


def _no_text(frame: Json) -> str:
    return ""


@dataclass(frozen=True, kw_only=True)
class Leg:
    id: str
    name: str
    # Names a file in static/marks.
    mark: str = "plain"
    summary: str = ""

    # A name to look for, or a path.
    binary: str
    homepage: str = ""
    # The agent's own npm package; its tested version is in nix/agents.json.
    package: str = ""
    adapter: Adapter | None = None
    launch: Callable[[Launch], LaunchPlan]
    # Arguments to the binary that log the user in; None leaves it to what `initialize` answers.
    login_arguments: tuple[str, ...] | None = None
    login_hint: str = ""
    # Arguments that ask the binary, at no cost, whether it is logged in; and how to read its output.
    login_check: tuple[str, ...] = ()
    is_logged_in: Callable[[str], bool | None] = lambda output: None
    # Takes the model's address and a throw-away home.
    scripted: Callable[[str, Path], ScriptedSetup] | None = None

    # For an agent on another machine: where it works there, or "" for the same path as here.
    remote_folder: str | None = None

    # The `_meta` of the client's capabilities, and that of each request that opens a session.
    client_meta: Json = field(default_factory=dict)
    session_meta: Json = field(default_factory=dict)
    # Takes the place of `session_meta` in a conversation, but not where Tripod only lists or checks.
    conversation_meta: Callable[[Launch], Json] | None = None
    # Code of Tripod's that the agent loads.
    extension: Extension | None = None
    # False when it ignores the MCP servers that open a session, so that only its extension can attach them.
    takes_servers: bool = True
    # Where it tells how its MCP servers and its extension fared, and how to read that.
    report_source: Callable[[Launch], Journal | OwnPort | None] = lambda setting: None
    read_report: Callable[[str], Report] = lambda text: Report()
    # Reads a notification, by its method and parameters, that is only about MCP servers.
    findings_in: Callable[[str, Json], tuple[Finding, ...]] = lambda method, params: ()
    # Requests that only tell Tripod something: they are answered with `{}`, and nothing is done.
    advisory_requests: tuple[str, ...] = ()

    # Finds what it would run from a project's folder.
    survey: Callable[[Folder], Survey] = lambda folder: Survey()

    # How it asks Tripod before each tool runs.
    gate: Gate | None = None
    # What it does when left to its own approvals, by the id of its mode; "" stands for any other.
    own_approvals: Mapping[str, str] = field(default_factory=lambda: {"": "Asks only when it chooses to"})
    # The modes in which it does not edit unasked.
    careful_modes: tuple[str, ...] = ()
    # The files and folders that hold its settings or hooks, and variables that name more.
    own_files: tuple[str, ...] = ()
    own_folder_variables: tuple[str, ...] = ()
    # The folders in a project from which it loads settings.
    settings_folders: tuple[str, ...] = ()
    # Where it keeps its login and sessions. The sandbox hides these from other agents.
    own_paths: Callable[[Folder], tuple[Path, ...]] = lambda folder: ()
    # Takes a private folder that lasts as long as the process, and the sandbox's temporary folder.
    sandbox_needs: Callable[[Folder, Path, Path], Needs] = lambda folder, private, temporary: Needs()
    # The modes that still hold it back in the sandbox.
    holding_modes: tuple[str, ...] = ("plan",)
    # True when it offers "always" only for a question that no rule of the user's raised.
    offers_always_unless_ruled: bool = False
    # False only if no rule or hook of the user's could make it ask about this command, or if none, an edit.
    may_have_rule: Callable[[Folder, str], bool] = lambda folder, command: True
    # True when a turn with no tool call has surely changed no file.
    reports_every_tool: bool = False

    mid_turn: MidTurn = MidTurn.WAITS
    # True when a message stays in the history although its turn failed, so that resending doubles it.
    keeps_failed_messages: bool = False
    # Reads the banner out of the answer that opens a session.
    prologue: Callable[[Json], str] = _no_text
    # Counts only as the reply to a message that Tripod has just queued.
    queue_interlude: re.Pattern[str] | None = None
    # Matches a message chunk that the adapter wrote, and not the model.
    interludes: re.Pattern[str] | None = None
    # Gives a severity when a message chunk is really the adapter's notice.
    notice_severity: Callable[[Json], str] = _no_text
    # Reads the model's error out of a message chunk, where the turn would otherwise seem to end well.
    model_error: Callable[[Json], str] = _no_text
    # By an interlude's text: words to show instead when what it reports did not help.
    failed_interludes: Mapping[str, str] = field(default_factory=dict)
    # Reads a message chunk that only says how the turn is about to end.
    ending_in: Callable[[Json], Ending | None] = lambda update: None
    # Where it tells how a session's last turn ended, and how to read that.
    ending_source: Callable[[Launch, str], OwnPort] | None = None
    read_ending: Callable[[str], Ending] = lambda text: Ending()
    # Matches a prompt's error that means that the agent has died under its adapter.
    died: re.Pattern[str] | None = None
    abilities_source: Callable[[Launch], Journal | OwnPort | None] = lambda setting: None
    read_abilities: Callable[[str], Abilities] = lambda text: Abilities()
    # Gives the scheduled prompts as they stand after an update to this call.
    read_wakeups: Callable[[tuple[Wakeup, ...], ToolCall, Json], tuple[Wakeup, ...]] | None = None
    # Reads the id of the model that is really running out of any update.
    running_model: Callable[[Json], str] = _no_text
    # What a long silence usually means: before any word of a turn, and while a subagent runs.
    silent_start_hint: str = ""
    silent_subagent_hint: str = ""
    # Knows the update after which the agent takes up steering, or rests from a turn that it began itself.
    ends_step: Callable[[Json], bool] | None = None
    read_tool: Callable[[ToolCall, Json], ToolCall] = read_tool_call
    # Turns a permission request's `toolCall` into the call that it is really about.
    asked_about: Callable[[Json], Json] = lambda call: call
    # By an option's id and value: what the agent's own description leaves out.
    option_notes: Mapping[tuple[str, str], str] = field(default_factory=dict)
    # By the name of a permission request's option: the mode that choosing it switches to, unannounced.
    mode_after_choice: Callable[[str], str] = lambda name: ""
    # True when it runs its MCP servers in sessions of their own, and no tool's process outlives its call.
    detaches_helpers: bool = False
    unlisted_commands: tuple[Command, ...] = ()
    # Matches messages that the agent would swallow or hang on, unless they name a command that it lists.
    risky_command: re.Pattern[str] | None = None
    # Gives the blocks in which such a message is safe, and reaches the model as text.
    escape_slash: Callable[[str], list[Json]] | None = None
    # Commands that only its own terminal has, which must not go to the model as text.
    terminal_commands: frozenset[str] = frozenset()
    # Names an attached file in the message itself, where a link would reach the model as it is.
    mention_file: Callable[[str], str] | None = None
    # Whether `@path` needs a link beside it to be read, as its own terminal would add.
    links_mention: Callable[[str], bool] = lambda path: False
    # Says why a message must not reach the agent, whatever commands it lists.
    objection: Callable[[str], str] = lambda text: ""
    # Puts in plain words a prompt's error that only means that there was nothing to do.
    excuse: Callable[[str], str] = lambda reason: ""

    # Arguments to the binary that continue a session in a terminal, once its id is added.
    resume_arguments: tuple[str, ...] | None = None
    # The most sessions that it lists, when it gives no way to get the rest.
    list_cap: int | None = None
    # The title of a listed session in which nothing was said.
    blank_title: re.Pattern[str] | None = None
    # What a replay gives as the user's words although the agent wrote it.
    replay_noise: re.Pattern[str] | None = None
    # True when two chunks in a row with no id are two messages, and not pieces of one.
    replays_whole_messages: bool = False
    history: History | None = None
    # Gives the `_meta` that makes `session/fork` keep only up to the answer with this id.
    fork_after: Callable[[str], Json] | None = None
    # Takes a session and a place in it. That page forks it there, with new ids, and answers with an `id`.
    fork_page: Callable[[Launch, str, str], OwnPort] | None = None

    lacks: tuple[Lack, ...] = ()
    steering: Steering = field(default_factory=Steering)

    @property
    def is_remote(self) -> bool:
        return self.remote_folder is not None

    @property
    def can_go_back(self) -> bool:
        """Whether a new session can have the model's own context up to a message, and not just a brief."""
        return bool(self.fork_after or (self.history and self.history.forking and not self.is_remote))

    def names_for(self, mcp_tools: Iterable[tuple[str, str]]) -> set[str]:
        return {self.gate.mcp_tool_name.format(*pair) for pair in mcp_tools} if self.gate else set()

    def without_extension(self) -> "Leg":
        if not self.extension:
            return self
        gate = None if self.extension.holds_gate else self.gate
        return replace(self, extension=None, gate=gate, lacks=(*self.extension.supplies, *self.lacks))
