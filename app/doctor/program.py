"""The checks that run one agent's program: its version, its login, and whether it starts."""

import asyncio
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tripod.app.agent.login import how_to_log_in
from tripod.app.doctor.check import Check, Obstacle
from tripod.app.doctor.starting import try_starting
from tripod.app.roster import pins
from tripod.app.roster.atomic import Progress
from tripod.app.roster.nodes import parse_version
from tripod.app.roster.steps import output_of
from tripod.app.trust.reading import FolderReader
from tripod.legs.leg import Leg, Programs
from tripod.legs.wire import Json, text_at

_ANSWER_SECONDS = 30


@dataclass(frozen=True)
class ProgramDoctor:
    leg: Leg
    programs: Programs
    environment: Mapping[str, str]
    # What the user types to run Tripod, and to mend a program that does not start.
    tripod: str
    repair: str
    # True when each process will be sent `authenticate`, which these checks do not send.
    is_authenticated: bool = False

    async def checks(self, progress: Progress = lambda line: None) -> list[Check]:
        try:
            return await self._checks(progress)
        # A leg can come from any package.
        except Exception as error:
            found = f"Its leg failed: {error!r}. This shows what else of it works:"
            return [Check(f"{self.leg.name}: leg", "warning", found, self._probe)]

    async def version(self) -> str:
        return ".".join(map(str, parse_version((await self._ask("--version"))[0])))

    async def is_logged_in(self) -> bool | None:
        """None if only a prompt can tell."""
        if not self.leg.login_check:
            return None
        output, errors = await self._ask(*self.leg.login_check)
        if (found := self.leg.is_logged_in(output or errors)) is False:
            folder = await asyncio.to_thread(FolderReader, Path("/"), self.environment)
            return None if await asyncio.to_thread(self.leg.can_skip_login, folder) else False
        return found

    def cannot_start(self, reason: str) -> Check:
        return Obstacle(f"{self.leg.name}: start", "warning", reason, self.repair)

    async def _checks(self, progress: Progress) -> list[Check]:
        name, checks = self.leg.name, []
        if tested := pins.TESTED_VERSIONS.get(self.leg.package):
            progress("Asking for its version…")
            checks.append(self._against(tested, await self.version()))
        progress("Checking its login…")
        if (is_logged_in := await self.is_logged_in()) is False and not self.is_authenticated:
            return [*checks, await self._logged_out({})]
        progress("Starting it…")
        trial = await try_starting(self.leg, self.programs, self.environment)
        if not tested and (version := text_at(trial.handshake, "agentInfo", "version")):
            checks.append(Check(f"{name}: version", "ok", version))
        if trial.needs_login and self.is_authenticated:
            return [*checks, Check(f"{name}: login", "ok", "Logs in each time that it starts")]
        if trial.needs_login:
            return [*checks, await self._logged_out(trial.handshake)]
        starts = "It starts. Its model was not tried, since that would spend a prompt."
        return [
            *checks,
            Check(f"{name}: login", "ok", "Logged in" if is_logged_in else "Not known until it is prompted"),
            self.cannot_start(trial.problem) if trial.problem else Check(f"{name}: start", "ok", starts),
        ]

    @property
    def _probe(self) -> str:
        return f"{self.tripod} probe {shlex.quote(self.leg.id)}"

    async def _logged_out(self, handshake: Json) -> Check:
        login = await asyncio.to_thread(how_to_log_in, self.leg, self.programs, handshake)
        way = "Run the command below." if login.command else "Log in from Tripod's Agents page."
        found = f"It is not logged in. {way} {login.hint}".strip()
        return Obstacle(f"{self.leg.name}: login", "warning", found, login.command or self.tripod)

    def _against(self, tested: str, version: str) -> Check:
        subject = f"{self.leg.name}: version"
        if version == tested:
            return Check(subject, "ok", f"{tested}, as tested")
        if version and parse_version(version) < parse_version(tested):
            found = f"It is {version}, which is older than the tested {tested}. Update it, or install that."
            return Check(subject, "warning", found, self.repair)
        found = f"It is {version}" if version else "It did not give its version"
        found += f"; {tested} was tested. This shows whether that matters:"
        return Check(subject, "warning", found, self._probe)

    async def _ask(self, *arguments: str) -> tuple[str, str]:
        command = (*self.programs.agent_command, *arguments)
        return await output_of(command, Path("/"), self.environment, _ANSWER_SECONDS)
