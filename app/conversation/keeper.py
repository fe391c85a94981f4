"""Keeps a conversation's agent: starts it, watches it, and ends it."""

import asyncio
import logging
import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from tripod.app.agent.launch import Launcher, LaunchError
from tripod.app.agent.link import Link, LinkEnded
from tripod.app.conversation.dialogue import Dialogue, State
from tripod.app.conversation.entries import Notice
from tripod.app.conversation.opening import Failure, Opening
from tripod.app.conversation.saver import Saver, Spawn
from tripod.app.roster.roster import Roster

_TICK_SECONDS = 0.5
_CANCEL_SECONDS = 5
_BACKGROUND_CHECK_SECONDS = 60
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Surroundings:
    roster: Roster
    launcher: Launcher
    sleep_after: float


class Keeper:
    def __init__(self, dialogue: Dialogue, saver: Saver, surroundings: Surroundings, spawn: Spawn) -> None:
        self._dialogue = dialogue
        self._saver = saver
        self._surroundings = surroundings
        self._spawn = spawn
        self._life: asyncio.Task[None] | None = None
        self._closing: asyncio.Task[None] | None = None
        self._started = asyncio.Event()

    @property
    def link(self) -> Link | None:
        return self._saver.link

    def wake(self) -> None:
        if self._dialogue.state in (State.ASLEEP, State.FAILED):
            self._dialogue.starting()
            self._started = asyncio.Event()
            self._life = self._spawn(self._live())
            self._saver.soon()

    async def awake(self) -> Link | None:
        """Wake the agent, and wait until it has started or failed to."""
        self.wake()
        await self._started.wait()
        return self.link

    def end(self, why: str = "", notice: Notice | None = None) -> None:
        """The conversation moves on at once, and the process is ended behind it."""
        if self._life and self._life is not asyncio.current_task():
            self._life.cancel()
        if link := self.link:
            link.detach()
        self._closing = self._spawn(_close(link, self._life, self._closing))
        self._life = self._saver.link = None
        self._dialogue.ended(why, notice)
        self._started.set()
        self._saver.soon()

    async def gone(self) -> None:
        if self._closing:
            await asyncio.shield(self._closing)

    async def _live(self) -> None:
        name = self._dialogue.leg.name
        try:
            # Two processes must never have the same session open.
            await self.gone()
            await self._watch(await self._start())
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
            self._fail(Notice(f"Tripod hit a fault of its own while running {name}: {error!r}", "error"))
        else:
            if self._dialogue.outbox:
                self.wake()

    def _fail(self, notice: Notice) -> None:
        if self.link and not notice.command:
            process = self.link.process
            output = "\n".join(filter(None, (notice.output, process.last_words())))
            notice = replace(notice, program=shlex.join(process.command), output=output)
        self.end("The agent ended first.", notice)

    async def _start(self) -> Link:
        dialogue, leg = self._dialogue, self._dialogue.leg
        try:
            candidate = await self._surroundings.roster.settled(leg.id)
        except KeyError:
            raise LaunchError(f"config.toml no longer has [agents.{leg.id}].") from None
        if not candidate.programs:
            raise LaunchError(candidate.detail or f"{leg.binary} was not found.")
        process = await self._surroundings.launcher.start(
            leg, candidate.programs, Path(dialogue.summary.project)
        )
        link = self._saver.link = Link(process, dialogue, after_frame=self._after_frame)
        await link.connect()
        await Opening(dialogue, link, candidate.programs).run()
        self._started.set()
        self._saver.soon()
        return link

    def _after_frame(self) -> None:
        turns = self._dialogue.turns
        if turns and turns.spent and not turns.busy:
            self.end()
            if self._dialogue.outbox:
                self.wake()
        self._saver.soon()

    async def _watch(self, link: Link) -> None:
        dialogue, now = self._dialogue, self._dialogue.transcript.now
        next_background_check = 0.0
        while True:
            try:
                await asyncio.wait_for(link.ended.wait(), _TICK_SECONDS)
                raise LinkEnded
            except TimeoutError:
                dialogue.tick()
                self._saver.soon()
            stopping_since = dialogue.turns.stopping_since if dialogue.turns else None
            if stopping_since is not None and now() - stopping_since > _CANCEL_SECONDS:
                return await self._force_stop(link)
            if self._drowsy() and now() > next_background_check:
                if not await link.process.has_background_tasks() and self._drowsy():
                    return self.end()
                next_background_check = now() + min(_BACKGROUND_CHECK_SECONDS, self._surroundings.sleep_after)

    def _drowsy(self) -> bool:
        quiet = self._dialogue.transcript.now() - self._dialogue.last_stirred
        return self._dialogue.state is State.IDLE and quiet > self._surroundings.sleep_after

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
