"""What the Agents page shows and does. It installs only pins, and runs only what the roster has found."""

import asyncio
import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tripod.app import agent_folders
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.services import AgentServices
from tripod.app.doctor.check import Check, Obstacle
from tripod.app.doctor.program import ProgramDoctor
from tripod.app.doctor.sandbox import sandbox_check
from tripod.app.roster import pins
from tripod.app.roster.atomic import Progress
from tripod.app.roster.installs import install_agent
from tripod.app.roster.roster import Candidate
from tripod.app.sandbox.install import find_runtime, install_runtime
from tripod.app.sandbox.services import SandboxServices
from tripod.app.setup.checking import Checks, CheckState
from tripod.app.setup.installing import Installs, InstallState
from tripod.legs.leg import Leg, Programs

# No agent's id has a dot in front.
SANDBOX = ".sandbox"


@dataclass(frozen=True)
class AgentRow:
    candidate: Candidate
    install: InstallState
    checked: CheckState
    # The version that an install would put to use; empty if it would change nothing.
    installable: str

    def check_of(self, topic: str) -> Check | None:
        return next((check for check in self.checked.checks if check.topic == topic), None)

    @property
    def obstacle(self) -> str:
        """The topic of the check that keeps it from taking a turn."""
        return next((check.topic for check in self.checked.checks if isinstance(check, Obstacle)), "")


class Setup:
    def __init__(
        self,
        services: AgentServices,
        sandbox: SandboxServices,
        project: Path,
        tripod: str,
        changed: Callable[[], None],
    ) -> None:
        self._services = services
        self._roster = services.roster
        self._sandbox = sandbox
        self._project = project
        self._tripod = tripod
        self._cache = sandbox.installation.installs
        self.installs = Installs(services.home / "installing", changed)
        self.checks = Checks(changed)

    @property
    def environment(self) -> Mapping[str, str]:
        """For an agent's program that runs outside any conversation."""
        return agent_folders.outside_environment(self._services.launcher.environment_for(str(self._project)))

    def rows(self) -> list[AgentRow]:
        """Blocks."""
        return list(map(self._row, self._roster.candidates))

    def sandbox_row(self) -> tuple[InstallState, CheckState]:
        """Once checked, it has no checks if it is not installed."""
        return self.installs.state_of(SANDBOX), self.checks.state_of(SANDBOX, SANDBOX)

    def candidate(self, leg_id: str) -> Candidate:
        if found := next((one for one in self._roster.candidates if one.leg.id == leg_id), None):
            return found
        raise Refusal(f"There is no agent called {leg_id} now.")

    def doctor_of(self, leg: Leg, programs: Programs) -> ProgramDoctor:
        is_authenticated = leg.id in self._services.auth_methods
        return ProgramDoctor(
            leg, programs, self.environment, self._tripod, self._repair(leg), is_authenticated
        )

    async def check_all(self, *, again: bool) -> None:
        """An untested program may be another tool of that name, so it waits to be asked for."""
        await self._roster.refresh()
        for row in await asyncio.to_thread(self.rows):
            if not row.candidate.leg.untested and (again or row.checked.is_due):
                await self.check(row.candidate.leg.id)
        if again or self.checks.state_of(SANDBOX, SANDBOX).is_due:
            self.checks.start(SANDBOX, SANDBOX, self._examine_sandbox)

    async def check(self, leg_id: str) -> None:
        if programs := (candidate := self.candidate(leg_id)).programs:
            subject = await asyncio.to_thread(_subject, candidate)
            self.checks.start(leg_id, subject, self.doctor_of(candidate.leg, programs).checks)

    def install_agent(self, leg_id: str) -> None:
        leg = self.candidate(leg_id).leg
        if leg.package not in pins.TESTED_VERSIONS:
            raise Refusal(f"Tripod has no tested version of {leg.name} to install.")
        if not self._looks_in_cache(leg):
            raise Refusal(
                "TRIPOD_AGENT_PATH leaves out Tripod's own installs, so this one would not be found."
            )

        async def install(progress: Progress) -> None:
            await install_agent(leg, self._cache, self._sandbox.environment, progress)
            await self._roster.retry()
            await self.check(leg_id)

        self.installs.start(leg_id, install)

    def install_sandbox(self) -> None:
        async def install(progress: Progress) -> None:
            await install_runtime(self._cache, self._sandbox.environment, progress)
            self.checks.start(SANDBOX, SANDBOX, self._examine_sandbox)

        self.installs.start(SANDBOX, install)

    def running_installs(self) -> list[str]:
        names = {one.leg.id: one.leg.name for one in self._roster.candidates} | {SANDBOX: "the sandbox"}
        return [
            f"The install of {name}" for key, name in names.items() if self.installs.state_of(key).progress
        ]

    async def close(self) -> None:
        await self.installs.close()
        await self.checks.close()

    async def _examine_sandbox(self, progress: Progress) -> list[Check]:
        progress("Checking it…")
        environment = self._sandbox.environment
        if not await asyncio.to_thread(find_runtime, self._cache, environment):
            return []
        return [await sandbox_check(self._sandbox.installation, environment, self._tripod, is_default=False)]

    def _row(self, candidate: Candidate) -> AgentRow:
        leg = candidate.leg
        checked = self.checks.state_of(leg.id, _subject(candidate))
        is_older = any(one.topic == "version" and one.fix == self._repair(leg) for one in checked.checks)
        would_help = self._looks_in_cache(leg) and (is_older or not candidate.found)
        version = pins.TESTED_VERSIONS[leg.package] if would_help else ""
        return AgentRow(candidate, self.installs.state_of(leg.id), checked, version)

    def _repair(self, leg: Leg) -> str:
        return f"{self._tripod} install {shlex.quote(leg.id)}" if leg.package else ""

    def _looks_in_cache(self, leg: Leg) -> bool:
        is_pinned = leg.package in pins.TESTED_VERSIONS
        return is_pinned and pins.agent_folder(self._cache, leg) / "bin" in self._roster.searched


def _subject(candidate: Candidate) -> object:
    """It differs once the agent has been updated, moved or set up differently. Blocks."""
    with suppress(OSError):
        if candidate.programs:
            return candidate.leg, candidate.programs, candidate.programs.agent.stat().st_ctime_ns
    return candidate.leg
