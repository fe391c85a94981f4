"""Running one program of an install, so that nothing of it outlives the install."""

import asyncio
import os
import re
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from tripod.app.roster.failures import StepError

_KEPT_BYTES = 64 * 1024
_KEPT_LINES = 6
_NOISE = re.compile(
    r"\s*$|npm (warn|notice|http (?!.* failed))|npm error(\s*$| +at | +<| .*(\blog\b|npm itself))",
    re.IGNORECASE,
)
# Standard input is a pipe that only Tripod holds open, so even a SIGKILL of Tripod ends the whole group.
_TETHER = """
exec 3<&0 </dev/null
(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 &
exec "$@" 3<&-
"""


async def run_step(
    name: str, command: Sequence[str | Path], folder: Path, environment: Mapping[str, str]
) -> str:
    """Return the last lines of output, or raise StepError with them."""
    their_end, our_end = os.pipe()
    try:
        process = await asyncio.create_subprocess_exec(
            *("/bin/sh", "-c", _TETHER, "sh", *command),
            cwd=folder,
            env=environment,
            stdin=their_end,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            output = await _last_lines(process)
            status = await process.wait()
        finally:
            # macOS answers EPERM for a group that holds only zombies.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.communicate()
    finally:
        os.close(their_end)
        os.close(our_end)
    if status:
        ending = f"exited with status {status}" if status > 0 else f"was ended by signal {-status}"
        raise StepError(f"{name} {ending}", output)
    return output


async def _last_lines(process: asyncio.subprocess.Process) -> str:
    assert process.stdout
    kept = b""
    while chunk := await process.stdout.read(_KEPT_BYTES):
        kept = (kept + chunk)[-_KEPT_BYTES:]
    lines = [line[:300] for line in kept.decode(errors="replace").splitlines() if not _NOISE.match(line)]
    # npm names the cause first, and may follow it with a page of advice.
    codes = [line for line in lines[:-_KEPT_LINES] if line.startswith("npm error code")]
    return "\n".join((*codes[:1], *lines[-_KEPT_LINES:]))
