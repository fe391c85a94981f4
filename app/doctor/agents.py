"""Node, the pins, and each agent."""

import shlex
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tripod.app.conversation.notices import how_to_log_in
from tripod.app.doctor.check import Check
from tripod.app.roster import pins
from tripod.app.roster.nodes import Nodes, parse_version
from tripod.app.roster.survey import Finding, Surveyor
from tripod.legs import SMALLEST
from tripod.legs.leg import Leg, Programs

_ANSWER_SECONDS = 20


@dataclass(frozen=True)
class AgentDoctor:
    legs: Sequence[Leg]
    cache: Path
    environment: Mapping[str, str]
    # What the user types to run Tripod, and to edit its settings.
    tripod: str
    edit_settings: str

    def checks(self) -> Iterator[Check]:
        surveyor = Surveyor(self.legs, self.cache, self.environment)
        findings = surveyor.survey()[1]
        yield self._node(surveyor.nodes)
        yield from (self._pin(finding) for finding in findings if finding.leg.adapter)
        with ThreadPoolExecutor() as pool:
            for checks in pool.map(self._examined, findings):
                yield from checks
        if not any(finding.programs or finding.need for finding in findings):
            yield Check("Agents", "error", "None can start.", self._find(SMALLEST))

    def _examined(self, finding: Finding) -> list[Check]:
        try:
            return list(self._agent(finding))
        # A leg can come from any package.
        except Exception as error:
            leg = finding.leg
            found = f"Its leg failed: {error!r}. This shows what else of it works:"
            return [Check(f"{leg.name}: leg", "warning", found, f"{self.tripod} probe {shlex.quote(leg.id)}")]

    def _find(self, leg: Leg) -> str:
        return "unset TRIPOD_AGENT_PATH; " * ("TRIPOD_AGENT_PATH" in self.environment) + self._install(leg)

    def _install(self, leg: Leg) -> str:
        return f"{self.tripod} install {leg.id}"

    def _node(self, nodes: Nodes) -> Check:
        if node := next(nodes.suitable(), None):
            return Check("Node", "ok", f"{'.'.join(map(str, node.version))} at {node.program}")
        found = f"None is {pins.MINIMUM_NODE} or newer. Tripod installs one when an adapter needs it."
        return Check("Node", "warning", found, self._install(SMALLEST))

    def _pin(self, finding: Finding) -> Check:
        adapter = finding.leg.adapter
        assert adapter
        subject, override = f"{finding.leg.name}: adapter", self.environment.get(adapter.override_variable)
        if override is not None:
            found = f"{adapter.override_variable} names {override or 'nothing'}"
            if finding.adapter_ready:
                return Check(subject, "ok", found)
            return Check(
                subject, "warning", f"{found}, which cannot be run.", f"unset {adapter.override_variable}"
            )
        pin = f"{adapter.package} {pins.ADAPTER_VERSIONS[adapter.package]}"
        if finding.adapter_ready:
            return Check(subject, "ok", f"{pin} is installed")
        return Check(
            subject, "warning", f"{pin} is not installed, or has no Node.", self._install(finding.leg)
        )

    def _agent(self, finding: Finding) -> Iterator[Check]:
        leg = finding.leg
        if not finding.found:
            fix = self._find(leg) if leg.package else self.edit_settings
            yield Check(f"{leg.name}: program", "warning", finding.problem, fix)
            return
        yield Check(f"{leg.name}: program", "ok", str(finding.found))
        # It may need the Node that comes with its adapter.
        if not (programs := finding.programs):
            return
        if tested := pins.TESTED_VERSIONS.get(leg.package):
            yield self._version(leg, tested, self._ask(programs, "--version"))
        logged_in = leg.is_logged_in(self._ask(programs, *leg.login_check)) if leg.login_check else None
        if logged_in is False:
            login = how_to_log_in(leg, programs, {})
            yield Check(
                f"{leg.name}: login",
                "warning",
                f"It is not logged in. Run the command below. {login.hint}".strip(),
                login.command,
            )
        else:
            yield Check(
                f"{leg.name}: login", "ok", "Logged in" if logged_in else "Not known until it is prompted"
            )

    def _version(self, leg: Leg, tested: str, said: str) -> Check:
        subject, version = f"{leg.name}: version", ".".join(map(str, parse_version(said)))
        if version == tested:
            return Check(subject, "ok", f"{tested}, as tested")
        found = f"It is {version}" if version else "It did not give its version"
        return Check(
            subject,
            "warning",
            f"{found}; {tested} was tested. This shows whether that matters:",
            f"{self.tripod} probe {shlex.quote(leg.id)}",
        )

    def _ask(self, programs: Programs, *arguments: str) -> str:
        try:
            return subprocess.run(
                (*programs.agent_command, *arguments),
                cwd="/",
                env=self.environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_ANSWER_SECONDS,
            ).stdout.decode(errors="replace")
        except (OSError, subprocess.SubprocessError):
            return ""
