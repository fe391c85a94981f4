"""Node, the pins, and each agent."""

import shlex
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from tripod.app.agent.login import how_to_log_in
from tripod.app.doctor.check import Check, Obstacle
from tripod.app.doctor.starting import why_it_cannot_start
from tripod.app.roster import pins
from tripod.app.roster.nodes import Nodes, parse_version
from tripod.app.roster.survey import Discovery, Surveyor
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
            examined = list(pool.map(partial(self._examined, surveyor.nodes), findings))
        yield from chain.from_iterable(examined)
        present = [
            of_one
            for finding, of_one in zip(findings, examined, strict=True)
            if finding.programs or finding.need
        ]
        obstacles = [next((one for one in of_one if isinstance(one, Obstacle)), None) for of_one in present]
        if not present:
            yield Check("Agents", "error", "None can start.", self._find(SMALLEST))
        elif all(obstacles) and obstacles[0]:
            yield Check("Agents", "error", "None can take a turn.", obstacles[0].fix)

    def _examined(self, nodes: Nodes, finding: Discovery) -> list[Check]:
        try:
            return list(self._agent(finding, nodes))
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

    def _pin(self, finding: Discovery) -> Check:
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

    def _agent(self, finding: Discovery, nodes: Nodes) -> Iterator[Check]:
        leg = finding.leg
        if not finding.found:
            fix = self._find(leg) if leg.package else self.edit_settings
            yield Check(f"{leg.name}: program", "warning", finding.problem, fix)
            return
        yield Check(f"{leg.name}: program", "ok", str(finding.found))
        if not (programs := finding.programs):
            # With no adapter yet, only the program can be tried, unless it needs the adapter's Node.
            can_be_tried = finding.need and not nodes.path_cannot_run(finding.found, leg.package)
            if can_be_tried and not parse_version(self._ask(Programs(finding.found, None, ()), "--version")):
                yield self._cannot_start(leg, f"{finding.found} --version gives no version.")
            return
        if tested := pins.TESTED_VERSIONS.get(leg.package):
            yield self._version(leg, tested, self._ask(programs, "--version"))
        logged_in = leg.is_logged_in(self._ask(programs, *leg.login_check)) if leg.login_check else None
        if logged_in is False:
            login = how_to_log_in(leg, programs, {})
            yield Obstacle(
                f"{leg.name}: login",
                "warning",
                f"It is not logged in. Run the command below. {login.hint}".strip(),
                login.command,
            )
            return
        yield Check(
            f"{leg.name}: login", "ok", "Logged in" if logged_in else "Not known until it is prompted"
        )
        if reason := why_it_cannot_start(leg, programs, self.environment):
            yield self._cannot_start(leg, reason)
        else:
            yield Check(
                f"{leg.name}: start",
                "ok",
                "It starts. Its model was not tried, since that would spend a prompt.",
            )

    def _cannot_start(self, leg: Leg, reason: str) -> Check:
        fix = self._find(leg) if leg.package else self.edit_settings
        return Obstacle(f"{leg.name}: start", "warning", reason, fix)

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
