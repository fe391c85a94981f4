"""The TCP ports that processes listen on, in whichever network namespace they are. These calls block."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

_LISTENING = "0A"


def listening_ports(process: psutil.Process) -> list[int]:
    if not psutil.LINUX:
        sockets = process.net_connections("tcp")
        return [one.laddr.port for one in sockets if one.status == psutil.CONN_LISTEN and one.laddr]
    # psutil reads the tables of the caller's own namespace.
    own = set()
    with suppress(OSError):
        for file in Path(f"/proc/{process.pid}/fd").iterdir():
            with suppress(OSError):
                own.add(os.fspath(file.readlink()))
    if not any(name.startswith("socket:") for name in own):
        return []
    return [port for inode, port in listeners_beside(process.pid).items() if f"socket:[{inode}]" in own]


def listeners_beside(pid: int) -> dict[str, int]:
    """Every port that is listened on in that process's namespace, by its socket's inode. Linux only."""
    found: dict[str, int] = {}
    for table in ("tcp", "tcp6"):
        with suppress(OSError):
            rows = map(str.split, Path(f"/proc/{pid}/net/{table}").read_text().splitlines())
            found |= {row[9]: int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == _LISTENING}
    return found
