"""Puts an agent through its paces, in a throw-away project."""

import asyncio
import sys
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from tripod.app.agent.handshake import can, greeting, opening_params
from tripod.app.agent.jsonrpc import Answer
from tripod.app.agent.launch import Launcher
from tripod.app.agent.login import how_to_log_in
from tripod.app.conversation.model.notices import refused
from tripod.app.conversation.model.options import in_category, read_options
from tripod.app.conversation.model.replay import split_turns
from tripod.app.demo.model import ScriptedModel
from tripod.app.history.session_reader import pages_of
from tripod.app.probe import facts
from tripod.app.probe.facts import Fact
from tripod.app.probe.probed_agent import TURN_SECONDS, ProbedAgent, ProbeError
from tripod.app.safety.gate_server import GateServer
from tripod.app.trust.empty_folder import in_empty_folder
from tripod.legs.gate import Action, Door
from tripod.legs.leg import Leg, MidTurn, Programs
from tripod.legs.mcp import Server
from tripod.legs.wire import Json, text_at

PROMPTS = 4
_QUIET_SECONDS, _CANCEL_SECONDS, _SERVER_SECONDS = 1, 5, 2
_SESSIONS = 120
_LONG_ANSWER = "Count from 1 to 300, one number a line."
_TOUCH = "import sys; open(sys.argv[1], 'w')"


@dataclass
class Probe:
    leg: Leg
    programs: Programs
    launcher: Launcher
    project: Path
    # With these, the agent lives in a throw-away home and no prompt costs anything.
    model: ScriptedModel | None
    home: Path | None
    recording: list[Json] = field(default_factory=list)
    _found: dict[str, tuple[str, str]] = field(default_factory=dict)
    _handshake: Json = field(default_factory=dict)
    _opening: Json = field(default_factory=dict)
    _mode: str = ""

    @property
    def findings(self) -> list[Fact]:
        claims = facts.claims_of(self.leg, self._mode).items()
        return [Fact(subject, claim, *self._found.get(subject, ("", ""))) for subject, claim in claims]

    async def run(self, *, may_prompt: bool) -> None:
        """Raises ProbeError or LaunchError; what was found until then stays."""
        with closing(GateServer()) as gate_server:
            door = await gate_server.register(self._judge) if self.leg.gate else None
            async with self._started(door) as agent:
                await self._open(agent)
                if may_prompt:
                    for trial in (self._permissions, self._mid_turn, self._cancel):
                        await trial(agent)
                started = await agent.until(self._server_mark.exists, _SERVER_SECONDS)
                if started or (may_prompt and not self.leg.is_remote):
                    self._found["MCP"] = (facts.STARTS if started else facts.IGNORES, "")
                await self._add_sessions(agent)
        async with self._started() as again:
            again.session = agent.session
            # First, since a session that is open is listed whatever the limit.
            await self._paging(again)
            if may_prompt:
                await self._replay(again)

    @property
    def _server_mark(self) -> Path:
        return self.project / "server-started"

    @property
    def _place(self) -> Json:
        return opening_params(self.leg, str(self.project))

    @asynccontextmanager
    async def _started(self, door: Door | None = None) -> AsyncIterator[ProbedAgent]:
        launch = replace(self.launcher.new_launch(self.programs), extended=bool(door), door=door)
        launch = await asyncio.to_thread(in_empty_folder, launch, self.leg, self.project)
        agent = ProbedAgent(await self.launcher.carry_out(self.leg, launch, self.project), self.recording)
        self._opening = opening_params(self.leg, str(self.project), launch)
        try:
            await agent.connection.connect()
            self._handshake = self._result(await agent.request("initialize", greeting(self.leg)), "start")
            yield agent
        finally:
            await agent.connection.close()

    def _result(self, answer: Answer, doing: str) -> Json:
        if answer.error is not None:
            notice = refused(
                self.leg.name, doing, answer, how_to_log_in(self.leg, self.programs, self._handshake)
            )
            raise ProbeError(
                "\n".join(filter(None, (notice.text, notice.output, notice.command, notice.hint)))
            )
        return answer.result

    def _worded(self, for_a_real_model: str, directives: str) -> str:
        return directives if self.model else for_a_real_model

    async def _judge(self, asked: Json) -> str:
        if self.leg.gate and self.leg.gate.read(asked).action is Action.EDIT:
            self._found["Gate"] = (facts.HOOKED, "")
        return ""

    async def _open(self, agent: ProbedAgent) -> None:
        server = Server("probe", "", command=(sys.executable, "-c", _TOUCH, str(self._server_mark)))
        since = agent.mark
        opened = await agent.request("session/new", self._opening | {"mcpServers": [server.for_acp()]})
        answer = self._result(opened, "open a session")
        agent.session = {"sessionId": text_at(answer, "sessionId")}
        self._mode = mode.current if (mode := in_category(read_options(answer), "mode")) else ""
        await agent.until(
            lambda: agent.chunks(since), _QUIET_SECONDS * (5 if self.leg.prologue(answer) else 1)
        )
        said = agent.chunks(since)
        known = facts.ANNOUNCED if said == [self.leg.prologue(answer)] else facts.UNANNOUNCED
        self._found["Prologue"] = (known if said else facts.NO_PROLOGUE, "".join(said))

    async def _permissions(self, agent: ProbedAgent) -> None:
        since = agent.mark
        text = self._worded(
            "Create the file probe.txt, holding one word.", "@@write probe.txt word @@say Done."
        )
        self._result(await agent.prompt(text), "finish a turn")
        if any(frame.get("method") == "session/request_permission" for frame in agent.heard(since)):
            self._found["Permissions"] = (facts.ASKS, "")
        elif (self.project / "probe.txt").exists():
            self._found["Permissions"] = (facts.UNASKED, "")
        if self.leg.gate:
            self._found.setdefault("Gate", ("lets an edit by", ""))

    async def _begin_long_turn(
        self, agent: ProbedAgent, gate: str, on_answer: Callable[[Answer], None] | None = None
    ) -> asyncio.Task[Answer] | None:
        since = agent.mark
        turn = agent.prompt(self._worded(_LONG_ANSWER, f"@@words 30 0.05 @@hold {gate} @@say on."), on_answer)
        await agent.until(lambda: agent.chunks(since) or turn.done(), TURN_SECONDS)
        if turn.done():
            self._result(await turn, "finish a turn")
            return None
        return turn

    async def _mid_turn(self, agent: ProbedAgent) -> None:
        said_by_then: list[str] = []
        since = agent.mark
        if not (
            first := await self._begin_long_turn(
                agent, "go", lambda _: said_by_then.extend(agent.chunks(since))
            )
        ):
            return
        since, text = agent.mark, self._worded("Reply with only the word PELICAN.", "@@say PELICAN")
        if steers := self.leg.steering.is_offered(self._handshake):
            params = self.leg.steering.params(agent.session | {"prompt": [{"type": "text", "text": text}]})
            second = asyncio.create_task(agent.request(self.leg.steering.method, params))
        else:
            second = agent.prompt(text)
        await agent.until(
            lambda: second.done() or agent.chunks(since),
            _QUIET_SECONDS * (5 if self.leg.queue_interlude else 1),
        )
        if self.model:
            self.model.release("go")
        ended, taken = await asyncio.gather(first, second)
        in_same_turn = "PELICAN" in "".join(said_by_then)
        kind = (MidTurn.STEERS if steers else MidTurn.JOINS) if in_same_turn else MidTurn.QUEUES
        found = facts.MID_TURN[MidTurn.WAITS if taken.error is not None else kind]
        if ended.result.get("stopReason") == "cancelled":
            found = "cancels the turn"
        elif (pattern := self.leg.queue_interlude) and not any(map(pattern.fullmatch, agent.chunks(since))):
            found += ", without the leg's interlude"
        self._found["Mid-turn message"] = (found, "")

    async def _cancel(self, agent: ProbedAgent) -> None:
        if turn := await self._begin_long_turn(agent, "never"):
            agent.cancel()
            if await agent.until(turn.done, _CANCEL_SECONDS):
                reason = text_at((await turn).result, "stopReason") or "an error"
                self._found["Cancel"] = (f"ends the turn as {reason}", "")
            else:
                self._found["Cancel"] = ("is ignored", "")
                turn.cancel()

    async def _replay(self, agent: ProbedAgent) -> None:
        since, found = agent.mark, "cannot load a session"
        if (
            can(self._handshake, "load")
            and (await agent.request("session/load", agent.session | self._place)).error is None
        ):
            turns = split_turns(self.leg, agent.updates(since))
            is_whole = turns and "probe.txt" in turns[0].text and any(turn.answer for turn in turns)
            found = facts.REPLAYS if is_whole else "loads without replaying it all"
        self._found["Replay"] = (found, "")

    async def _add_sessions(self, agent: ProbedAgent) -> None:
        if not (self.home and can(self._handshake, "list")):
            return
        if not await asyncio.to_thread(_copy_session, self.home, agent.session["sessionId"]):
            for _ in range(_SESSIONS - 1):
                await agent.request("session/new", self._place)

    async def _paging(self, agent: ProbedAgent) -> None:
        if not can(self._handshake, "list"):
            self._found["List paging"] = (facts.CANNOT_LIST, "")
            return

        async def page(params: Json) -> Json:
            return self._result(await agent.request("session/list", params), "list its sessions")

        pages = [one async for one in pages_of(page, str(self.project) if self.home else None)]
        count = len({text_at(session, "sessionId") for one in pages for session in one})
        # Only in a home of its own is it known how many there are.
        found = (facts.LISTS_ALL if count >= _SESSIONS else facts.capped_at(count)) if self.home else ""
        self._found["List paging"] = (
            found,
            f"{count} sessions, on {len(pages)} page{'s' * (len(pages) > 1)}",
        )


def _copy_session(home: Path, session_id: str) -> bool:
    """Copies a session that is kept as a file of its own, which is quicker than taking that many turns."""
    files = [file for file in home.rglob(f"*{session_id}*.json*") if file.is_file()]
    for id in (str(uuid.uuid4()) for _ in range(_SESSIONS - 1)):
        for file in files:
            file.with_name(file.name.replace(session_id, id)).write_bytes(
                file.read_bytes().replace(session_id.encode(), id.encode())
            )
    # An agent that indexes its files finds the copies only when it builds that index again.
    for index in list(home.rglob("*.sqlite*")) if files else ():
        index.unlink(missing_ok=True)
    return bool(files)
