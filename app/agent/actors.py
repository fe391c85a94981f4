"""Who gave an answer or changed a setting, as far as Tripod can tell. The functions block.

An agent runs as the user, so it can read the token. Its processes are known only by their launch.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from tripod.app.agent import process_tree

Decider = Literal["user", "program", "unknown", "rule", "guard", "sandbox", "agent", "tripod"]


@dataclass(frozen=True)
class Actor:
    # "program" is a process that an agent or a `!command` started.
    by: Decider = "user"
    via: Literal["", "page", "token", "terminal"] = ""

    @property
    def description(self) -> str:
        """The subject of a sentence."""
        return {
            "user": "You",
            "program": "A program that an agent or a !command started",
            "unknown": "Someone with Tripod's token",
        }.get(self.by, "Tripod")


USER, TRIPOD = Actor(), Actor("tripod")


def launched_process_connects(running: Path, client_port: int, server_port: int) -> bool:
    """Whether a process of any launch in `running` holds that TCP connection."""
    for process in process_tree.of_all_launches(running):
        with suppress(psutil.Error, OSError):
            for socket in process.net_connections("tcp"):
                ends = (socket.laddr and socket.laddr.port, socket.raddr and socket.raddr.port)
                if ends == (client_port, server_port):
                    return True
    return False


def actor_of_this_command(running: Path) -> Actor:
    launched = any(process.pid == os.getpid() for process in process_tree.of_all_launches(running))
    return Actor("program" if launched else "user", "terminal")
