"""The tool that runs one command outside the sandbox."""

import asyncio
import shutil

from tripod.app.agent.actors import TRIPOD
from tripod.app.agent_folders import outside_environment
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.entries import Choice, Question
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.shell_options import ShellOptions
from tripod.app.safety.auditor import Auditor
from tripod.app.team.definitions import RunOutside
from tripod.app.text import two_ends
from tripod.legs.tools import ToolCall

_RUN, _REJECT = Choice("once", "Run outside", "allow_once"), Choice("reject", "Reject", "reject_once")
_HEAD, _TAIL = 5000, 15_000


async def run_outside(conversation: Conversation, auditor: Auditor, asked: RunOutside) -> str:
    call = ToolCall(name="run_outside", kind="execute", command=asked.command)
    reason = f"To run outside the sandbox. The agent said: {asked.reason}"
    try:
        entry, _ = await conversation.ask(Question(call, (_RUN, _REJECT), outside_reason=asked.reason))
    except asyncio.CancelledError:
        auditor.record(call, "withdrawn", TRIPOD, reason)
        raise
    chosen, actor = entry.body.chosen, entry.body.answered_by
    if chosen != _RUN:
        auditor.record(call, "refused" if chosen else "withdrawn", actor if chosen else TRIPOD, reason)
        if entry.body.reason:
            raise Refusal(f"The user refused to run it, and said: {entry.body.reason}")
        raise Refusal("The user refused to run it." if chosen else "The user did not answer.")
    auditor.record(call, "allowed", actor, reason)
    path = outside_environment(conversation.environment)["PATH"]
    options = ShellOptions(shutil.which("bash", path=path) or "/bin/sh")
    ran = await conversation.run_command("Outside the sandbox", asked.command, options, actor=actor)
    conversation.forget_shell_output(ran.command)
    ending = "The user stopped it." if ran.exit_code is None else f"It exited with status {ran.exit_code}."
    return f"{two_ends(ran.output, _HEAD, _TAIL).rstrip()}\n{ending}".lstrip()
