"""Carries out a leg's launch plan."""

import asyncio
import secrets
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from tripod.app.agent import family
from tripod.app.agent.environment import users_environment
from tripod.app.agent.log import AgentLog
from tripod.app.agent.process import AgentProcess
from tripod.legs.leg import File, Launch, LaunchPlan, Leg, Programs
from tripod.legs.mcp import secrets_of


class LaunchError(Exception):
    """The process could not be started; the message names the cause."""


@dataclass(frozen=True)
class Launcher:
    # Holds one folder for each living process, named for its mark.
    running: Path
    environment: Mapping[str, str]
    # Tripod's own token, which an agent could read and print.
    token: str = ""

    def new_launch(self, programs: Programs) -> Launch:
        return Launch(programs, self._new_scratch(), secrets.token_urlsafe(24), self.environment)

    async def start(self, leg: Leg, programs: Programs, project: Path) -> AgentProcess:
        return await self.carry_out(leg, self.new_launch(programs), project)

    async def carry_out(self, leg: Leg, launch: Launch, project: Path) -> AgentProcess:
        log_file = self.running.with_name("logs") / f"{quote(leg.id, safe='')}.log"
        unlogged = {f"SECRET:{name}": value for name, value in secrets_of(launch.servers).items()}
        return await self._start(leg.launch(launch), launch.scratch, project, log_file, unlogged)

    async def start_shell(self, command: str, project: Path, shell: str = "") -> AgentProcess:
        """Runs the user's command in their own shell unless one is named, with no input and one output."""
        shell = shell or self.environment.get("SHELL") or "/bin/sh"
        words = ("/bin/sh", "-c", 'exec "$0" -c "$1" 2>&1 </dev/null', shell, command)
        # Python holds its output back when that is not a terminal.
        return await self._start(
            LaunchPlan(words, defaults={"PYTHONUNBUFFERED": "1"}), self._new_scratch(), project
        )

    def _new_scratch(self) -> Path:
        return self.running / secrets.token_hex(8)

    async def _start(
        self,
        plan: LaunchPlan,
        scratch: Path,
        project: Path,
        log_file: Path | None = None,
        unlogged: Mapping[str, str] | None = None,
    ) -> AgentProcess:
        environment = {
            **plan.defaults,
            **users_environment(self.environment, project),
            **plan.environment,
            family.mark_variable(scratch.name): "1",
        }
        masked = {**environment, **(unlogged or {}), "TRIPOD_TOKEN": self.token}
        log = AgentLog(log_file, masked) if log_file else None
        process = AgentProcess(plan.command, scratch, log)

        async def spawn() -> None:
            await asyncio.to_thread(_prepare, project, scratch, plan.files)
            await process.start(project, environment)

        # asyncio hangs if it is cancelled mid-spawn and a grandchild already holds a pipe.
        spawning = asyncio.create_task(spawn())
        try:
            await asyncio.shield(spawning)
        except (OSError, ValueError) as error:
            await process.close()
            raise LaunchError(f"Cannot run {plan.command[0]}: {error}") from error
        except asyncio.CancelledError:
            await asyncio.gather(spawning, return_exceptions=True)
            await process.close()
            raise
        return process

    def sweep(self) -> None:
        """End what an earlier Tripod left behind when it was killed. Blocks."""
        for scratch in self.running.glob("*"):
            family.end(scratch.name, leader=family.Leader.recorded_in(scratch))
            shutil.rmtree(scratch, ignore_errors=True)


def write_files(files: Iterable[File]) -> None:
    for file in files:
        file.path.parent.mkdir(parents=True, exist_ok=True)
        file.path.write_text(file.text, encoding="utf-8")
        file.path.chmod(0o700 if file.executable else 0o600)


def _prepare(project: Path, scratch: Path, files: Iterable[File]) -> None:
    if not project.is_dir():
        raise LaunchError(f"The project folder {project} no longer exists.")
    scratch.mkdir(mode=0o700, parents=True)
    write_files(files)
