"""Carries connections between the sandbox's loopback and this machine's. Only Linux separates the two."""

import asyncio
import hashlib
import socket
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path

from tripod.app.sandbox.channel import InnerChannel

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_LOOPBACK = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}
_MOST_PUBLISHED = 50


def address_for(project: Path) -> str:
    """A loopback address of the project's own.

    A browser sends Tripod's cookie to every port of 127.0.0.1 and localhost. A server that is published here
    gets none, and if it redirects there, it is not the one listening.
    """
    first, second, third = hashlib.sha256(bytes(project)).digest()[:3]
    return f"127.{1 + first % 254}.{second}.{1 + third % 254}"


class Relays:
    def __init__(self, channel: InnerChannel, address: str) -> None:
        self._channel = channel
        self._address = address
        self._outward: list[asyncio.Server] = []
        self._published: dict[int, asyncio.Server] = {}
        self._connections: set[asyncio.Task[object]] = set()

    async def open_outward(self, port: int, host: str) -> None:
        """That port inside leads to the same one on this machine."""
        for family, address in _LOOPBACK.items():
            # A machine may have no IPv6, and the runtime's proxy holds two ports.
            with suppress(OSError):
                listener = await asyncio.to_thread(self._channel.new_socket, family)
                try:
                    listener.bind((address, port))
                except OSError:
                    listener.close()
                    raise
                relay = partial(self._relay, partial(asyncio.open_connection, host, port))
                self._outward.append(await asyncio.start_server(relay, sock=listener))

    async def publish(self, ports: Collection[int]) -> dict[int, str]:
        """These ports inside, and no others, can be reached from this machine. Gives their addresses."""
        for port in set(self._published) - set(ports):
            self._published.pop(port).close()
        for port in sorted(set(ports) - set(self._published))[: _MOST_PUBLISHED - len(self._published)]:
            relay = partial(self._relay, partial(self._connect_inside, port))
            try:
                # A page that names its own port works only under the same number.
                self._published[port] = await asyncio.start_server(relay, self._address, port)
            except OSError:
                self._published[port] = await asyncio.start_server(relay, self._address, 0)
        return {
            port: f"http://{self._address}:{server.sockets[0].getsockname()[1]}/"
            for port, server in self._published.items()
        }

    def close(self) -> None:
        for server in (*self._outward, *self._published.values()):
            server.close()
        for connection in self._connections:
            connection.cancel()

    async def _connect_inside(self, port: int) -> Streams:
        for family, address in _LOOPBACK.items():
            inside = await asyncio.to_thread(self._channel.new_socket, family)
            inside.setblocking(False)
            try:
                await asyncio.get_running_loop().sock_connect(inside, (address, port))
            except OSError:
                inside.close()
            else:
                return await asyncio.open_connection(sock=inside)
        raise ConnectionRefusedError

    async def _relay(
        self,
        connect: Callable[[], Awaitable[Streams]],
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        task = asyncio.current_task()
        assert task
        self._connections.add(task)
        # Python 3.11 logs a handler that ends by being cancelled.
        with suppress(OSError, asyncio.CancelledError):
            other_reader, other_writer = await connect()
            try:
                await asyncio.gather(_copy(reader, other_writer), _copy(other_reader, writer))
            finally:
                other_writer.close()
        writer.close()
        self._connections.discard(task)


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
        writer.write_eof()
    except OSError:
        writer.close()
