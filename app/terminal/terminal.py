"""One tab: a process on a pseudo-terminal, what it has printed, and the pages that show it."""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from tripod.app.agent.pty_process import CONTROL_C, FIRST_COLUMNS, FIRST_ROWS, PtyProcess
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.pauses import overlap
from tripod.app.terminal.feed import Feed, Item, Signal
from tripod.app.terminal.jobs import Jobs, find_foreground, find_jobs, usage_of
from tripod.app.terminal.scrollback import Scrollback, Size

Kind = Literal["shell", "run", "agent"]

# More would take the server and the browser from the conversations.
_BYTES_A_SECOND = 2**20
_GATHER_SECONDS = 0.02
_MOST_UNWRITTEN_BYTES = 4 * 2**20
_MOST_SPANS = 1000
_REDRAW_SECONDS = 0.1
_TITLE_SECONDS = 0.2
_INTERRUPT_SECONDS = 3
# A question that a program asked as it started is still worth answering for this long.
_FRESH_SECONDS = 10
_SHELLS = ("sh", "bash", "dash", "zsh", "fish")
_FULL_RESET = b"\x1bc"


@dataclass(frozen=True)
class Tab:
    """What pages show of a terminal."""

    id: str
    kind: Kind
    title: str
    folder: Path
    ports: tuple[int, ...]
    is_confined: bool
    # How it ended; empty while it runs.
    ending: str
    # The conversation whose agent it is.
    owner: str


class Terminal:
    def __init__(self, folder: Path, kind: Kind, title: str, owner: str, changed: Callable[[], None]) -> None:
        self.id = secrets.token_hex(8)
        self.folder, self.kind, self.title, self.owner = folder, kind, title, owner
        self.scrollback = Scrollback(Size(FIRST_COLUMNS, FIRST_ROWS))
        self.jobs = Jobs()
        self.process: PtyProcess | None = None
        self.has_input = False
        self.output_at = 0.0
        self.is_closed = False
        self._changed = changed
        # The last is the one that was used last. It sets the size and the pace.
        self._feeds: list[Feed] = []
        self._reading: asyncio.Task[None] | None = None
        self._retitling: asyncio.Task[None] | None = None
        self._fresh_until = 0.0
        self._is_stopped = False
        self._discarded = asyncio.Event()
        self._usage: dict[int, object] = {}
        self._looked_at = time.time()
        self._looking, self._stopping = asyncio.Lock(), asyncio.Lock()
        # When its processes ran, and where.
        self._spans: deque[tuple[float, float, frozenset[Path]]] = deque(maxlen=_MOST_SPANS)

    @property
    def is_running(self) -> bool:
        return self.process is not None and not self.process.exited.is_set()

    @property
    def is_at_prompt(self) -> bool:
        process = self.process
        return (
            self.kind == "shell"
            and self.is_running
            and bool(process and process.foreground_pid == process.pid)
        )

    @property
    def _is_replaced(self) -> bool:
        """After `exec`, the shell's own process is another program."""
        return self.is_at_prompt and self.jobs.foreground not in ("", self.title, *_SHELLS)

    @property
    def tab(self) -> Tab:
        process, ending = self.process, ""
        if process and not self.is_running:
            ending = "was stopped" if self._is_stopped else process.ending()
        return Tab(
            self.id,
            self.kind,
            (self.kind == "shell" and self.jobs.foreground) or self.title,
            self.jobs.folder or self.folder,
            self.jobs.ports,
            bool(process and process.inside),
            ending,
            self.owner,
        )

    def attach(self, process: PtyProcess) -> None:
        """A second process takes the tab over, on a clear screen."""
        if self.process:
            self._show(_FULL_RESET)
        self.process, self._is_stopped = process, False
        self._fresh_until = time.monotonic() + _FRESH_SECONDS * (not self._feeds)
        process.resize(*self.scrollback.size)
        self._reading = asyncio.create_task(self._read(process))

    def write(self, data: bytes) -> None:
        if self.process:
            if self.process.unwritten_bytes + len(data) > _MOST_UNWRITTEN_BYTES:
                raise Refusal("That was not sent: over 4 MB of input would be waiting for the program.")
            self.has_input = True
            self.process.write(data)

    @asynccontextmanager
    async def watched(self) -> AsyncIterator[Feed]:
        feed: Feed = Feed(lambda: self._replay(feed))
        self._feeds.insert(0, feed)
        redrawing = asyncio.create_task(self._ask_for_redraw())
        try:
            yield feed
        finally:
            was_last = self._feeds[-1] is feed
            self._feeds.remove(feed)
            if was_last and self._feeds:
                self._feeds[-1].push(Signal.ANSWER)
            await redrawing

    def use_from(self, feed: Feed, size: Size) -> None:
        if (last := self._feeds[-1]) is not feed:
            self._feeds.sort(key=lambda one: one is feed)
            last.push(Signal.LISTEN)
            feed.push(Signal.ANSWER)
        if size != self.scrollback.size:
            self.scrollback.resize(size)
            for one in self._feeds:
                one.push(size)
            if self.process:
                self.process.resize(*size)

    async def look(self) -> None:
        """Renews `jobs`, and notes whether anything has run."""
        async with self._looking:
            since, self._looked_at = self._looked_at, time.time()
            usage = await asyncio.to_thread(usage_of, self.jobs.processes)
            if not self.process or (usage == self._usage and (usage or not self.is_running)):
                return
            before, self.jobs = self.jobs, await asyncio.to_thread(find_jobs, self.process)
            # The earlier readings are kept, so that what ran during the search counts next time.
            found = self.jobs.processes
            self._usage = {process.pid: usage.get(process.pid) for process in found}
            folders = before.folders | self.jobs.folders | {self.folder}
            if self._spans and self._spans[-1][1] >= since and self._spans[-1][2] == folders:
                since = self._spans.pop()[0]
            self._spans.append((since, time.time(), folders))
        self._changed()

    async def busy_with(self) -> tuple[str, ...]:
        """The programs that closing it would end. An idle shell is none."""
        await self.look()
        if not self.is_running:
            return self.jobs.names
        if self.kind != "shell":
            return ("the app" if self.kind == "run" else self.title,)
        return self.jobs.names + (self.jobs.foreground,) * self._is_replaced

    async def takes_commands(self) -> bool:
        """Jobs in the background do not matter."""
        await self.look()
        return self.is_at_prompt and not self._is_replaced

    def times_used_in(self, project: Path) -> list[tuple[float, float]]:
        is_near = partial(overlap, project)
        return [(began, ended) for began, ended, folders in self._spans if any(map(is_near, folders))]

    async def stop(self) -> None:
        """Ends all that it runs. Its output stays."""
        async with self._stopping:
            if not (self.process and self._reading):
                return
            self._is_stopped = self.is_running
            reading, self._reading = self._reading, None
            if self.kind == "run" and self.is_running:
                # Few apps tidy up after a hang-up. `docker compose up` would leave its containers.
                self.process.write(CONTROL_C)
                await asyncio.wait([reading], timeout=_INTERRUPT_SECONDS)
            reading.cancel()
            await asyncio.wait([reading])
            self._show(self.process.read_now() or b"")
            await self.process.close()
        await self.look()
        self._changed()

    async def discard(self) -> None:
        await self.stop()
        self.scrollback = Scrollback(self.scrollback.size)
        self._discarded.set()

    async def wait_for_end(self, seconds: float, was_running: bool) -> None:
        """Of its process if that was running, or else of the tab."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await (self.process.exited if self.process and was_running else self._discarded).wait()

    async def _read(self, process: PtyProcess) -> None:
        due = time.monotonic()
        while data := await process.read():
            self._show(data)
            if self.kind == "shell" and not self._retitling:
                self._retitling = asyncio.create_task(self._retitle(process))
            now = time.monotonic()
            due = max(due, now) + len(data) / _BYTES_A_SECOND
            await asyncio.sleep(due - now if due - now > _GATHER_SECONDS else 0)
            if self._feeds:
                await self._feeds[-1].caught_up()

    async def _retitle(self, process: PtyProcess) -> None:
        """The next search may be seconds away, and the paths in the output depend on the folder."""
        await asyncio.sleep(_TITLE_SECONDS)
        async with self._looking:
            self._retitling = None
            name, folder = await asyncio.to_thread(find_foreground, process)
            self.jobs = replace(self.jobs, foreground=name, folder=folder)
        self._changed()

    def _show(self, data: bytes) -> None:
        self.output_at = time.monotonic()
        self.scrollback.add(data)
        for feed in self._feeds:
            feed.push(data)

    def _replay(self, feed: Feed) -> Iterator[Item]:
        role = Signal.ANSWER if feed is self._feeds[-1] else Signal.LISTEN
        is_fresh, self._fresh_until = time.monotonic() < self._fresh_until, 0
        yield from (Signal.RESET, role if is_fresh else Signal.LISTEN, *self.scrollback.replay(), role)

    async def _ask_for_redraw(self) -> None:
        """A full-screen program draws everything anew when the size changes."""
        if self.process and self.scrollback.needs_redraw:
            columns, rows = self.scrollback.size
            self.process.resize(columns - 1, rows)
            await asyncio.sleep(_REDRAW_SECONDS)
            self.process.resize(*self.scrollback.size)
