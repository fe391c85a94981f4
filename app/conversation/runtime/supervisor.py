"""Keeps a conversation's agent: starts it, watches it, and ends it."""

import asyncio
import logging
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from tripod.app.agent.launch import LaunchError
from tripod.app.agent.link import Link, LinkEnded
from tripod.app.agent.ward import Ward
from tripod.app.conversation.core.state_machine import Dialogue
from tripod.app.conversation.hooks import Hooks
from tripod.app.conversation.model.entries import Notice
from tripod.app.conversation.model.states import MID_TURN, State
from tripod.app.conversation.runtime.background import Background
from tripod.app.conversation.runtime.dispatcher import Dispatcher
from tripod.app.conversation.runtime.mcp_session import Equipment
from tripod.app.conversation.runtime.session_setup import Failure, Opening
from tripod.app.conversation.runtime.session_sync import CatchingUp
from tripod.app.conversation.runtime.side_channel import SideChannel
from tripod.app.conversation.runtime.writer import Saver
from tripod.app.conversation.services import Spawn, Surroundings
from tripod.app.store.store import Store

MOST_AWAKE = 64
_TICK_SECONDS = 0.5
_CANCEL_SECONDS = 5
_SLOW_START_SECONDS = 10
_LARGEST_FILE_COMPARED = 2**20
_log = logging.getLogger(__name__)


class Keeper:
    def __init__(
        self,
        dialogue: Dialogue,
        hooks: Hooks,
        store: Store,
        surroundings: Surroundings,
        spawn: Spawn,
    ) -> None:
        self.link: Link | None = None
        self.saver = Saver(dialogue, Dispatcher(dialogue, hooks), store, spawn, lambda: self.link)
        self.background = Background(dialogue, self.saver, spawn)
        self.catching_up = CatchingUp(
            dialogue,
            self.saver,
            store,
            self.end,
            lambda: surroundings.environment_of(dialogue.summary, dialogue.status),
        )
        self.equipment = Equipment(dialogue, self.saver, surroundings.settings.mcp_servers())
        hooks.add([self.equipment])
        self._hooks = hooks
        self._dialogue = dialogue
        self._surroundings = surroundings
        self._spawn = spawn
        self._life: asyncio.Task[None] | None = None
        self._ward: Ward | None = None
        self._closing: asyncio.Task[None] | None = None
        self._started = asyncio.Event()

    def wake(self) -> None:
        if self._dialogue.state in (State.ASLEEP, State.FAILED):
            self._dialogue.starting()
            self._started = asyncio.Event()
            self._life = self._spawn(self._live())
            self.saver.soon()

    async def awake(self) -> Link | None:
        """Wake the agent, and wait until it has started or failed to."""
        self.wake()
        await self.started()
        return self.link

    async def started(self) -> None:
        if self._dialogue.state is State.STARTING:
            await self._started.wait()

    def end(self, why: str = "", notice: Notice | None = None) -> None:
        """The conversation moves on at once, and the process is ended behind it."""
        if self._life and self._life is not asyncio.current_task():
            self._life.cancel()
        if link := self.link:
            link.detach()
        self._closing = self._spawn(_close(link, self._life, self._closing))
        self._life = self.link = None
        self._surroundings.awake.discard(self._dialogue.summary.id)
        self.background.agent_ended()
        self._dialogue.ended(why, notice)
        self._started.set()
        self.saver.soon()

    def restart(self) -> str:
        """Gives the reason instead, if that would cut work short."""
        name = self._dialogue.leg.name
        if self._dialogue.state in MID_TURN:
            return f"{name} cannot restart during a turn."
        if self.background.under_agent:
            return f"Restarting {name} would end what it has left running."
        if self.link and any(not wakeup.is_restored for wakeup in self._dialogue.status.wakeups):
            return f"Restarting {name} would cancel what it has scheduled."
        self.end()
        self.wake()
        return ""

    def renew(self) -> None:
        """The next turn is taken by a new process."""
        turns = self._dialogue.turns
        if turns and turns.busy:
            turns.spent = True
        elif self._life:
            self.end()
            self.wake()

    async def gone(self) -> None:
        if self._closing:
            await asyncio.shield(self._closing)

    async def _live(self) -> None:
        name = self._dialogue.leg.name
        try:
            # Two processes must never have the same session open.
            await self.gone()
            with self._slow_start_shown():
                link = await self._start()
            following = self._spawn(self.equipment.follow())
            try:
                await self._watch(link)
            finally:
                following.cancel()
        except LinkEnded:
            assert self.link
            await self.link.process.wait_for_exit()
            self._fail(Notice(f"{name} {self.link.process.ending()}.", "error"))
        except Failure as failure:
            self._fail(failure.notice)
        except LaunchError as error:
            self._fail(Notice(f"{name} could not start.", "error", output=str(error)))
        except Exception as error:
            _log.exception("Lost track of %s", name)
            self._fail(Notice(f"Tripod, or its leg for {name}, hit a fault: {error!r}", "error"))
        else:
            if self._dialogue.has_work:
                self.wake()

    @contextmanager
    def _slow_start_shown(self) -> Iterator[None]:
        def show(since: float) -> None:
            self._dialogue.status.starting_since = since
            self.saver.soon()

        timer = asyncio.get_running_loop().call_later(
            _SLOW_START_SECONDS, show, self._dialogue.transcript.now()
        )
        try:
            yield
        finally:
            timer.cancel()

    def _fail(self, notice: Notice) -> None:
        if self.link and not notice.needs_login:
            process = self.link.process
            output = "\n".join(filter(None, (notice.output, process.last_words())))
            notice = replace(notice, program=shlex.join(process.command), output=output)
        self.end("The agent ended first.", notice)

    async def _start(self) -> Link:
        dialogue, leg = self._dialogue, self._dialogue.leg
        if len(self._surroundings.awake) >= MOST_AWAKE:
            raise LaunchError(
                f"{MOST_AWAKE} agents are awake, which is the limit. Retry when one has gone to sleep."
            )
        self._surroundings.awake.add(dialogue.summary.id)
        programs = await self._surroundings.programs_of(leg)
        launcher = self._surroundings.launcher
        launch = launcher.new_launch(programs)
        for hook in self._hooks.launch_hooks:
            launch = await hook.before_launch(launch)
        launch = await self.equipment.prepare(launch)
        process = await launcher.carry_out(leg, launch, Path(dialogue.summary.project))
        process.batch_seconds = self.saver.batch_seconds
        link = self.link = Link(process, dialogue, after_frame=self.follow_up)
        await link.connect()
        attachments = self._surroundings.attachments_of(dialogue.summary.id)
        opening = Opening(dialogue, link, programs, attachments, self.catching_up)
        handshake, login = await opening.run(self.equipment.place, launch.first_options)
        await self.equipment.opened(process.pid)
        for hook in self._hooks.launch_hooks:
            await hook.session_opened()
        await self.background.agent_started(process)
        self._ward = await Ward.find(process.pid, leg.binary) if leg.adapter else None
        side_channel = SideChannel(dialogue, launch, process.pid, self._spawn, self.follow_up)
        dialogue.status.abilities = await side_channel.abilities()
        async with self.catching_up.merging:
            dialogue.ready(handshake, login, side_channel.complete_answer)
        self._started.set()
        self.saver.soon()
        return link

    def follow_up(self) -> None:
        """Does what a step calls for, and has it stored."""
        self.saver.soon()
        turns = self._dialogue.turns
        if turns and turns.spent and not turns.busy:
            self.end()
            if self._dialogue.has_work:
                self.wake()
        for path in () if self._dialogue.leg.is_remote else self._dialogue.questions.take_files_to_read():
            self._spawn(self._read_for_question(path))

    async def _read_for_question(self, path: str) -> None:
        text = await asyncio.to_thread(_text_of, Path(self._dialogue.summary.project, path))
        if text is not None:
            self._dialogue.questions.file_read(path, text)
            self.saver.soon()

    async def _watch(self, link: Link) -> None:
        dialogue, now = self._dialogue, self._dialogue.transcript.now
        looked_after = dialogue.last_stirred
        while True:
            try:
                await asyncio.wait_for(link.ended.wait(), _TICK_SECONDS)
                raise LinkEnded
            except TimeoutError:
                dialogue.tick()
                self.saver.soon()
            if dialogue.turns and dialogue.turns.spent and not dialogue.turns.busy:
                return self.end()
            if self._ward and await self._ward.is_gone():
                raise Failure(Notice(f"{dialogue.leg.name} has died, and left its adapter running.", "error"))
            stopping_since = dialogue.turns.stopping_since if dialogue.turns else None
            if stopping_since is not None and now() - stopping_since > _CANCEL_SECONDS:
                return await self._force_stop(link)
            if dialogue.state is State.IDLE and (dialogue.last_stirred != looked_after or self._drowsy()):
                looked_after = dialogue.last_stirred
                self.equipment.look_soon()
                await self.background.look()
                if self._drowsy():
                    return self.end()
            await self.background.look_if_overdue()

    def _drowsy(self) -> bool:
        quiet = self._dialogue.transcript.now() - self._dialogue.last_stirred
        at_rest = self._dialogue.state is State.IDLE and not self.background.under_agent
        return (
            at_rest and not self._dialogue.status.wakeups and quiet > self._surroundings.settings.sleep_after
        )

    async def _force_stop(self, link: Link) -> None:
        # The conversation stays "stopping" until that is true of every process.
        link.detach()
        await link.close()
        text = f"{self._dialogue.leg.name} did not stop when asked, so its process was ended."
        self.end(
            "The agent was ended first.", Notice(text, "warning", hint="Your next message starts it again.")
        )


async def _close(link: Link | None, *unfinished: asyncio.Task[None] | None) -> None:
    await asyncio.gather(*filter(None, unfinished), return_exceptions=True)
    if link:
        await link.close()


def _text_of(file: Path) -> str | None:
    with suppress(OSError, ValueError):
        if file.is_file() and file.stat().st_size <= _LARGEST_FILE_COMPARED:
            return file.read_text(encoding="utf-8")
    return None
