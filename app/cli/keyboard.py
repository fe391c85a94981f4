"""The user's terminal, which is there to be asked even when the input is a pipe."""

import os
import select
import sys
import termios
from contextlib import suppress


class Keyboard:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    @staticmethod
    def find() -> "Keyboard | None":
        if not (sys.stderr and sys.stderr.isatty()):
            return None
        try:
            descriptor = os.open("/dev/tty", os.O_RDONLY)
        except OSError:
            return Keyboard(sys.stdin.fileno()) if sys.stdin and sys.stdin.isatty() else None
        return Keyboard(descriptor)

    @property
    def is_ours(self) -> bool:
        """A job in the background would be suspended for touching it."""
        try:
            return os.tcgetpgrp(self._descriptor) == os.getpgrp()
        except OSError:
            return True

    def forget_typed(self) -> None:
        with suppress(termios.error):
            termios.tcflush(self._descriptor, termios.TCIFLUSH)

    def line(self) -> str | None:
        """None until one has been typed. Raises EOFError when none will be."""
        if not (self.is_ours and select.select([self._descriptor], [], [], 0)[0]):
            return None
        with suppress(OSError):
            if typed := os.read(self._descriptor, 1024):
                return typed.decode(errors="replace").strip()
        raise EOFError
