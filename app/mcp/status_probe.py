"""Fetches what an agent has to tell of its servers, from where its leg says. These calls block."""

from collections.abc import Callable
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from socket import socket

import psutil

from tripod.app.ports import listening_ports
from tripod.app.private_files import not_through_link
from tripod.legs.mcp import Journal, OwnPort

_MOST_BYTES = 4 * 2**20


class StatusProbe:
    def __init__(
        self, source: Journal | OwnPort, pid: int, new_socket: Callable[[], socket] = socket
    ) -> None:
        self._new_socket = new_socket
        self._source = source
        self._pid = pid
        self._read_up_to = 0

    def fetch(self) -> str:
        """Empty when there is nothing new, or no answer."""
        source = self._source
        with suppress(OSError, HTTPException, psutil.Error):
            found = self._new_lines(source) if isinstance(source, Journal) else self._page(source)
            return found.decode(errors="replace")
        return ""

    def _new_lines(self, journal: Journal) -> bytes:
        with open(journal.path, "rb", opener=not_through_link) as file:
            file.seek(self._read_up_to)
            added = file.read(_MOST_BYTES)
        whole = added if len(added) == _MOST_BYTES else added[: added.rfind(b"\n") + 1]
        self._read_up_to += len(whole)
        return whole

    def _page(self, page: OwnPort) -> bytes:
        if not (port := self._own_port()):
            return b""
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.sock = self._new_socket()
            connection.sock.settimeout(page.seconds)
            connection.sock.connect(("127.0.0.1", port))
            connection.request(
                "GET" if page.body is None else "POST", page.path, page.body, dict(page.headers)
            )
            response = connection.getresponse()
            return response.read(_MOST_BYTES) if response.status == 200 else b""

    def _own_port(self) -> int | None:
        """The agent may run under a starter script. Below that, a port would be a tool's or a server's."""
        process = psutil.Process(self._pid)
        while True:
            if listening := listening_ports(process):
                return listening[0]
            if len(children := process.children()) != 1 or not _is_starter(process):
                return None
            process = children[0]


def _is_starter(process: psutil.Process) -> bool:
    return process.name() in ("sh", "bash", "dash", "node", "MainThread")
