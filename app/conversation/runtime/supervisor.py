"""Starts, watches and ends a conversation's agent, and owns the connection to it."""

import asyncio
import logging
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from tripod.app.agent.connection import AgentConnection, ConnectionEnded
from tripod.app.agent.launch import LaunchError
from tripod.app.agent.liveness import LivenessCheck
from tripod.app.conversation.core.costs import CostMeter
from tripod.app.conversation.core.state_machine import ConversationState
from tripod.app.conversation.hooks import Hooks
from tripod.app.conversation.model.entries import Notice
from tripod.app.conversation.model.states import MID_TURN, State
from tripod.app.conversation.runtime.background import Background
from tripod.app.conversation.runtime.dispatcher import Dispatcher
from tripod.app.conversation.runtime.mcp_session import McpSession
from tripod.app.conversation.runtime.session_setup import AgentFailure, SessionSetup
from tripod.app.conversation.runtime.session_sync import SessionSync
from tripod.app.conversation.runtime.side_channel import SideChannel
from tripod.app.conversation.runtime.writer import Writer
from tripod.app.conversation.services import AgentServices, Spawn
from tripod.app.store.store import Store
from tripod.legs.fields.usage import Cost

MOST_AWAKE = 64
_TICK_SECONDS = 0.5
# After this long with nothing to do, the ticks are this far apart.
_RESTING_SECONDS = 6
_CANCEL_SECONDS = 5
_SLOW_START_SECONDS = 10
_PAGE_SECONDS = 1
_LARGEST_FILE_COMPARED = 2**20
_log = logging.getLogger(__name__)


class Supervisor:
    def __init__(
        self,
        machine: ConversationState,
        hooks: Hooks,
        store: Store,
        services: AgentServices,
        spawn: Spawn,
    ) -> None:
        self.connection: AgentConnection | None = None
        self.writer = Writer(machine, Dispatcher(machine, hooks), store, spawn, lambda: self.connection)
        self.background = Background(machine, self.writer, spawn)
        self.session_sync = SessionSync(
            machine,
            self.writer,
            store,
            self.end,
            lambda: services.environment_of(machine.summary, machine.status),
        )
        self.mcp_session = McpSession(machine, self.writer, services.settings.mcp_servers)
        hooks.add([self.mcp_session])
        self._hooks = hooks
        self._machine = machine
        self._store = store
        self._services = services
        self._spawn = spawn
        self._life: asyncio.Task[None] | None = None
        self._liveness: LivenessCheck | None = None
        self._closing: asyncio.Task[None] | None = None
        self._started = asyncio.Event()

    def wake(self, *, after_page: bool = False) -> None:
        if self._machine.state in (State.ASLEEP, State.FAILED):
            self._machine.use_leg(self._services.current(self._machine.leg))
            self._machine.starting()
            self._started = asyncio.Event()
            self._life = self._spawn(self._live(after_page))
            self.writer.soon()

    async def awake(self) -> AgentConnection | None:
        """Wake the agent, and wait until it has started or failed to."""
        self.wake()
        await self.started()
        return self.connection

    async def started(self) -> None:
        if self._machine.state is State.STARTING:
            await self._started.wait()

    def end(self, why: str = "", notice: Notice | None = None) -> None:
        """The conversation moves on at once, and the process is ended behind it."""
        if self._life and self._life is not asyncio.current_task():
            self._life.cancel()
        if connection := self.connection:
            connection.detach()
        self._closing = self._spawn(_close(connection, self._life, self._closing))
        if self._machine.leg.stored_cost and (meters := self._machine.usage.meters):
            self._closing = self._spawn(self._count_last_cost(self._closing, meters))
        self._life = self.connection = None
        self._services.awake.discard(self._machine.summary.id)
        self.background.agent_ended()
        self._machine.ended(why, notice)
        self._started.set()
        self.writer.soon()

    def restart(self) -> str:
        """Gives the reason instead, if that would cut work short."""
        name = self._machine.leg.name
        if self._machine.state in MID_TURN:
            return f"{name} cannot restart during a turn."
        if self.background.under_agent:
            return f"Restarting {name} would end what it has left running."
        if self.connection and any(not wakeup.is_restored for wakeup in self._machine.status.wakeups):
            return f"Restarting {name} would cancel what it has scheduled."
        self.end()
        self.wake()
        return ""

    def renew(self) -> None:
        """The next turn is taken by a new process."""
        turns = self._machine.turns
        if turns and turns.busy:
            turns.spent = True
        elif self._life:
            self.end()
            self.wake()

    async def gone(self) -> None:
        if self._closing:
            await asyncio.shield(self._closing)

    async def _count_last_cost(self, closing: asyncio.Task[None], meters: list[CostMeter]) -> None:
        """What came after its last report, such as a title or a turn that was cut short."""
        await closing
        for meter in meters:
            await self._count_stored_cost(meter)

    async def _count_turn_cost(self) -> None:
        stored, meter = self._machine.leg.stored_cost, self._machine.usage.meter
        if stored and stored.is_current and meter:
            await self._count_stored_cost(meter)

    async def _count_stored_cost(self, meter: CostMeter) -> None:
        if meter.is_from_store and (cost := await self._stored_cost(meter.session_id)):
            self._machine.usage.stored(meter, cost)
            self.writer.soon()

    async def _stored_cost(self, session_id: str) -> Cost | None:
        return await replace(self.session_sync.records, session_id=session_id).cost()

    async def _live(self, after_page: bool) -> None:
        name = self._machine.leg.name
        try:
            if after_page:
                # A launch takes the cores from a page that is loading, and nobody can type before it has.
                with suppress(TimeoutError):
                    async with asyncio.timeout(_PAGE_SECONDS):
                        await self._store.notifier.wait_for_listener(self._machine.summary.id)
            # Two processes must never have the same session open.
            await self.gone()
            with self._slow_start_shown():
                connection, side_channel = await self._start()
            following = [self._spawn(self.mcp_session.follow()), self._spawn(side_channel.follow_retries())]
            try:
                await self._watch(connection)
            finally:
                for task in following:
                    task.cancel()
        except ConnectionEnded:
            assert self.connection
            await self.connection.process.wait_for_exit()
            self._fail(Notice(f"{name} {self.connection.process.ending()}.", "error"))
        except AgentFailure as failure:
            self._fail(failure.notice)
        except LaunchError as error:
            self._fail(Notice(f"{name} could not start.", "error", output=str(error), command=error.fix))
        except Exception as error:
            _log.exception("Lost track of %s", name)
            self._fail(Notice(f"Internal error in Tripod, or in its leg for {name}: {error!r}", "error"))
        else:
            if self._machine.has_work:
                self.wake()

    @contextmanager
    def _slow_start_shown(self) -> Iterator[None]:
        def show(since: float) -> None:
            self._machine.status.starting_since = since
            self.writer.soon()

        timer = asyncio.get_running_loop().call_later(
            _SLOW_START_SECONDS, show, self._machine.transcript.now()
        )
        try:
            yield
        finally:
            timer.cancel()

    def _fail(self, notice: Notice) -> None:
        if self.connection and not notice.needs_login:
            process = self.connection.process
            output = "\n".join(filter(None, (notice.output, process.last_output())))
            notice = replace(notice, program=shlex.join(process.command), output=output)
            if (
                (leg := self._machine.leg).untested
                and self._machine.state is State.STARTING
                and not notice.hint
            ):
                hint = f"This {leg.binary} may be another tool of that name, or too old. See {leg.homepage}"
                notice = replace(notice, hint=hint)
        self.end("The agent ended first.", notice)

    async def _start(self) -> tuple[AgentConnection, SideChannel]:
        machine, leg = self._machine, self._machine.leg
        if len(self._services.awake) >= MOST_AWAKE:
            raise LaunchError(
                f"{MOST_AWAKE} agents are awake, which is the limit. Retry when one has gone to sleep."
            )
        self._services.awake.add(machine.summary.id)
        programs = await self._services.programs_of(leg)
        launcher = self._services.launcher
        launch = launcher.new_launch(programs)
        for hook in self._hooks.launch_hooks:
            launch = await hook.before_launch(launch)
        launch = await self.mcp_session.prepare(launch)
        confinement = None
        for hook in self._hooks.launch_hooks:
            confinement = confinement or await hook.confine(launch)
        process = await launcher.carry_out(leg, launch, Path(machine.summary.project), confinement)
        process.batch_seconds = self.writer.batch_seconds
        connection = self.connection = AgentConnection(process, machine, after_frame=self.after_step)
        await connection.connect()
        attachments = self._services.attachments_of(machine.summary.id)
        setup = SessionSetup(
            machine, connection, launch, attachments, self.session_sync, self._services.auth_methods
        )
        handshake, login = await setup.run(self.mcp_session.place, launch.first_options)
        await self.mcp_session.opened(process)
        for hook in self._hooks.launch_hooks:
            await hook.session_opened()
        self.background.agent_started(process)
        side_channel = SideChannel(
            machine, launch, process, self._spawn, self.after_step, self._count_turn_cost
        )
        machine.status.abilities, stored_cost = await asyncio.gather(
            side_channel.abilities(), self._stored_cost(machine.status.session_id)
        )
        async with self.session_sync.merging:
            machine.ready(handshake, login, side_channel.complete_answer, stored_cost)
        self._started.set()
        self.writer.soon()
        return connection, side_channel

    def after_step(self) -> None:
        """Has the step stored, ends an agent that is spent, and reads the files that a question shows."""
        self.writer.soon()
        turns = self._machine.turns
        if turns and turns.spent and not turns.busy:
            self.end()
            if self._machine.has_work:
                self.wake()
        for path in () if self._machine.leg.is_remote else self._machine.questions.drain_files_to_read():
            self._spawn(self._read_for_question(path))

    async def _read_for_question(self, path: str) -> None:
        text = await asyncio.to_thread(_text_of, Path(self._machine.summary.project, path))
        if text is not None:
            self._machine.questions.file_read(path, text)
            self.writer.soon()

    async def _watch(self, connection: AgentConnection) -> None:
        machine, now = self._machine, self._machine.transcript.now
        looked_after, leg = machine.last_heard, machine.leg
        pid = connection.process.command_pid
        self._liveness = await LivenessCheck.find(pid, leg.binary) if leg.adapter else None
        while True:
            if self._is_resting():
                await self._rest(connection)
            try:
                await asyncio.wait_for(connection.ended.wait(), _TICK_SECONDS)
                raise ConnectionEnded
            except TimeoutError:
                machine.tick()
                self.writer.soon()
            if machine.turns and machine.turns.spent and not machine.turns.busy:
                return self.end()
            if self._liveness and await self._liveness.is_gone():
                raise AgentFailure(
                    Notice(f"{machine.leg.name} has died, and left its adapter running.", "error")
                )
            stopping_since = machine.turns.stopping_since if machine.turns else None
            if stopping_since is not None and now() - stopping_since > _CANCEL_SECONDS:
                return await self._force_stop(connection)
            if machine.state is State.IDLE and (machine.last_heard != looked_after or self._should_sleep()):
                looked_after = machine.last_heard
                self.mcp_session.look_soon()
                await self.background.look()
                if self._should_sleep():
                    return self.end()
            await self.background.look_if_overdue()

    def _is_resting(self) -> bool:
        quiet = self._machine.transcript.now() - self._machine.last_activity
        is_in_doubt = bool(self._liveness and self._liveness.misses)
        return self._machine.state is State.IDLE and quiet > _RESTING_SECONDS and not is_in_doubt

    async def _rest(self, connection: AgentConnection) -> None:
        """Until something happens, or the next tick is due."""
        self.writer.changed.clear()
        events = (connection.ended, self.writer.changed)
        endings: list[asyncio.Task[object]] = [asyncio.create_task(event.wait()) for event in events]
        if self._liveness:
            endings.append(asyncio.create_task(self._liveness.wait_for_exit()))
        try:
            await asyncio.wait(endings, timeout=_RESTING_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for ending in endings:
                ending.cancel()

    def _should_sleep(self) -> bool:
        quiet = self._machine.transcript.now() - self._machine.last_activity
        at_rest = self._machine.state is State.IDLE and not self.background.under_agent
        return at_rest and not self._machine.status.wakeups and quiet > self._services.settings.sleep_after

    async def _force_stop(self, connection: AgentConnection) -> None:
        # The conversation stays "stopping" until that is true of every process.
        connection.detach()
        await connection.close()
        text = f"{self._machine.leg.name} did not stop when asked, so its process was ended."
        self.end(
            "The agent was ended first.", Notice(text, "warning", hint="Your next message starts it again.")
        )


async def _close(connection: AgentConnection | None, *unfinished: asyncio.Task[None] | None) -> None:
    await asyncio.gather(*filter(None, unfinished), return_exceptions=True)
    if connection:
        await connection.close()


def _text_of(file: Path) -> str | None:
    with suppress(OSError, ValueError):
        if file.is_file() and file.stat().st_size <= _LARGEST_FILE_COMPARED:
            return file.read_text(encoding="utf-8")
    return None
