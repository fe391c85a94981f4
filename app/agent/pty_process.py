"""A launched process whose input and output are a pseudo-terminal."""

import asyncio
import os
import signal
import sys
import termios
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from tripod.app.agent import process_tree
from tripod.app.agent.log import AgentLog
from tripod.app.agent.process import AgentProcess

FIRST_COLUMNS, FIRST_ROWS = 80, 24
_LOGIN = (sys.executable, "-I", "-S", str(Path(__file__).with_name("pty_login.py")))
# Backspace then erases a whole character. termios has a name for it only from Python 3.13.
_IUTF8 = 0x4000
_READ_BYTES = 2**14
_LOCAL_MODES = 3
CONTROL_C = b"\x03"


class PtyProcess(AgentProcess):
    def __init__(self, command: Sequence[str], scratch: Path, log: AgentLog | None = None) -> None:
        super().__init__(command, scratch, log)
        self._master = -1
        self._input: asyncio.WriteTransport | None = None

    async def start(self, folder: Path, environment: Mapping[str, str], prefix: Sequence[str] = ()) -> None:
        loop = asyncio.get_running_loop()
        self._master, slave = os.openpty()
        try:
            input_modes, *others = termios.tcgetattr(slave)
            termios.tcsetattr(slave, termios.TCSANOW, [input_modes | _IUTF8, *others])
            self.resize(FIRST_COLUMNS, FIRST_ROWS)
            # The transport owns the descriptor, and makes it non-blocking.
            self._input, _ = await loop.connect_write_pipe(asyncio.Protocol, os.fdopen(self._master, "wb", 0))
            await loop.subprocess_exec(
                lambda: self,
                *(*_LOGIN, *prefix, *self.command),
                stdin=slave,
                stdout=slave,
                stderr=slave,
                cwd=folder,
                env=environment,
                start_new_session=True,
            )
        finally:
            os.close(slave)
        self._leader = await asyncio.to_thread(process_tree.Leader.record, self.pid, self._scratch)

    @property
    def is_open(self) -> bool:
        return self._input is not None and not self._input.is_closing()

    @property
    def unwritten_bytes(self) -> int:
        return self._input.get_write_buffer_size() if self._input else 0

    @property
    def foreground_pid(self) -> int:
        """The leader of the process group that gets the keys, or 0."""
        with suppress(OSError):
            return os.tcgetpgrp(self._master) if self.is_open else 0
        return 0

    def write(self, data: bytes) -> None:
        if not (self._input and self.is_open) or self.exited.is_set():
            return
        if self.inside and data == CONTROL_C and termios.tcgetattr(self._master)[_LOCAL_MODES] & termios.ISIG:
            # The terminal would signal the sandbox itself, which kills all that is in it.
            with suppress(OSError):
                os.killpg(os.getpgid(self.inside.pid), signal.SIGINT)
        else:
            self._input.write(data)

    def resize(self, columns: int, rows: int) -> None:
        if self.is_open or not self._input:
            termios.tcsetwinsize(self._master, (rows, columns))

    async def read(self) -> bytes:
        """Empty once nothing has the terminal open. Cancel it before `close`."""
        loop, readable = asyncio.get_running_loop(), asyncio.Event()
        while (data := self.read_now()) is None:
            readable.clear()
            loop.add_reader(self._master, readable.set)
            try:
                await readable.wait()
            finally:
                loop.remove_reader(self._master)
        return data

    def read_now(self) -> bytes | None:
        """None if nothing is waiting."""
        try:
            return os.read(self._master, _READ_BYTES) if self.is_open else b""
        except BlockingIOError:
            return None
        except OSError:
            return b""

    def last_output(self) -> str:
        self.note(self.read_now() or b"")
        return super().last_output()

    def members(self) -> set[psutil.Process]:
        """Blocks."""
        return process_tree.members(self._scratch.name, self._leader)

    async def close(self, *, patient: bool = True) -> None:
        """Hangs up first, which lets a shell save its history and an editor its swap file."""
        if self._input and self.is_open:
            self._input.abort()
        await super().close(patient=patient)

    def process_exited(self) -> None:
        super().process_exited()
        self.stderr_closed.set()
