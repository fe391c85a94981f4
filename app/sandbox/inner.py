"""The first program inside the sandbox. It tests the confinement, and then becomes the command.

Descriptor 3 is a Unix socket to Tripod. A helper stays on it, and hands out TCP sockets. Those belong to the
sandbox's own loopback, so with them Tripod can listen and connect there.
"""

import json
import os
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from typing import Any

_CANNOT_RUN, _NOT_FOUND = 126, 127
_FAMILIES = {b"4": socket.AF_INET, b"6": socket.AF_INET6}
_NOT_THE_RUNTIMES = ("PATH", "PWD", "OLDPWD", "SHLVL", "_", "LC_CTYPE", "TMPDIR")


def _succeeds(attempt: Callable[[], object]) -> bool:
    try:
        return attempt() is not False
    except OSError:
        return False


def _shows_more(path: str, shown: list[str]) -> bool:
    if os.path.isdir(path):
        return bool(set(os.listdir(path)) - set(shown))
    with open(path, "rb") as file:
        return bool(file.read(1))


def _connect(family: socket.AddressFamily, address: str | tuple[str, int]) -> None:
    with socket.socket(family) as connection:
        connection.connect(address)


def _faults(test: dict[str, Any]) -> Iterator[str]:
    yield from (f"{path} cannot be written" for path in test["writable"] if not os.access(path, os.W_OK))
    if _succeeds(lambda: os.mkdir(os.path.join(test["read_only"], "tripod-self-test"))):
        yield "a folder outside the task can be written"
    yield from (f"{path} can be written" for path in test["protected"] if os.access(path, os.W_OK))
    for path, shown in test["hidden"].items():
        if _succeeds(lambda: _shows_more(path, shown)):  # noqa: B023 (it is called at once)
            yield f"{path} can be read"
    if test["closed_port"] and _succeeds(
        lambda: _connect(socket.AF_INET, ("127.0.0.1", test["closed_port"]))
    ):
        yield "Tripod's own port can be reached"
    if _succeeds(lambda: _connect(socket.AF_UNIX, os.path.join(test["read_only"], "inner"))):
        yield "Unix sockets can be reached"


def _serve_sockets(channel: socket.socket, go: int) -> None:
    # An agent may end every Python that it finds.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.closerange(0, 3)
    while request := channel.recv(1):
        if request not in _FAMILIES:
            os.write(go, b".")
            continue
        try:
            with socket.socket(_FAMILIES[request]) as made:
                socket.send_fds(channel, [b"."], [made.fileno()])
        except OSError:
            channel.send(b"!")


def _environment(given: dict[str, str], git_settings: str) -> dict[str, str]:
    runtimes = {name: value for name, value in os.environ.items() if name not in _NOT_THE_RUNTIMES}
    environment = given | {name: value for name, value in runtimes.items() if not name.startswith("SRT_")}
    # The runtime lists private networks too, which only its proxy can reach.
    environment |= dict.fromkeys(("no_proxy", "NO_PROXY"), "localhost,127.0.0.1,::1,0.0.0.0")
    settings = (given.get("GIT_CONFIG_PARAMETERS"), runtimes.get("GIT_CONFIG_PARAMETERS"), git_settings)
    return environment | {"GIT_CONFIG_PARAMETERS": " ".join(filter(None, settings))}


def main() -> int:
    channel = socket.socket(fileno=3)
    channel.setblocking(True)
    channel.set_inheritable(False)
    with channel.makefile("rb") as lines:
        start = json.loads(lines.readline())
    channel.sendall(json.dumps(list(_faults(start["test"]))).encode() + b"\n")
    wait, go = os.pipe()
    # Twice, so that the helper is not the command's child.
    if not os.fork():
        if not os.fork():
            _serve_sockets(channel, go)
        os._exit(0)
    os.wait()
    os.close(go)
    if not os.read(wait, 1):
        return _CANNOT_RUN
    # Python ignores these, and the command would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    try:
        os.chdir(start["folder"])
        os.execvpe(start["command"][0], start["command"], _environment(start["environment"], start["git"]))
    except OSError as error:
        print(f"Cannot run {start['command'][0]} in the sandbox: {error}", file=sys.stderr)
    return _NOT_FOUND


if __name__ == "__main__":
    sys.exit(main())
