"""Runs the user's own `!commands`."""

import asyncio
import codecs
from dataclasses import dataclass
from pathlib import Path

from tripod.app.agent.launch import LaunchError
from tripod.app.agent.process import AgentProcess
from tripod.app.conversation.core.state_machine import ConversationState
from tripod.app.conversation.model.shell_options import ShellOptions
from tripod.app.conversation.runtime.background import Background
from tripod.app.conversation.runtime.writer import Writer
from tripod.app.conversation.services import AgentServices, Spawn
from tripod.legs.tools import ToolCall

_READ_BYTES = 2**20
_GATHER_SECONDS = 0.03
_CANNOT_RUN = 126


@dataclass(frozen=True)
class Run:
    entry_id: int
    ended: asyncio.Future[ToolCall]


class Shell:
    def __init__(
        self,
        machine: ConversationState,
        writer: Writer,
        services: AgentServices,
        background: Background,
        spawn: Spawn,
    ) -> None:
        self._runs = machine.shell
        self._project = Path(machine.summary.project)
        self._machine = machine
        self._writer = writer
        self._services = services
        self._pauses = services.pauses
        self._background = background
        self._spawn = spawn
        self._running: dict[int, tuple[asyncio.Event, asyncio.Task[None]]] = {}

    def run(self, message_id: str, command: str, options: ShellOptions, title: str = "") -> Run:
        id, stopped = self._runs.begin(message_id, command, title), asyncio.Event()
        ended: asyncio.Future[ToolCall] = asyncio.Future()
        self._running[id] = (stopped, self._spawn(self._run(id, command, options, stopped, ended)))
        return Run(id, ended)

    def stop(self, id: int | None = None) -> None:
        for running, (stopped, _) in self._running.items():
            if id in (None, running):
                stopped.set()

    async def close(self) -> None:
        self.stop()
        await asyncio.gather(*(task for _, task in self._running.values()))

    async def _run(
        self,
        id: int,
        command: str,
        options: ShellOptions,
        stopped: asyncio.Event,
        ended: asyncio.Future[ToolCall],
    ) -> None:
        exit_code = None
        try:
            await self._pauses.wait(self._project)
            self._runs.started(id)
            self._writer.soon()
            environment = self._services.environment_of(self._machine.summary, self._machine.status)
            process = await self._services.launcher.start_shell(
                command,
                self._project,
                options.shell,
                {**environment, **options.variables},
                options.confinement,
            )
            reading, stopping = self._spawn(self._read(id, process)), asyncio.create_task(stopped.wait())
            await asyncio.wait((reading, stopping), return_when=asyncio.FIRST_COMPLETED)
            stopping.cancel()
            if stopped.is_set():
                await process.close(patient=False)
                await reading
            else:
                exit_code = process.exit_status
                self._background.adopt(process)
        except LaunchError as error:
            self._runs.printed(id, str(error) + f"\nTo fix it, run: {error.fix}" * bool(error.fix))
            exit_code = _CANNOT_RUN
        finally:
            del self._running[id]
            ended.set_result(self._runs.end(id, exit_code))
            self._writer.soon()

    async def _read(self, id: int, process: AgentProcess) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        while data := await process.stdout.read(_READ_BYTES):
            self._runs.printed(id, decoder.decode(data))
            self._writer.soon()
            await asyncio.sleep(_GATHER_SECONDS)
        await process.exited.wait()
