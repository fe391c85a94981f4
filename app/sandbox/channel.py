"""Tripod's end of the socket to inner.py. These calls block."""

import json
import os
import socket
import struct
import threading

from tripod.app.sandbox.install import IS_LINUX
from tripod.legs.wire import Json

_ANSWER_SECONDS = 30
_CREDENTIALS = struct.Struct("iII")
_DESCRIPTOR = struct.Struct("i")
# With its padding: a Python that was built against an old glibc, as conda's is, drops a part that has none.
_EXTRAS_SIZE = socket.CMSG_SPACE(_CREDENTIALS.size) + socket.CMSG_SPACE(_DESCRIPTOR.size)


class InnerChannel:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._lock = threading.Lock()
        # The process that last wrote, as this machine numbers it. Only Linux tells.
        self.sender = 0
        connection.settimeout(_ANSWER_SECONDS)
        if IS_LINUX:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)

    def self_test(self, start: Json) -> list[str]:
        """Gives the faults."""
        self._connection.sendall(json.dumps(start).encode() + b"\n")
        answer = b""
        while not answer.endswith(b"\n"):
            answer += self._receive(2**16)[0]
        return list(json.loads(answer))

    def new_socket(self, family: socket.AddressFamily = socket.AF_INET) -> socket.socket:
        with self._lock:
            self._connection.sendall(b"4" if family is socket.AF_INET else b"6")
            _, descriptors = self._receive(1)
        if not descriptors:
            raise OSError("The sandbox has no such sockets.")
        # The padding has room for one more.
        for surplus in descriptors[1:]:
            os.close(surplus)
        made = socket.socket(fileno=descriptors[0])
        made.set_inheritable(False)
        return made

    def go(self) -> None:
        self._connection.sendall(b"g")

    def close(self) -> None:
        self._connection.close()

    def _receive(self, size: int) -> tuple[bytes, list[int]]:
        data, extras, _, _ = self._connection.recvmsg(size, _EXTRAS_SIZE)
        if not data:
            raise ConnectionResetError("The sandbox has ended.")
        descriptors: list[int] = []
        for _, kind, content in extras:
            if kind == socket.SCM_RIGHTS:
                descriptors += (number for (number,) in _DESCRIPTOR.iter_unpack(content))
            else:
                self.sender = _CREDENTIALS.unpack_from(content)[0]
        return data, descriptors
