"""The socket at which each outer.mjs reports, and the folder that holds the sandboxes' temporary files."""

import asyncio
import json
import secrets
import shutil
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tripod.app.sandbox.install import Runtime
from tripod.app.sandbox.placeholders import Placeholders
from tripod.legs.wire import Json, object_in, text_at

_OUTER = Path(__file__).resolve().with_name("outer.mjs")
_LONGEST_LINE = 16 * 2**20
_PREFIX = "tripod-sandbox-"


@dataclass(frozen=True)
class Control:
    """The connection to one outer.mjs."""

    # Its `command`, `folder` and `environment`.
    hello: Json
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    def send(self, **message: object) -> None:
        if not self.writer.is_closing():
            self.writer.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> Json:
        """Empty at the end."""
        with suppress(OSError, ValueError):
            return object_in((await self.reader.readline()).decode(errors="replace"))
        return {}


Handler = Callable[[Control], Awaitable[None]]


class SandboxServer:
    def __init__(self, state: Path) -> None:
        """`state` is a folder that no sandbox sees."""
        self.state = state
        self.placeholders = Placeholders(state / "placeholders.json")
        self.folder = Path()
        self._handlers: dict[str, Handler] = {}
        self._server: asyncio.Server | None = None
        self._opening = asyncio.Lock()
        self._serving: set[asyncio.Task[object]] = set()

    def sweep(self) -> None:
        """Removes the temporary files and the placeholders, also after a crash. Blocks."""
        self.placeholders.sweep()
        with suppress(OSError):
            if (folder := (self.state / "temporary").readlink()).name.startswith(_PREFIX):
                shutil.rmtree(folder, ignore_errors=True)
            (self.state / "temporary").unlink()

    async def open(self) -> None:
        async with self._opening:
            # A cleaner of /tmp can take the socket away.
            if self._server and not (self.folder / "control").exists():
                self._server.close()
                self._server = None
            if not self._server:
                await asyncio.to_thread(self._make_folder)
                self._server = await asyncio.start_unix_server(
                    self._serve, self.folder / "control", limit=_LONGEST_LINE
                )

    def register(self, handler: Handler) -> str:
        self._handlers[key := secrets.token_hex(8)] = handler
        return key

    def unregister(self, key: str) -> None:
        self._handlers.pop(key, None)

    def prefix(self, runtime: Runtime, key: str) -> tuple[str, ...]:
        paths = (runtime.node, _OUTER, runtime.module, self.folder / "control")
        return (*map(str, paths), key)

    async def close(self) -> None:
        if self._server:
            self._server.close()
            for task in self._serving:
                task.cancel()
            await asyncio.gather(*self._serving, return_exceptions=True)
            await asyncio.to_thread(self.sweep)

    def _make_folder(self) -> None:
        # Not TMPDIR: a socket's path must be short.
        self.folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir="/tmp")).resolve()
        self.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.state / "temporary").unlink(missing_ok=True)
        (self.state / "temporary").symlink_to(self.folder)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.current_task()
        assert task
        self._serving.add(task)
        try:
            # Python 3.11 logs a handler that ends by being cancelled.
            with suppress(asyncio.CancelledError):
                hello = await Control({}, reader, writer).receive()
                if handler := self._handlers.get(text_at(hello, "key")):
                    await handler(Control(hello, reader, writer))
        finally:
            writer.close()
            self._serving.discard(task)
