"""Keeps the computer from sleeping while an agent works."""

import asyncio
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

from tripod.app import agent_folders
from tripod.app.conversation.model.states import State
from tripod.app.conversation.registry import Conversations
from tripod.app.private_files import write_private
from tripod.app.settings.settings import Settings
from tripod.app.store.notifier import Notifier

INHIBITOR = (
    ("caffeinate", "-i")
    if sys.platform == "darwin"
    else ("systemd-inhibit", "--what=idle:sleep", "--who=Tripod", "--why=An agent is working", "--mode=block")
)
# It ends when its input closes, which happens however Tripod ends.
_UNTIL_INPUT_ENDS = ("/bin/sh", "-c", "read -r line || true")
# A shorter turn needs no process, and a longer one has its start to itself.
_DELAY_SECONDS = 1


async def keep_awake(
    conversations: Conversations,
    notifier: Notifier,
    settings: Settings,
    environment: Mapping[str, str],
    log: Path,
) -> None:
    """`log` gets the system's last refusal."""

    def is_wanted() -> bool:
        working = (one.is_busy and one.state is not State.WAITING for one in conversations.opened())
        return settings.keep_awake and any(working)

    while True:
        await notifier.wait_while(lambda: not is_wanted())
        await asyncio.sleep(_DELAY_SECONDS)
        if is_wanted():
            if refusal := await _inhibit_while(is_wanted, notifier, environment):
                await asyncio.to_thread(_note, log, refusal)
            await notifier.wait_while(is_wanted)


async def _inhibit_while(
    holds: Callable[[], bool], notifier: Notifier, environment: Mapping[str, str]
) -> str:
    """Gives what the program complained of."""
    try:
        process = await asyncio.create_subprocess_exec(
            *INHIBITOR,
            *_UNTIL_INPUT_ENDS,
            stdin=PIPE,
            stdout=DEVNULL,
            stderr=PIPE,
            cwd="/",
            env=agent_folders.outside_environment(environment),
            start_new_session=True,
        )
    except OSError:
        return ""
    try:
        await notifier.wait_while(holds)
    finally:
        try:
            _, complaint = await asyncio.wait_for(process.communicate(b"\n"), _DELAY_SECONDS)
        except TimeoutError:
            process.kill()
            complaint = f"{INHIBITOR[0]} did not answer.\n".encode()
    return complaint.decode(errors="replace")


def _note(log: Path, refusal: str) -> None:
    with suppress(OSError):
        log.parent.mkdir(mode=0o700, exist_ok=True)
        write_private(log, refusal)
