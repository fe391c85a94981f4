"""What a session opens with, and how the agent reports on that."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from tripod.legs.fields.program import Launch, LaunchPlan
from tripod.legs.mcp import Finding, Journal, OwnPort, Report, Server
from tripod.legs.wire import Json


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
class Abilities:
    """What a running agent can do, where ACP does not say."""

    # By the model option's value.
    text_only_models: tuple[str, ...] = ()
    # Commands that this setup adds, and that work only in the agent's own terminal.
    terminal_commands: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class OpeningFields:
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
    # Takes the user through a server's OAuth, on a terminal in the launch's scratch folder.
    # A server from the agent's own settings has only its name.
    server_login: Callable[[Launch, Server], LaunchPlan] | None = None
    # True when it runs its MCP servers in sessions of their own, and no tool's process outlives its call.
    detaches_helpers: bool = False
    abilities_source: Callable[[Launch], Journal | OwnPort | None] = lambda setting: None
    read_abilities: Callable[[str], Abilities] = lambda text: Abilities()
    # Reads the banner out of the answer that opens a session.
    prologue: Callable[[Json], str] = lambda frame: ""
    # By an option's id and value: what the agent's own description leaves out.
    option_notes: Mapping[tuple[str, str], str] = field(default_factory=dict)
