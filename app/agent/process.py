"""One agent process: its pipes, its last words and its end."""

import asyncio
import re
import shutil
import signal
import socket
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import cast

import psutil

from tripod.app.agent import process_tree, tasks
from tripod.app.agent.confinement import Inside
from tripod.app.agent.log import AgentLog

_STDIN, _STDOUT, _STDERR = 0, 1, 2
_KEPT_BYTES = 8192
_KEPT_LINES = 12
_EOF_GRACE_SECONDS = 1.0
_DRAIN_SECONDS = 0.5
_TRICKLE_BYTES = 2**15
_TERMINAL_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class AgentProcess(asyncio.SubprocessProtocol):
    """A protocol rather than asyncio's Process, whose `wait` hangs while a grandchild holds a pipe."""

    def __init__(self, command: Sequence[str], scratch: Path, log: AgentLog | None = None) -> None:
        # Set when Tripod gives up on the process, and shown in place of its exit status.
        self.protocol_error = ""
        # How long a trickle of output may be left in the pipe. A batch is read for a fraction of the work.
        self.batch_seconds: Callable[[], float] = lambda: 0
        self._output: asyncio.ReadTransport | None = None
        self._log = log
        self.command = tuple(command)
        self.stdout = asyncio.StreamReader(limit=2**20)
        self.exited = asyncio.Event()
        self.stderr_closed = asyncio.Event()
        self.inside: Inside | None = None
        self._scratch = scratch
        self._transport: asyncio.SubprocessTransport | None = None
        self._leader: process_tree.Leader | None = None
        self._last_output = b""
        self._stdout_ended = False

    async def start(self, folder: Path, environment: Mapping[str, str], prefix: Sequence[str] = ()) -> None:
        # In a session of its own, so that Ctrl-C reaches Tripod alone, which then ends it in good order.
        await asyncio.get_running_loop().subprocess_exec(
            lambda: self, *prefix, *self.command, cwd=folder, env=environment, start_new_session=True
        )
        self._leader = await asyncio.to_thread(process_tree.Leader.record, self.pid, self._scratch)

    def write(self, data: bytes) -> None:
        if (stdin := self._stdin()) and not stdin.is_closing():
            stdin.write(data)

    def note(self, output: bytes) -> None:
        """Keep output that is not protocol, to show if the process fails."""
        self._last_output = (self._last_output + output[-_KEPT_BYTES:])[-_KEPT_BYTES:]
        if self._log:
            self._log.write(output)

    def last_output(self) -> str:
        text = _TERMINAL_ESCAPE.sub("", self._last_output.decode(errors="replace"))
        text = self._log.without_secrets(text) if self._log else text
        return "\n".join(text.strip().splitlines()[-_KEPT_LINES:])

    def ending(self) -> str:
        """How it ended, as the rest of a sentence."""
        if self.protocol_error or (status := self.exit_status) is None:
            return self.protocol_error or "closed its output"
        if status >= 0:
            return f"exited with status {status}"
        name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
        return f"was killed by {name}"

    @property
    def exit_status(self) -> int | None:
        return self._transport.get_returncode() if self._transport else None

    @property
    def pid(self) -> int:
        assert self._transport
        return self._transport.get_pid()

    @property
    def command_pid(self) -> int:
        """In a sandbox, the launched process only holds that."""
        return self.inside.pid if self.inside else self.pid

    def new_socket(self) -> socket.socket:
        """One that reaches the ports which the process listens on. Blocks."""
        return self.inside.new_socket() if self.inside else socket.socket()

    async def background_tasks(self) -> list[tasks.Task]:
        assert self._leader
        if self.inside and psutil.LINUX:
            return await asyncio.to_thread(tasks.left_running_inside, self.inside)
        return await asyncio.to_thread(tasks.left_running, self._scratch.name, self._leader)

    async def wait_for_exit(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.exited.wait(), _EOF_GRACE_SECONDS)

    async def close(self, *, patient: bool = True) -> None:
        """Close stdin, which lets an agent end its own tools, then signal whatever is left."""
        mark = self._scratch.name
        if self._transport:
            known = await asyncio.to_thread(process_tree.members, mark, self._leader)
            if stdin := self._stdin():
                stdin.close()
            if patient:
                await self.wait_for_exit()
            await asyncio.to_thread(process_tree.end, mark, known, self._leader)
            await self.wait_for_exit()
            self._transport.close()
        if self.inside:
            await self.inside.wait_closed()
        if self._log:
            await self._log.close()
        await asyncio.to_thread(shutil.rmtree, self._scratch, ignore_errors=True)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        if stdout := self._transport.get_pipe_transport(_STDOUT):
            self.stdout.set_transport(stdout)
            self._output = cast(asyncio.ReadTransport, stdout)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd != _STDOUT:
            self.note(data)
        elif not self._stdout_ended:
            self.stdout.feed_data(data)
            if self._output and len(data) < _TRICKLE_BYTES and (seconds := self.batch_seconds()):
                self._output.pause_reading()
                asyncio.get_running_loop().call_later(seconds, self._output.resume_reading)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == _STDOUT:
            self._end_stdout()
        elif fd == _STDERR:
            self.stderr_closed.set()

    def process_exited(self) -> None:
        self.exited.set()
        asyncio.get_running_loop().call_later(_DRAIN_SECONDS, self._end_stdout)

    def _end_stdout(self) -> None:
        self._stdout_ended = True
        self.stdout.feed_eof()

    def _stdin(self) -> asyncio.WriteTransport | None:
        pipe = self._transport.get_pipe_transport(_STDIN) if self._transport else None
        return cast(asyncio.WriteTransport | None, pipe)
