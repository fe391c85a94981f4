"""Running one program of an install or a check, so that nothing of it outlives that."""

import asyncio
import os
import re
import signal
import subprocess
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from typing import IO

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
    async with _tethered(command, folder, environment, subprocess.STDOUT) as process:
        output = _last_lines(await _read_tail(process.stdout))
        status = await asyncio.to_thread(process.wait)
    if status:
        ending = f"exited with status {status}" if status > 0 else f"was ended by signal {-status}"
        raise StepError(f"{name} {ending}", output)
    return output


async def output_of(
    command: Sequence[str], folder: Path, environment: Mapping[str, str], seconds: float
) -> tuple[str, str]:
    """Its output and its errors, whatever its exit status. Both are empty if it takes longer."""
    with suppress(OSError):
        async with (
            asyncio.timeout(seconds),
            _tethered(command, folder, environment, subprocess.PIPE) as process,
        ):
            output, errors = await asyncio.gather(_read_tail(process.stdout), _read_tail(process.stderr))
            return output.decode(errors="replace"), errors.decode(errors="replace")
    return "", ""


@asynccontextmanager
async def _tethered(
    command: Sequence[str | Path], folder: Path, environment: Mapping[str, str], errors: int
) -> AsyncIterator[subprocess.Popen[bytes]]:
    # Cancelled while it starts, asyncio's own subprocess waits for ever on a pipe that a grandchild holds.
    with subprocess.Popen(  # noqa: ASYNC220
        ("/bin/sh", "-c", _TETHER, "sh", *command),
        cwd=folder,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=errors,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            # macOS answers EPERM for a group that holds only zombies.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            await asyncio.to_thread(process.wait)


async def _read_tail(pipe: IO[bytes] | None) -> bytes:
    reader = asyncio.StreamReader()
    protocol = asyncio.StreamReaderProtocol(reader)
    transport, _ = await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, pipe)
    kept = b""
    with closing(transport):
        while chunk := await reader.read(_KEPT_BYTES):
            kept = (kept + chunk)[-_KEPT_BYTES:]
    return kept


def _last_lines(output: bytes) -> str:
    lines = [line[:300] for line in output.decode(errors="replace").splitlines() if not _NOISE.match(line)]
    # npm names the cause first, and may follow it with a page of advice.
    codes = [line for line in lines[:-_KEPT_LINES] if line.startswith("npm error code")]
    return "\n".join((*codes[:1], *lines[-_KEPT_LINES:]))
