"""Starts an agent and opens a session, as a first turn would, but sends no prompt."""

import asyncio
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tripod.app.agent.handshake import can, greeting, opening_params
from tripod.app.agent.launch import Launcher, LaunchError
from tripod.app.history.session_reader import SessionReader, SessionReadError
from tripod.legs.leg import Leg, Programs
from tripod.legs.wire import text_at

# A loaded machine can need over a minute.
_START_SECONDS = 120
_DELETE_SECONDS = 5


def why_it_cannot_start(leg: Leg, programs: Programs, environment: Mapping[str, str]) -> str:
    """Empty if it can. It runs in an empty folder, and nothing is written in Tripod's home."""
    with tempfile.TemporaryDirectory(prefix="tripod-doctor-", ignore_cleanup_errors=True) as folder:
        (project := Path(folder, "project")).mkdir()
        try:
            asyncio.run(_start(Launcher(Path(folder, "running"), environment), leg, programs, project))
        except (SessionReadError, LaunchError) as error:
            return str(error) or "It gave no reason."
    return ""


async def _start(launcher: Launcher, leg: Leg, programs: Programs, project: Path) -> None:
    agent = SessionReader(leg, await launcher.start(leg, programs, project))
    try:
        await agent.connection.connect()
        handshake = await agent.ask("initialize", greeting(leg), _START_SECONDS)
        # Such an agent would keep the empty session among the user's own.
        if leg.blank_title:
            return
        session = await agent.ask("session/new", opening_params(leg, str(project)), _START_SECONDS)
        if can(handshake, "delete"):
            with suppress(SessionReadError):
                await agent.ask(
                    "session/delete", {"sessionId": text_at(session, "sessionId")}, _DELETE_SECONDS
                )
    finally:
        await agent.connection.close()
