"""Runs the self-test by itself, in an empty project."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from tripod.app.agent.launch import Launcher, LaunchError
from tripod.app.sandbox.confinement import FIX_OPENING, SandboxConfinement
from tripod.app.sandbox.diagnosis import Diagnosis
from tripod.app.sandbox.install import Runtime
from tripod.app.sandbox.planning import Installation, Task
from tripod.app.sandbox.policy import real
from tripod.app.sandbox.sandbox import Context, Sandbox
from tripod.app.sandbox.server import SandboxServer


class _Unattended:
    async def decide_host(self, sandbox: Sandbox, name: str, port: int) -> str:
        return "This is only a test."

    def write_refused(self, sandbox: Sandbox, call: str, path: Path) -> None:
        pass

    def is_working(self) -> bool:
        return False

    def taken_back(self, path: Path, kept: Path | None) -> None:
        pass

    def exposed(self, sandbox: Sandbox, path: Path) -> None:
        pass

    def links_changed(self) -> None:
        pass


async def try_sandbox(
    installation: Installation, runtime: Runtime, environment: Mapping[str, str]
) -> Diagnosis | None:
    """None if it works. Nothing is written in Tripod's home."""
    with tempfile.TemporaryDirectory(prefix="tripod-doctor-", ignore_cleanup_errors=True) as name:
        folder = real(Path(name))
        (project := folder / "project").mkdir()
        server = SandboxServer(folder / "state")
        try:
            await server.open()
            task = Task(project, environment, folder / "tmp", folder / "caches")
            sandbox = Sandbox(Context(installation, runtime, server, 0, _Unattended()), task)
            confinement = SandboxConfinement(
                server, runtime, sandbox, lambda one, control: one.run(control, control.hello["environment"])
            )
            launcher = Launcher(folder / "running", environment)
            await (await launcher.start_shell("true", project, "/bin/sh", None, confinement)).close()
        except (LaunchError, OSError) as error:
            cause, _, fix = str(error).partition(FIX_OPENING)
            return Diagnosis(cause, fix)
        finally:
            await server.close()
    return None
