"""Puts text at a shell's prompt in such a way that only the user's own Enter can run it."""

import asyncio
import re
import time

from tripod.app.conversation.model.errors import Refusal
from tripod.app.terminal.terminal import Terminal

# All but the tab and the line break. An escape could end the paste, and others are the shell's own keys.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# A line that the system edits holds no more on macOS.
_LONGEST_PLAIN_LINE = 1000
_START_SECONDS, _QUIET_SECONDS, _LOOK_SECONDS = 15, 1.5, 0.05


async def paste_at_prompt(terminal: Terminal, text: str) -> None:
    text = _CONTROLS.sub("", text).strip("\n")
    await _wait_for_prompt(terminal)
    if not terminal.is_at_prompt:
        raise Refusal("The shell is not at its prompt, so nothing was put there.")
    if terminal.scrollback.takes_pastes:
        terminal.write(b"\x1b[200~%b\x1b[201~" % text.encode())
    elif "\n" in text or "\t" in text or len(text.encode()) > _LONGEST_PLAIN_LINE:
        raise Refusal(
            f"{terminal.title} would run or alter this text as it arrived, so it was not put there."
        )
    else:
        terminal.write(text.encode())


async def _wait_for_prompt(terminal: Terminal) -> None:
    """A shell that marks no pastes shows its prompt only by falling silent."""
    deadline = time.monotonic() + _START_SECONDS
    while terminal.is_running and (now := time.monotonic()) < deadline:
        is_quiet = terminal.output_at and now - terminal.output_at > _QUIET_SECONDS
        if terminal.is_at_prompt and (terminal.scrollback.takes_pastes or is_quiet):
            return
        await asyncio.sleep(_LOOK_SECONDS)
