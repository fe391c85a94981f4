"""Node, the pins, and each agent."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from tripod.app.doctor.check import Check, Obstacle
from tripod.app.doctor.program import ProgramDoctor
from tripod.app.roster import pins
from tripod.app.roster.nodes import Nodes
from tripod.app.roster.survey import Discovery, Surveyor
from tripod.legs import SMALLEST
from tripod.legs.leg import Leg, Programs


@dataclass(frozen=True)
class AgentDoctor:
    legs: Sequence[Leg]
    cache: Path
    environment: Mapping[str, str]
    # What the user types to run Tripod, and to edit its settings.
    tripod: str
    edit_settings: str
    # True if an untested agent was found, which these checks do not start.
    has_untested: bool = False

    def checks(self) -> Iterator[Check]:
        surveyor = Surveyor(self.legs, self.cache, self.environment)
        findings = surveyor.survey()[1]
        yield self._node(surveyor.nodes)
        yield from (self._pin(finding) for finding in findings if finding.leg.adapter)
        examined = asyncio.run(self._examined(findings, surveyor.nodes))
        yield from chain.from_iterable(examined)
        present = [
            of_one
            for finding, of_one in zip(findings, examined, strict=True)
            if finding.programs or finding.need
        ]
        obstacles = [next((one for one in of_one if isinstance(one, Obstacle)), None) for of_one in present]
        if not all(obstacles):
            return
        fix = obstacles[0].fix if obstacles and obstacles[0] else self._find(SMALLEST)
        if self.has_untested:
            found = "Only an untested one may work. Check it on the Agents page, or use a tested one:"
            yield Check("Agents", "warning", found, fix)
        else:
            yield Check("Agents", "error", "None can take a turn." if present else "None can start.", fix)

    async def _examined(self, findings: Sequence[Discovery], nodes: Nodes) -> list[list[Check]]:
        return await asyncio.gather(*(self._agent(finding, nodes) for finding in findings))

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

    async def _agent(self, finding: Discovery, nodes: Nodes) -> list[Check]:
        leg = finding.leg
        repair = self._find(leg) if leg.package else self.edit_settings
        if not finding.found:
            return [Check(f"{leg.name}: program", "warning", finding.problem, repair)]
        instead = f"\nIt is used in place of {finding.older_copy}, which is older." * bool(finding.older_copy)
        found = Check(f"{leg.name}: program", "ok", f"{finding.found}{instead}")
        programs = finding.programs or Programs(finding.found)
        doctor = ProgramDoctor(leg, programs, self.environment, self.tripod, repair)
        if finding.programs:
            return [found, *await doctor.checks()]
        # With no adapter yet, only the program can be tried, unless it needs the adapter's Node.
        can_be_tried = finding.need and not nodes.path_cannot_run(finding.found, leg.package)
        if can_be_tried and not await doctor.version():
            return [found, doctor.cannot_start(f"{finding.found} --version gives no version.")]
        return [found]
