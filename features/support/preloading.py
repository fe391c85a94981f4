"""Starts Tripod by forking a process that has imported it, which saves each test two seconds of CPU.

Run as a script, this is that process.
"""

import atexit
import gc
import json
import os
import select
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from importlib import import_module

_MODULES = (
    "tripod.app.cli.main",
    "tripod.app.cli.starting",
    "tripod.app.cli.serve",
    "tripod.app.team.mcp_server",
    "acp.connection",
)
_ASKING = threading.Lock()


@cache
def _parent():
    ours, theirs = socket.socketpair(type=socket.SOCK_DGRAM)
    with theirs:
        process = subprocess.Popen([sys.executable, "-P", __file__], stdin=theirs, env={})

    def close():
        with ours, process:
            ours.send(b"")

    atexit.register(close)
    return ours


class Forked:
    """As much of `Popen` as the tests use."""

    def __init__(self, command, environment, folder, errors):
        (output, their_output), (self._status, their_status) = os.pipe(), os.pipe()
        order = json.dumps([list(map(str, command)), environment, str(folder)])
        with _ASKING:
            socket.send_fds(_parent(), [order.encode()], [their_output, errors.fileno(), their_status])
        os.close(their_output)
        os.close(their_status)
        self.stdout, self.returncode = os.fdopen(output), None
        self.pid = int(os.read(self._status, 10))

    def poll(self, seconds=0):
        if self.returncode is None and select.select([self._status], [], [], seconds)[0]:
            self.returncode = int(os.read(self._status, 10))
            os.close(self._status)
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired("tripod", timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _fork_for_each_order():
    """Returns only in a process that is to become Tripod."""
    orders, tests = socket.socket(fileno=0), os.getppid()
    orders.settimeout(5)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while os.getppid() == tests:
        try:
            order, descriptors, *_ = socket.recv_fds(orders, 2**17, 3)
        except TimeoutError:
            continue
        if not order:
            break
        if not os.fork():
            orders.detach()
            _fork_and_report(*descriptors)
            return json.loads(order)
        for descriptor in descriptors:
            os.close(descriptor)
    sys.exit()


def _fork_and_report(output, errors, status):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if pid := os.fork():
        os.close(output)
        with suppress(BrokenPipeError):
            os.write(status, b"%10d" % pid)
            os.write(status, b"%10d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        os._exit(0)
    for number, descriptor in enumerate((os.open(os.devnull, os.O_RDONLY), output, errors)):
        os.dup2(descriptor, number)
        os.close(descriptor)
    os.close(status)


if __name__ == "__main__":
    gc.disable()
    program, *_ = map(import_module, _MODULES)
    gc.freeze()
    sys.argv, environment, folder = _fork_for_each_order()
    gc.enable()
    sys.orig_argv = [sys.executable, *sys.argv]
    sys.stdout = os.fdopen(1, "w", closefd=False)
    os.environ.update(environment)
    os.chdir(folder)
    sys.exit(program.main())
