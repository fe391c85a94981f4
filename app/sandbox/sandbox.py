"""One process in the sandbox, from its start to its end.

Tripod starts outer.mjs, which starts the runtime's proxy and then inner.py inside bubblewrap or Seatbelt.
inner.py tests the confinement, and becomes the command only when it is told to here.
"""

import asyncio
import logging
import re
import shlex
import shutil
import socket
import sys
import tempfile
from collections.abc import Coroutine, Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tripod.app.agent.confinement import Inside
from tripod.app.agent.launch import LaunchError
from tripod.app.agent.process_tree import mark_variable
from tripod.app.hosts import is_loopback, split_port
from tripod.app.ports import listeners_beside
from tripod.app.sandbox.channel import InnerChannel
from tripod.app.sandbox.environment import inside_environment, npm_settings, npmrc_of, registries
from tripod.app.sandbox.install import IS_LINUX, Runtime
from tripod.app.sandbox.logins import LoginSync
from tripod.app.sandbox.monitor import Findings, Monitor
from tripod.app.sandbox.mounts import Mounts
from tripod.app.sandbox.planning import (
    Installation,
    Scope,
    add_expected_files,
    fill_private_folder,
    plan_policy,
    private_folder,
)
from tripod.app.sandbox.policy import Policy, is_under, real
from tripod.app.sandbox.relays import Relays, address_for
from tripod.app.sandbox.server import Control, SandboxServer
from tripod.app.sandbox.watchdog import Watchdog
from tripod.app.trust.reading import FolderReader
from tripod.legs.wire import Json, integer_at, text_at

_INNER = Path(__file__).resolve().with_name("inner.py")
_WATCH_SECONDS = 0.5
_WATCHES_FOR_PORTS = 3
_FLUSH_SECONDS = 2
# The keys for signing are hidden, and packing would rewrite what other worktrees share.
_GIT_SETTINGS = "'commit.gpgSign=false' 'tag.gpgSign=false' 'gc.auto=0' 'maintenance.auto=false'"
# As the runtime reports a write, on Linux and on macOS.
_VIOLATION = re.compile(r"(?:deny (?!network)|.*deny\(\d+\) (?=file-write))(\S+) (/.*)")


_log = logging.getLogger(__name__)


class Listener:
    """Is told what one sandbox does. This one allows no host, and tells nobody."""

    async def decide_host(self, sandbox: "Sandbox", name: str, port: int) -> str:
        """Gives the reason for a refusal, or nothing."""
        return "Nobody can be asked about this host."

    def write_refused(self, sandbox: "Sandbox", call: str, path: Path) -> None:
        pass

    def is_working(self, sandbox: "Sandbox") -> bool:
        """Whether a change since it was last asked is to be taken for the sandbox's."""
        return True

    def found(self, sandbox: "Sandbox", findings: Findings) -> None:
        pass

    def links_changed(self, sandbox: "Sandbox") -> None:
        pass

    def ended(self, sandbox: "Sandbox") -> None:
        pass


@dataclass(frozen=True)
class Runner:
    """What a sandbox is run with."""

    installation: Installation
    runtime: Runtime
    server: SandboxServer
    page_port: int
    listener: Listener


class Sandbox:
    policy: Policy

    def __init__(self, runner: Runner, scope: Scope, hosts: tuple[str, ...] = ()) -> None:
        self.scope = scope
        self.hosts = (*hosts, *scope.needs.hosts, *runner.installation.settings.hosts)
        self.links: dict[int, str] = {}
        # It has a LaunchError for a result if the command is not to run.
        self.entered: asyncio.Future[Inside | LaunchError] = asyncio.Future()
        self.closed = asyncio.Event()
        self._runner = runner
        self._listener = runner.listener
        self._cleanup = AsyncExitStack()
        self._tasks: set[asyncio.Task[None]] = set()
        self._flushed = asyncio.Event()
        self._looking = asyncio.Lock()
        self._monitor: Monitor | None = None
        self._own_ports: set[int] | None = None
        self._pid = 0

    @property
    def is_inside(self) -> bool:
        return self.entered.done() and isinstance(self.entered.result(), Inside)

    async def run(self, control: Control, environment: Mapping[str, str]) -> None:
        """Lasts as long as the process. `environment` has no secrets."""
        self._control = control
        try:
            async with self._cleanup:
                starting = self._spawn(self._enter_and_watch(environment))
                try:
                    while message := await control.receive():
                        self._handle(message)
                finally:
                    for task in self._tasks:
                        task.cancel()
                    await asyncio.gather(starting, *self._tasks, return_exceptions=True)
                    await self._look()
        finally:
            self.links = {}
            self._listener.ended(self)
            self.closed.set()

    async def settle(self) -> None:
        """Waits until all that has been refused so far has been reported."""
        self._flushed.clear()
        self._control.send(flush=True)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._flushed.wait(), _FLUSH_SECONDS)
        await self._look()

    async def is_outdated(self) -> bool:
        watchdog = self._monitor and self._monitor.watchdog
        return bool(watchdog and await asyncio.to_thread(watchdog.is_outdated))

    async def publish_later_servers(self) -> None:
        """Those that are listening now are the runtime's, Tripod's or the agent's own."""
        if IS_LINUX:
            self._own_ports = set((await asyncio.to_thread(listeners_beside, self._pid)).values())

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    def _handle(self, message: Json) -> None:
        if "id" in message:
            self._spawn(self._answer(message))
        elif message.get("flushed"):
            self._flushed.set()
        elif found := _VIOLATION.fullmatch(text_at(message, "violation")):
            path = Path(found[2])
            if not (self._monitor and self._monitor.note_write(path)):
                self._listener.write_refused(self, found[1], path)

    async def _answer(self, question: Json) -> None:
        refusal = "Tripod could not decide."
        try:
            if question.get("ended"):
                await self._look()
            else:
                name, port = text_at(question, "host"), integer_at(question, "port") or 0
                refusal = await self._listener.decide_host(self, name.lower().strip("[]."), port)
        finally:
            self._control.send(id=question["id"], refusal=refusal)

    async def _enter_and_watch(self, environment: Mapping[str, str]) -> None:
        try:
            await self._watch(await self._enter(environment))
        except (BrokenPipeError, ConnectionResetError):
            # outer.mjs has the cause, and prints it.
            return
        # Whatever the cause, nothing may run unwatched.
        except Exception as error:
            if not isinstance(error, LaunchError | OSError):
                _log.exception("Lost track of a sandbox")
            failure = error if isinstance(error, LaunchError) else LaunchError(f"The sandbox failed: {error}")
            if not self.entered.done():
                self.entered.set_result(failure)
            self._control.send(fail=str(failure))

    async def _watch(self, relays: Relays) -> None:
        for count in range(sys.maxsize):
            await asyncio.sleep(_WATCH_SECONDS)
            await self._look()
            if self._own_ports is not None and count % _WATCHES_FOR_PORTS == 0:
                ports = set((await asyncio.to_thread(listeners_beside, self._pid)).values())
                with suppress(OSError):
                    if (links := await relays.publish(ports - self._own_ports)) != self.links:
                        self.links = links
                        self._listener.links_changed(self)

    async def _enter(self, environment: Mapping[str, str]) -> Relays:
        runner, control = self._runner, self._control
        preparing = asyncio.create_task(asyncio.to_thread(self._prepare, environment))
        try:
            listener, outer, inner = await asyncio.shield(preparing)
        finally:
            # What it makes must be known before that is removed.
            await asyncio.wait([preparing])
        control.send(start=outer)
        channel = InnerChannel((await asyncio.get_running_loop().sock_accept(listener))[0])
        self._cleanup.callback(channel.close)
        if faults := await asyncio.to_thread(channel.self_test, inner):
            raise LaunchError(f"The sandbox failed its self-test: {'; '.join(faults)}.")
        self._pid = pid = channel.sender
        (await asyncio.to_thread(channel.new_socket)).close()
        relays = Relays(channel, address_for(self.scope.project))
        self._cleanup.callback(relays.close)
        if self._monitor and self._monitor.watchdog:
            await asyncio.to_thread(self._monitor.watchdog.follow, pid)
            local = {port: name for name, port in map(split_port, self.hosts) if port and is_loopback(name)}
            for port in local.keys() - {runner.page_port}:
                await relays.open_outward(
                    port, "localhost" if local[port].endswith("localhost") else local[port]
                )
            if not self.scope.leg:
                await self.publish_later_servers()
        inside = Inside(pid, channel.sender, channel.new_socket, self.closed.wait)
        channel.go()
        self.entered.set_result(inside)
        return relays

    def _prepare(self, environment: Mapping[str, str]) -> tuple[socket.socket, Json, Json]:
        """Gives the socket for inner.py, and what each of the two programs is told."""
        runner, scope, server = self._runner, self.scope, self._runner.server
        run = Path(tempfile.mkdtemp(dir=server.folder, prefix=""))
        self._cleanup.push_async_callback(asyncio.to_thread, shutil.rmtree, run, ignore_errors=True)
        if scope.scratch:
            fill_private_folder(scope.needs, private_folder(scope.scratch))
        self.policy, held = plan_policy(runner.installation, scope, run)
        if IS_LINUX:
            held = server.placeholders.hold(held)
            self._cleanup.push_async_callback(asyncio.to_thread, server.placeholders.release, held)
        add_expected_files(scope.needs)
        mounts, set_aside = Mounts(self.policy, run), server.state / "set-aside"
        reader = FolderReader(scope.project, scope.environment)
        self._monitor = Monitor(
            Watchdog(self.policy, mounts, set_aside) if IS_LINUX else None,
            [LoginSync(login, set_aside) for login in scope.needs.logins],
            reader.lineage[-1],
            reader.main_checkout,
            mounts.shared_git,
        )
        programs = (runner.runtime.node, *runner.runtime.programs.values())
        if inside := next((one for one in programs if not self.policy.why_read_only(real(one))), None):
            raise LaunchError(f"The sandbox needs {inside}, which the agent could change. Take it off PATH.")
        self.hosts += registries(reader)
        if self.policy.why_hidden(real(npmrc_of(reader))) and (text := npm_settings(reader)):
            (run / "npmrc").write_text(text, encoding="utf-8")
        listener = self._cleanup.enter_context(
            socket.create_server(str(run / "inner"), family=socket.AF_UNIX)
        )
        listener.setblocking(False)
        path = (one for one in environment.get("PATH", "").split(":") if one.startswith("/"))
        trusted = [one for one in path if not is_under(real(Path(one)), self.policy.writable)]
        outer = {
            "config": mounts.runtime_config(runner.runtime),
            "unmounted": mounts.unmounted(self._monitor.open_logins if IS_LINUX else ()),
            "first": mounts.first_arguments(),
            "last": mounts.last_arguments(),
            "command": shlex.join(("exec", sys.executable, "-IS", str(_INNER))),
            "folder": str(run),
            "marks": {name: "1" for name in environment if name.startswith(mark_variable(""))},
            "environment": {
                **{name: value for name, value in environment.items() if name.lower().endswith("_proxy")},
                **{"HOME": str(self.policy.home), "TMPDIR": str(run)},
                "PATH": ":".join((*trusted, "/usr/bin", "/bin")),
            },
        }
        inner = {
            "command": self._control.hello["command"],
            "folder": self._control.hello["folder"],
            "environment": inside_environment(environment, scope, runner.runtime, run / "npmrc"),
            "git": _GIT_SETTINGS,
            "test": mounts.self_test(scope.project, run, runner.page_port),
        }
        return listener, outer, inner

    async def _look(self) -> None:
        if not self.is_inside:
            return
        # A look that is cancelled would go on in its thread, and not be reported.
        await asyncio.shield(self._look_and_report())

    async def _look_and_report(self) -> None:
        async with self._looking:
            if not (monitor := self._monitor):
                return
            findings = await asyncio.to_thread(monitor.look, is_working=self._listener.is_working(self))
            if findings.ending:
                monitor.watchdog = None
                self._control.send(fail=findings.ending)
        if findings != Findings():
            self._listener.found(self, findings)
