"""What all of one Tripod's sandboxes share."""

import asyncio
import hashlib
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tripod.app import agent_folders
from tripod.app.agent.launch import LaunchError
from tripod.app.conversation.registry import Conversations
from tripod.app.roster.failures import InstallError
from tripod.app.safety.safety import Safety
from tripod.app.sandbox.install import Runtime, find_runtime, install_runtime
from tripod.app.sandbox.planning import Installation
from tripod.app.sandbox.sandbox import Sandbox
from tripod.app.sandbox.server import SandboxServer
from tripod.app.store.store import Store
from tripod.app.store.worktrees import branch_of_worktree


@dataclass
class SandboxServices:
    installation: Installation
    environment: Mapping[str, str]
    safety: Safety
    conversations: Conversations
    store: Store
    page_port: int
    # The other names under which the page is served, as HOST:PORT.
    page_names: tuple[str, ...] = ()
    has_tools: bool = True
    # Those with a server that a browser can reach.
    serving: list[Sandbox] = field(default_factory=list)
    server: SandboxServer = field(init=False)
    _runtime: Runtime | None = None

    def __post_init__(self) -> None:
        self.server = SandboxServer(self.installation.home / "sandbox")

    def installation_for(self, project: str) -> Installation:
        revoked = self.safety.rules.of(project).revoked
        return replace(self.installation, settings=self.installation.settings.without(revoked))

    @property
    def page_hosts(self) -> tuple[str, ...]:
        """Any name could lead to this machine, so the port alone counts."""
        return (f":{self.page_port}", *self.page_names)

    @property
    def scripts(self) -> Path:
        return self.server.state / "git"

    def caches_of(self, project: str) -> Path:
        """One project's packages are never another's."""
        return self.installation.home / "caches" / hashlib.sha256(bytes(Path(project))).hexdigest()[:16]

    async def branch_in(self, folder: Path) -> str:
        """That of a worktree which Tripod made, whatever the agent has checked out."""
        return await self.store.read(lambda db: branch_of_worktree(db, str(folder)))

    async def note_writable(self, project: Path) -> None:
        worktrees = self.installation.home / "worktrees"
        folder = worktrees if project.is_relative_to(worktrees) else project
        # No sandbox starts there.
        if not Path(self.environment.get("HOME") or Path.home()).is_relative_to(folder):
            await asyncio.to_thread(agent_folders.add, folder, self._folders_record)

    @property
    def _folders_record(self) -> Path:
        return self.server.state / "folders.json"

    async def installed_runtime(self) -> Runtime | None:
        self._runtime = self._runtime or await asyncio.to_thread(
            find_runtime, self.installation.installs, self.environment
        )
        await self.server.open()
        return self._runtime

    async def runtime(self, on_install: Callable[[], None]) -> Runtime:
        try:
            if runtime := await self.installed_runtime():
                return runtime
            on_install()
            self._runtime = await install_runtime(
                self.installation.installs, self.environment, lambda line: None
            )
        except (InstallError, OSError) as error:
            raise LaunchError(f"{error}\nNothing was run.", "tripod install sandbox") from None
        return self._runtime

    def recover(self) -> None:
        """Removes what an earlier run left. Blocks."""
        agent_folders.load(self._folders_record)
        self.server.sweep()
        shutil.rmtree(self.scripts, ignore_errors=True)
