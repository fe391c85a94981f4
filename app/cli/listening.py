"""Where the server listens, and the names that it answers to."""

import errno
import ipaddress
import re
import socket
from argparse import ArgumentTypeError
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from tripod.app.cli.problem import Problem
from tripod.app.hosts import is_loopback

USUAL_PORT = 7433
_LOOPBACK = "127.0.0.1"
_NAME = re.compile(r"(?:(https?)://)?([a-z0-9_][a-z0-9_.-]*|\[[0-9a-f:.]+\])(?::(\d{1,5}))?/?")
_SCHEME_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class HostName:
    """What a browser has in its address bar."""

    scheme: str
    host: str
    # None for Tripod's own.
    port: int | None

    @staticmethod
    def parse(text: str) -> "HostName":
        if not (match := _NAME.fullmatch(text.lower())):
            raise ArgumentTypeError(
                f"{text} is not a name like desk.local, 192.168.1.5:8000 or https://tripod.example.com"
            )
        scheme, host, port = match.groups()
        return HostName(scheme or "http", host, int(port) if port else _SCHEME_PORTS.get(scheme))

    def origin(self, own_port: int) -> str:
        port = self.port or own_port
        return f"{self.scheme}://{self.host}" + ("" if port == _SCHEME_PORTS[self.scheme] else f":{port}")


@dataclass(frozen=True)
class ListenOptions:
    port: int | None = None
    host: str = ""
    names: tuple[HostName, ...] = ()

    def __post_init__(self) -> None:
        if self.is_open and not self.names:
            raise Problem(
                f"--host {self.host} serves other devices, so name what they will type, "
                "as in --allow-host desk.local. An SSH tunnel needs neither flag, and is safer."
            )

    @property
    def is_open(self) -> bool:
        return self.host not in ("", "localhost", _LOOPBACK)

    def origins_for_devices(self, own_port: int) -> tuple[str, ...]:
        """Those that another device can open, encrypted ones first. One with a port may be a proxy's."""
        names = [
            name
            for name in self.names
            if not is_loopback(name.host.strip("[]")) and (self.is_open or name.port is not None)
        ]
        return tuple(name.origin(own_port) for name in sorted(names, key=lambda name: name.scheme != "https"))

    @contextmanager
    def listening(self) -> Iterator[list[socket.socket]]:
        """Always on loopback too, where a second `tripod` looks for the first."""
        with ExitStack() as sockets:
            first = sockets.enter_context(_listen(self.host if self.is_open else _LOOPBACK, self.port))
            address, port = first.getsockname()[:2]
            if address == _LOOPBACK or ipaddress.ip_address(address).is_unspecified:
                yield [first]
            else:
                yield [first, sockets.enter_context(_listen(_LOOPBACK, port))]


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server(
            (host, USUAL_PORT if port is None else port),
            family=family,
            dualstack_ipv6=host == "::",
        )
    except (OSError, ValueError, TypeError) as error:
        if getattr(error, "errno", 0) not in (errno.EADDRINUSE, errno.EACCES):
            raise Problem(f"Cannot listen on {host}: it is not an address of this machine.") from None
        if port is None:
            return _listen(host, 0)
        taken = getattr(error, "errno", 0) == errno.EADDRINUSE
        cause = "another program is using it" if taken else "only root may"
        raise Problem(f"Cannot listen on port {port}: {cause}. Choose another, or use --port 0.") from None
    # asyncio leaves it off on a socket made this way, and a small answer then waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
