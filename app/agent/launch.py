"""Carries out a leg's launch plan."""

import asyncio
import secrets
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from tripod.app import agent_folders
from tripod.app.agent import process_tree
from tripod.app.agent.confinement import Confinement, Inside
from tripod.app.agent.environment import users_environment
from tripod.app.agent.log import AgentLog
from tripod.app.agent.process import AgentProcess
from tripod.app.agent.pty_process import PtyProcess
from tripod.legs.leg import File, Launch, LaunchPlan, Leg, Programs
from tripod.legs.mcp import secrets_of

_SANDBOX_SECONDS = 60
Process = TypeVar("Process", bound=AgentProcess)


class LaunchError(Exception):
    """The process could not be started; the message names the cause."""

    def __init__(self, cause: str, fix: str = "") -> None:
        """`fix` is a command."""
        super().__init__(cause)
        self.fix = fix


@dataclass(frozen=True)
class Launcher:
    # Holds one folder for each living process, named for its mark.
    running: Path
    environment: Mapping[str, str]
    # Tripod's own token, which an agent could read and print.
    token: str = ""
    # The environments that `tripod DIR` gave to projects, and `tripod ask` to conversations. Never stored.
    shells: dict[str, Mapping[str, str]] = field(default_factory=dict, repr=False)
    # By folder: what every process that starts there gets as well.
    variables: dict[str, Mapping[str, str]] = field(default_factory=dict)

    def environment_for(self, *owners: str) -> Mapping[str, str]:
        """That of the first project or conversation that has one, or else Tripod's."""
        return next((self.shells[one] for one in owners if one in self.shells), self.environment)

    def share_environment(self, owner: str, other: str) -> None:
        if owner in self.shells:
            self.shells[other] = self.shells[owner]

    def new_launch(self, programs: Programs) -> Launch:
        """Until it is told otherwise, a launch trusts nothing in its folder."""
        return Launch(programs, self._new_scratch(), secrets.token_urlsafe(24), self.environment)

    async def start(self, leg: Leg, programs: Programs, project: Path) -> AgentProcess:
        """Outside any sandbox, so it does not start in a folder that a sandboxed agent has written."""
        inherited = agent_folders.outside_environment(self.environment_for(str(project)))
        folder = Path("/") if agent_folders.contains(project) else project
        return await self.carry_out(leg, replace(self.new_launch(programs), inherited=inherited), folder)

    async def carry_out(
        self, leg: Leg, launch: Launch, project: Path, confinement: Confinement | None = None
    ) -> AgentProcess:
        log_file = self.running.with_name("logs") / f"{quote(leg.id, safe='')}.log"
        unlogged = {f"SECRET:{name}": value for name, value in secrets_of(launch.servers).items()}
        plan = leg.launch(launch)
        return await self._start(
            AgentProcess, plan, launch.scratch, project, launch.inherited, confinement, log_file, unlogged
        )

    async def start_shell(
        self,
        command: str,
        project: Path,
        shell: str = "",
        inherited: Mapping[str, str] | None = None,
        confinement: Confinement | None = None,
    ) -> AgentProcess:
        """Runs the user's command in their own shell unless one is named, with no input and one output."""
        inherited = inherited or self.environment_for(str(project))
        shell = shell or inherited.get("SHELL") or "/bin/sh"
        words = ("/bin/sh", "-c", 'exec "$0" -c "$1" 2>&1 </dev/null', shell, command)
        # Python holds its output back when that is not a terminal.
        plan = LaunchPlan(words, defaults={"PYTHONUNBUFFERED": "1"})
        return await self._start(AgentProcess, plan, self._new_scratch(), project, inherited, confinement)

    async def start_on_pty(
        self,
        command: tuple[str, ...],
        project: Path,
        inherited: Mapping[str, str],
        confinement: Confinement | None = None,
    ) -> PtyProcess:
        plan = LaunchPlan(command)
        return await self._start(PtyProcess, plan, self._new_scratch(), project, inherited, confinement)

    def _new_scratch(self) -> Path:
        return self.running / secrets.token_hex(8)

    async def _start(
        self,
        kind: type[Process],
        plan: LaunchPlan,
        scratch: Path,
        project: Path,
        inherited: Mapping[str, str],
        confinement: Confinement | None,
        log_file: Path | None = None,
        unlogged: Mapping[str, str] | None = None,
    ) -> Process:
        environment = {
            **plan.defaults,
            **users_environment(inherited, project),
            **self.variables.get(str(project), {}),
            # If an agent started this Tripod, its marks must find these processes too.
            **{name: "1" for name in self.environment if name.startswith(process_tree.mark_variable(""))},
            **plan.environment,
            process_tree.mark_variable(scratch.name): "1",
        }
        masked = {**environment, **(unlogged or {}), "TRIPOD_TOKEN": self.token}
        log = AgentLog(log_file, masked) if log_file else None
        if confinement:
            environment |= agent_folders.restorable(environment, agent_folders.for_entering(environment))
        process = kind(plan.command, scratch, log)

        async def spawn() -> None:
            await asyncio.to_thread(_prepare, project, scratch, plan)
            await process.start(project, environment, confinement.prefix if confinement else ())

        # asyncio hangs if it is cancelled mid-spawn and a grandchild already holds a pipe.
        spawning = asyncio.create_task(spawn())
        try:
            await asyncio.shield(spawning)
            if confinement:
                process.inside = await _entered(confinement, process)
        except (OSError, ValueError) as error:
            await process.close()
            raise LaunchError(f"Cannot run {plan.command[0]}: {error}") from error
        except (asyncio.CancelledError, LaunchError):
            await asyncio.gather(spawning, return_exceptions=True)
            await process.close()
            raise
        finally:
            if confinement:
                confinement.release()
        return process

    def sweep(self) -> None:
        """End what an earlier Tripod left behind when it was killed. Blocks."""
        for scratch in self.running.glob("*"):
            process_tree.end(scratch.name, leader=process_tree.Leader.recorded_in(scratch))
            shutil.rmtree(scratch, ignore_errors=True)


async def _entered(confinement: Confinement, process: AgentProcess) -> Inside:
    entering, exiting = (
        asyncio.create_task(confinement.entered()),
        asyncio.create_task(process.stderr_closed.wait()),
    )
    try:
        await asyncio.wait((entering, exiting), timeout=_SANDBOX_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        if not entering.done():
            raise confinement.failure(process.last_output())
        return entering.result()
    finally:
        entering.cancel()
        exiting.cancel()


def write_files(files: Iterable[File]) -> None:
    for file in files:
        file.path.parent.mkdir(parents=True, exist_ok=True)
        file.path.write_text(file.text, encoding="utf-8")
        file.path.chmod(0o700 if file.executable else 0o600)


def _prepare(project: Path, scratch: Path, plan: LaunchPlan) -> None:
    if not project.is_dir():
        raise LaunchError(f"The project folder {project} no longer exists.")
    make_scratch(scratch, plan)


def make_scratch(scratch: Path, plan: LaunchPlan) -> None:
    """Blocks."""
    scratch.mkdir(mode=0o700, parents=True)
    write_files(plan.files)
    for link, target in plan.links.items():
        # Where two have one place, or one would be made through another, the first stays.
        if not any(path.is_symlink() for path in link.parents if path.is_relative_to(scratch)):
            with suppress(FileExistsError, NotADirectoryError):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(target)
