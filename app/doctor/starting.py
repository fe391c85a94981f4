"""Starts an agent and opens a session, as a first turn would, but sends no prompt."""

import asyncio
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from tripod.app.agent.handshake import can, greeting, opening_params
from tripod.app.agent.launch import Launcher, LaunchError
from tripod.app.agent.login import needs_login
from tripod.app.agent_folders import outside_environment
from tripod.app.history.session_reader import SessionReader, SessionReadError
from tripod.app.trust.empty_folder import in_empty_folder, remove_traces
from tripod.legs.leg import Leg, Programs
from tripod.legs.wire import Json, text_at

# A loaded machine can need over a minute.
_START_SECONDS = 120
_DELETE_SECONDS = 5


@dataclass(frozen=True)
class Trial:
    handshake: Json = field(default_factory=dict)
    # Why it cannot start; empty if it can.
    problem: str = ""
    needs_login: bool = False


async def try_starting(leg: Leg, programs: Programs, environment: Mapping[str, str]) -> Trial:
    """It runs in an empty folder, and nothing is written in Tripod's home."""
    with tempfile.TemporaryDirectory(prefix="tripod-doctor-", ignore_cleanup_errors=True) as folder:
        (project := Path(folder, "project")).mkdir()
        try:
            return await _start(Launcher(Path(folder, "running"), environment), leg, programs, project)
        except (SessionReadError, LaunchError) as error:
            return Trial(problem=str(error) or "It gave no reason.")
        finally:
            await asyncio.to_thread(remove_traces, leg, project, outside_environment(environment))


async def _start(launcher: Launcher, leg: Leg, programs: Programs, project: Path) -> Trial:
    launch = replace(launcher.new_launch(programs), inherited=outside_environment(launcher.environment))
    launch = await asyncio.to_thread(in_empty_folder, launch, leg, project)
    agent = SessionReader(leg, await launcher.carry_out(leg, launch, project))
    try:
        await agent.connection.connect()
        handshake = await agent.ask("initialize", greeting(leg), _START_SECONDS)
        # Such an agent would keep the empty session among the user's own.
        if leg.blank_title:
            return Trial(handshake)
        opened = await agent.answer_to("session/new", opening_params(leg, str(project)), _START_SECONDS)
        if opened.error is not None:
            return Trial(handshake, opened.reason, needs_login(opened))
        if can(handshake, "delete"):
            with suppress(SessionReadError):
                session = {"sessionId": text_at(opened.result, "sessionId")}
                await agent.ask("session/delete", session, _DELETE_SECONDS)
        return Trial(handshake)
    finally:
        await agent.connection.close()
