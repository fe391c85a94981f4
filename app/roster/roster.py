"""The agents that can start now, kept up to date, and the installs that would let the others."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import partial
from pathlib import Path

from tripod.app.roster.failures import InstallError
from tripod.app.roster.installs import install_adapters, install_node
from tripod.app.roster.nodes import Node
from tripod.app.roster.survey import Discovery, Install, Surveyor, is_replaced
from tripod.legs.leg import Leg, Programs

WATCH_SECONDS = 2.0
# Once an agent can start, nobody is waiting on the next look, and each launch takes one of its own.
_SLOWER_WHEN_READY = 3


class Availability(Enum):
    READY = "ready"
    INSTALLING = "installing"
    NO_AGENT = "no-agent"
    NO_ADAPTER = "no-adapter"


@dataclass(frozen=True)
class Candidate:
    leg: Leg
    availability: Availability
    programs: Programs | None = None
    found: Path | None = None
    # True too for a leg that needs none.
    adapter_ready: bool = False
    # The latest progress line, or why something is unusable.
    detail: str = ""
    can_retry: bool = False
    older_copy: Path | None = None


class Roster:
    def __init__(
        self,
        legs: Sequence[Leg],
        cache: Path,
        environment: Mapping[str, str],
        on_change: Callable[[], None],
        known: Sequence[Leg] = (),
    ) -> None:
        """One of `known` is a candidate only while its program is there."""
        self._cache = cache
        self._environment = environment
        self._on_change = on_change
        self._surveyor = Surveyor(legs, self._cache, environment, known)
        self._surveying = asyncio.Lock()
        self._changed = asyncio.Event()
        self._look_due = asyncio.Event()
        self._findings: tuple[Discovery, ...] = ()
        self._keep_current_findings()
        self._installs: dict[Install, asyncio.Task[None]] = {}
        self._progress: dict[Install, str] = {}
        self._failures: dict[Install, str] = {}
        self._closed = False
        self.searched: tuple[Path, ...] = ()
        self.candidates = tuple(map(self._candidate, self._findings))

    async def refresh(self) -> None:
        """Look again, and start the installs that are needed without waiting for them."""
        await self._survey()
        self._advance()

    async def watch(self) -> None:
        while True:
            self._look_due.clear()
            await self.refresh()
            is_ready = any(one.programs for one in self.candidates)
            with suppress(TimeoutError):
                async with asyncio.timeout(WATCH_SECONDS * (_SLOWER_WHEN_READY if is_ready else 1)):
                    await self._look_due.wait()

    async def settled(self, leg_id: str) -> Candidate:
        """Look again, and wait for any install that this leg needs."""
        await self.refresh()
        while True:
            candidate = {one.leg.id: one for one in self.candidates}[leg_id]
            if candidate.availability is not Availability.INSTALLING:
                return candidate
            await self._changed.wait()

    def set_legs(self, legs: Sequence[Leg]) -> None:
        """One that is new or has changed has no programs until the next look."""
        self._surveyor.legs = tuple(legs)
        self._keep_current_findings()
        self._publish()
        self._look_due.set()

    def _keep_current_findings(self) -> None:
        known = {finding.leg.id: finding for finding in self._findings}
        legs = self._surveyor.legs
        others = [one for one in self._findings if one.leg.untested and not is_replaced(one.leg, legs)]
        own = [
            known[leg.id]
            if leg.id in known and known[leg.id].leg == leg
            else Discovery(leg, adapter_ready=leg.adapter is None)
            for leg in legs
        ]
        self._findings = (*own, *others)

    async def retry(self) -> None:
        self._surveyor.nodes.forget()
        await self._survey()
        self._failures.clear()
        self._advance()

    async def close(self) -> None:
        self._closed = True
        running = tuple(self._installs.values())
        for install in running:
            install.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        self._installs.clear()
        self._publish()

    async def _survey(self) -> None:
        # One at a time, so that an older look never replaces a newer one.
        async with self._surveying:
            self.searched, self._findings = await asyncio.to_thread(self._surveyor.survey)
            self._keep_current_findings()

    def _advance(self) -> None:
        for finding in self._findings:
            due = finding.install
            if due and not self._closed and due not in self._installs and due not in self._failures:
                self._progress[due] = f"Installing {due.need.value}…"
                self._installs[due] = asyncio.create_task(self._install(due, finding.installer))
        self._publish()

    async def _install(self, install: Install, installer: Node | None) -> None:
        progress, what = partial(self._report, install), install.need.value
        try:
            if installer:
                await install_adapters(installer, self._cache, self._environment, progress, install.lock)
            else:
                await install_node(self._cache, self._environment, progress)
            await self._survey()
            if any(finding.install == install for finding in self._findings):
                self._failures[install] = f"Installed {what} in {self._cache}, but cannot use the result."
        except InstallError as error:
            self._failures[install] = str(error)
        except Exception as error:
            # Anything that escaped would leave its agents installing for ever.
            self._failures[install] = f"Could not install {what}: {error!r}"
        del self._installs[install]
        self._advance()

    def _report(self, install: Install, line: str) -> None:
        self._progress[install] = line
        self._advance()

    def _publish(self) -> None:
        candidates = tuple(map(self._candidate, self._findings))
        if candidates != self.candidates:
            self.candidates = candidates
            self._changed.set()
            self._changed.clear()
            self._on_change()

    def _candidate(self, finding: Discovery) -> Candidate:
        candidate = partial(
            Candidate,
            finding.leg,
            found=finding.found,
            adapter_ready=finding.adapter_ready,
            older_copy=finding.older_copy,
        )
        if finding.programs:
            return candidate(Availability.READY, finding.programs)
        if finding.found is None:
            return candidate(Availability.NO_AGENT, detail=finding.problem)
        if (install := finding.install) is None:
            return candidate(Availability.NO_ADAPTER, detail=finding.problem)
        if install in self._installs:
            return candidate(Availability.INSTALLING, detail=self._progress[install])
        if failure := self._failures.get(install):
            return candidate(Availability.NO_ADAPTER, detail=failure, can_retry=True)
        return candidate(
            Availability.NO_ADAPTER, detail=f"Tripod stopped before installing {install.need.value}."
        )
