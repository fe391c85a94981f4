"""Gives a conversation's agent its MCP servers and Tripod's extension, and finds out what came of them."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tripod.app.agent.handshake import opening_params, takes_transport
from tripod.app.agent.process import AgentProcess
from tripod.app.conversation.core.state_machine import ConversationState
from tripod.app.conversation.hooks import Observer
from tripod.app.conversation.model.entries import Notice
from tripod.app.conversation.model.status import ExtensionState
from tripod.app.conversation.runtime.writer import Writer
from tripod.app.masking import ValueMasker
from tripod.app.mcp.resolver import servers_for
from tripod.app.mcp.status import ServerStatus, updated
from tripod.app.mcp.status_probe import StatusProbe
from tripod.legs.leg import Launch, Leg
from tripod.legs.mcp import Attached, Finding, OwnPort, Report, Server, secrets_of
from tripod.legs.wire import Json

# Servers connect behind the open, and an agent gives up on a mute one after a minute at most.
_EARLY_PAUSES = (0.5,) * 10 + (2,) * 35


class McpSession(Observer):
    _launch: Launch

    def __init__(
        self, machine: ConversationState, writer: Writer, configured: Callable[[], Iterable[Server]]
    ) -> None:
        self._machine = machine
        self._status = machine.status
        self._writer = writer
        self._configured = configured
        self._project = Path(machine.summary.project)
        self._status_probe: StatusProbe | None = None
        self._heard: list[Finding] = []
        self._withheld: set[str] = set()
        self._due = asyncio.Event()

    @property
    def _leg(self) -> Leg:
        return self._machine.leg

    async def prepare(self, launch: Launch) -> Launch:
        servers, status = servers_for(launch, tuple(self._configured())), self._status
        status.extension, self._heard, self._withheld = ExtensionState.ABSENT, [], set()
        status.servers = tuple(
            ServerStatus(
                one.name, one.origin, dropped=one.dropped, has_address=bool(one.url and not one.stand_in)
            )
            for one in servers
        )
        self._launch = replace(launch, extended=self._leg.extension is not None, servers=servers)
        for server in servers:
            if server.problem:
                self._withhold([server], server.problem)
        if self._leg.is_remote:
            self._withhold(self._launch.servers, f"{self._leg.name} works on another machine.")
        if not (self._leg.takes_servers or self._leg.extension):
            self._withhold(self._launch.servers, self._needs_extension("is switched off in config.toml"))
        return self._launch

    def place(self, handshake: Json) -> Json:
        """The parameters that open a session."""
        if self._leg.takes_servers:
            servers = (
                one if takes_transport(handshake, one.transport) else one.stand_in or one
                for one in self._launch.servers
            )
            self._launch = replace(self._launch, servers=tuple(servers))
            for server in self._launch.servers:
                if not takes_transport(handshake, server.transport):
                    self._withhold([server], f"{self._leg.name} takes no {server.transport.upper()} servers.")
        params = opening_params(self._leg, str(self._project), self._launch)
        # The leg hands these over in its own way.
        as_written = {server.name for server in self._launch.servers if server.entry}
        return params | {"mcpServers": [one for one in params["mcpServers"] if one["name"] not in as_written]}

    async def opened(self, process: AgentProcess) -> None:
        source = self._leg.report_source(self._launch)
        self._status_probe = StatusProbe(source, process.command_pid, process.new_socket) if source else None
        report = await self._fetch_report()
        if self._leg.extension:
            self._record_extension(report)
        self._handle(report.findings)

    async def follow(self) -> None:
        """Runs for as long as the process does."""
        pauses = iter(_EARLY_PAUSES if self._status_probe else ())
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._due.wait(), None if self._is_settled else next(pauses, None))
            self._due.clear()
            # Frames say that a server failed before they say why, so they wait until the reason is read.
            heard, self._heard = self._heard, []
            self._handle((*heard, *(await self._fetch_report()).findings))

    @property
    def _is_settled(self) -> bool:
        """A page lists every server at once, where a journal may name one late."""
        states = {server.attached for server in self._status.servers}
        is_page = isinstance(self._leg.report_source(self._launch), OwnPort)
        return is_page and Attached.YES in states and states <= {Attached.YES, Attached.OFF}

    def given(self, name: str) -> Server | None:
        """As the running agent has it."""
        return next((server for server in self._launch.servers if server.name == name), None)

    def look_soon(self) -> None:
        self._due.set()

    def tell_again(self) -> None:
        names = {server.name for server in self._status.servers}
        self._status.told = tuple(subject for subject in self._status.told if subject not in names)

    def servers_reported(self, findings: tuple[Finding, ...]) -> None:
        self._heard += findings
        self._due.set()

    async def _fetch_report(self) -> Report:
        status_probe = self._status_probe
        return (
            await asyncio.to_thread(lambda: self._leg.read_report(status_probe.fetch()))
            if status_probe
            else Report()
        )

    def _record_extension(self, report: Report) -> None:
        self._status.extension = ExtensionState.LOADED if report.extension_loaded else ExtensionState.FAILED
        if report.extension_loaded:
            return
        if not self._leg.takes_servers:
            self._withhold(self._launch.servers, self._needs_extension("did not load"))
        if problem := report.extension_problem:
            missing = ", ".join(
                lack.what for lack in self._leg.without_extension().lacks if lack not in self._leg.lacks
            )
            text = f"Tripod's extension did not load, so {self._leg.name} runs without it."
            self._machine.notify_once(
                problem, Notice(text, "warning", output=problem, hint=f"Missing: {missing}.")
            )

    def _needs_extension(self, state: str) -> str:
        return f"{self._leg.name} takes MCP servers only through Tripod's extension, which {state}."

    def _withhold(self, servers: Iterable[Server], reason: str) -> None:
        names = [server.name for server in servers]
        kept = tuple(server for server in self._launch.servers if server.name not in names)
        self._launch = replace(self._launch, servers=kept)
        self._withheld.update(names)
        self._status.servers = updated(self._status.servers, (Finding(n, Attached.NO, reason) for n in names))

    def _handle(self, findings: Iterable[Finding]) -> None:
        status, masker = self._status, ValueMasker.by_name(secrets_of(self._launch.servers))
        before = (status.servers, status.told)
        news = (one for one in findings if one.name not in self._withheld)
        status.servers = updated(
            status.servers, (replace(one, reason=masker.mask(one.reason)) for one in news)
        )
        for server in status.servers:
            if server.attached is Attached.NO:
                text = f"The MCP server “{server.name}” did not attach."
                can_log_in = server.needs_login and self._leg.server_login
                hint = "Log in from its row, under “MCP servers” in the header." if can_log_in else ""
                self._machine.notify_once(
                    server.name, Notice(text, "warning", output=server.reason, hint=hint)
                )
            elif server.attached is Attached.YES:
                status.told = tuple(subject for subject in status.told if subject != server.name)
        if (status.servers, status.told) != before:
            self._writer.soon()
