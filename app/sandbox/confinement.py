"""Hands one launch its sandbox."""

import asyncio
from collections.abc import Awaitable, Callable

from tripod.app.agent.confinement import Inside
from tripod.app.agent.launch import LaunchError
from tripod.app.sandbox.diagnosis import diagnose
from tripod.app.sandbox.install import Runtime
from tripod.app.sandbox.sandbox import Sandbox
from tripod.app.sandbox.server import Control, SandboxServer


class SandboxConfinement:
    def __init__(
        self,
        server: SandboxServer,
        runtime: Runtime,
        sandbox: Sandbox,
        run: Callable[[Sandbox, Control], Awaitable[None]],
    ) -> None:
        self._server = server
        self.sandbox = sandbox
        self._key = server.register(lambda control: run(sandbox, control))
        self.prefix = server.prefix(runtime, self._key)

    async def entered(self) -> Inside:
        if isinstance(result := await asyncio.shield(self.sandbox.entered), LaunchError):
            raise result
        return result

    def failure(self, output: str) -> LaunchError:
        found = diagnose(output)
        return LaunchError(f"The sandbox cannot be enforced, so nothing was run. {found.cause}", found.fix)

    def release(self) -> None:
        self._server.unregister(self._key)
