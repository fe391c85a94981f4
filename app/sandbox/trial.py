"""Runs the self-test by itself, in an empty project."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from tripod.app.agent.launch import Launcher, LaunchError
from tripod.app.sandbox.confinement import SandboxConfinement
from tripod.app.sandbox.install import Runtime
from tripod.app.sandbox.planning import Installation, Scope
from tripod.app.sandbox.policy import real
from tripod.app.sandbox.sandbox import Listener, Runner, Sandbox
from tripod.app.sandbox.server import SandboxServer


async def try_sandbox(installation: Installation, runtime: Runtime, environment: Mapping[str, str]) -> None:
    """Raises LaunchError. Nothing is written in Tripod's home."""
    with tempfile.TemporaryDirectory(prefix="tripod-doctor-", ignore_cleanup_errors=True) as name:
        folder = real(Path(name))
        (project := folder / "project").mkdir()
        server = SandboxServer(folder / "state")
        try:
            await server.open()
            scope = Scope(project, environment, folder / "tmp", folder / "caches")
            sandbox = Sandbox(Runner(installation, runtime, server, 0, Listener()), scope)
            confinement = SandboxConfinement(
                server, runtime, sandbox, lambda one, control: one.run(control, control.hello["environment"])
            )
            launcher = Launcher(folder / "running", environment)
            await (await launcher.start_shell("true", project, "/bin/sh", None, confinement)).close()
        except OSError as error:
            raise LaunchError(str(error)) from None
        finally:
            await server.close()
