"""Whether the sandbox can be enforced on this machine."""

import asyncio
from collections.abc import Mapping

from tripod.app.agent.launch import LaunchError
from tripod.app.doctor.check import Check, Status
from tripod.app.roster.pins import SANDBOX_VERSION
from tripod.app.sandbox.install import find_runtime
from tripod.app.sandbox.planning import Installation
from tripod.app.sandbox.trial import try_sandbox


async def sandbox_check(
    installation: Installation, environment: Mapping[str, str], command: str, *, is_default: bool
) -> Check:
    if not (runtime := await asyncio.to_thread(find_runtime, installation.installs, environment)):
        found = "Not installed. It is installed when a conversation first needs it."
        return Check(
            "Sandbox", "warning" if is_default else "ok", found, f"{command} install sandbox" * is_default
        )
    try:
        await try_sandbox(installation, runtime, environment)
    except LaunchError as problem:
        status: Status = "error" if is_default else "warning"
        return Check("Sandbox", status, str(problem), problem.fix)
    return Check("Sandbox", "ok", f"sandbox-runtime {SANDBOX_VERSION} passed its self-test")
