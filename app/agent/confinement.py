"""What a launch needs to know of the sandbox."""

import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Inside:
    """A confined process, whose self-test has passed."""

    # The command's own process, and the one that makes sockets.
    pid: int
    helper_pid: int
    # Makes a TCP socket on the sandbox's own loopback. Blocks.
    new_socket: Callable[[], socket.socket]
    # Waits until the sandbox has saved what it must.
    wait_closed: Callable[[], Awaitable[object]]


class Confinement(Protocol):
    """For one process."""

    @property
    def prefix(self) -> tuple[str, ...]:
        """The words to put before its command."""

    async def entered(self) -> Inside:
        """Raises LaunchError."""

    def failure(self, output: str) -> Exception:
        """With the cause and the fix, from what a sandbox printed as it failed to start."""

    def release(self) -> None:
        """The launch is over, whether it succeeded or not."""
