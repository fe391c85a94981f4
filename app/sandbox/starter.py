"""Starts agents, commands and git's hooks in one folder's sandbox."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from tripod.app import agent_folders
from tripod.app.agent.launch import LaunchError
from tripod.app.conversation.model.errors import Refusal
from tripod.app.mcp.project_files import NAME as PROJECT_SERVERS
from tripod.app.sandbox.confinement import SandboxConfinement
from tripod.app.sandbox.environment import without_secrets
from tripod.app.sandbox.install import Runtime
from tripod.app.sandbox.own_git import guarding_variables
from tripod.app.sandbox.planning import Installation, Scope, private_folder
from tripod.app.sandbox.sandbox import Listener, Runner, Sandbox
from tripod.app.sandbox.server import Control
from tripod.app.sandbox.services import SandboxServices
from tripod.app.trust.reading import FolderReader
from tripod.legs.leg import Launch, Leg
from tripod.legs.sandbox import Needs, hosts_in

_MISSING = ("/bin/sh", "-c", "echo 'The sandbox is missing. Run: tripod install sandbox' >&2; exit 126")


@dataclass(frozen=True)
class Owner:
    """A conversation, or a worktree that has none yet."""

    id: str
    folder: Path
    main_project: str
    environment: Callable[[], Mapping[str, str]]
    attachments: Path | None = None
    on_install: Callable[[], None] = lambda: None


class Starter:
    def __init__(self, services: SandboxServices, owner: Owner, listener: Listener) -> None:
        self.running: list[Sandbox] = []
        self._services = services
        self._owner = owner
        self._listener = listener
        self._key = ""

    async def prepare_agent(self, leg: Leg, launch: Launch) -> tuple[Launch, Needs]:
        """Takes the secrets that it does not need out of its environment."""
        await self.runtime()
        reader, temporary = (
            FolderReader(self._owner.folder, launch.inherited),
            (await self._scope()).temporary,
        )
        needs = await asyncio.to_thread(leg.sandbox_needs, reader, private_folder(launch.scratch), temporary)
        kept = without_secrets(launch.inherited, (*needs.variables, *self._installation.settings.env))
        withheld = {name: value for name, value in launch.inherited.items() if name not in kept}
        return replace(launch, sandboxed=True, inherited=kept, withheld=withheld), needs

    async def for_agent(self, leg: Leg, launch: Launch, needs: Needs) -> SandboxConfinement:
        servers = [one for one in launch.servers if one.origin != PROJECT_SERVERS]
        hosts = hosts_in([(one.url, one.command, one.environment) for one in servers])
        hosts += (f"127.0.0.1:{launch.door.port}",) if launch.door else ()
        runtime = await self.runtime()
        scope = replace(await self._scope(), leg=leg, scratch=launch.scratch, needs=needs)
        return SandboxConfinement(
            self._services.server, runtime, self._sandbox(runtime, scope, hosts), self._run
        )

    async def for_command(self) -> SandboxConfinement:
        try:
            runtime = await self.runtime()
        except LaunchError as error:
            raise Refusal(str(error)) from None
        return SandboxConfinement(
            self._services.server, runtime, self._sandbox(runtime, await self._scope()), self._run
        )

    async def prefix(self) -> tuple[str, ...]:
        """Puts any command inside, any number of times."""
        if not (runtime := await self._services.installed_runtime()):
            return _MISSING

        async def run(control: Control) -> None:
            await self._run(self._sandbox(runtime, await self._scope()), control)

        self._key = self._key or self._services.server.register(run)
        return self._services.server.prefix(runtime, self._key)

    async def variables(self, folder: Path, environment: Mapping[str, str]) -> dict[str, str]:
        """For Tripod's own git in that folder."""
        prefix, scripts = await self.prefix(), self._services.scripts
        return await asyncio.to_thread(guarding_variables, folder, environment, prefix, scripts)

    async def runtime(self) -> Runtime:
        runtime = await self._services.runtime(self._owner.on_install)
        await self._services.note_writable(self._owner.folder)
        return runtime

    def close(self) -> None:
        self._services.server.unregister(self._key)

    @property
    def _installation(self) -> Installation:
        return self._services.installation_for(self._owner.main_project)

    async def _scope(self) -> Scope:
        owner, services = self._owner, self._services
        return Scope(
            owner.folder,
            owner.environment(),
            services.server.folder / f"tmp-{owner.id}",
            services.caches_of(owner.main_project),
            await services.branch_in(owner.folder),
            owner.attachments,
        )

    def _sandbox(self, runtime: Runtime, scope: Scope, hosts: tuple[str, ...] = ()) -> Sandbox:
        services = self._services
        return Sandbox(
            Runner(self._installation, runtime, services.server, services.page_port, self._listener),
            scope,
            hosts,
        )

    async def _run(self, sandbox: Sandbox, control: Control) -> None:
        environment = agent_folders.restored(control.hello["environment"])
        # An agent's has been filtered already, and its leg has added secrets of its own.
        if not sandbox.scope.leg:
            environment = without_secrets(environment, self._installation.settings.env)
        self.running.append(sandbox)
        try:
            await sandbox.run(control, environment)
        finally:
            self.running.remove(sandbox)
