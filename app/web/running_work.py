"""What would end with Tripod, as lines for the user."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.states import State
from tripod.app.terminal.terminal import Terminal
from tripod.app.web.context import AppContext

_LONGEST_PROMPT = 80


def running_turns(context: AppContext) -> list[str]:
    return [
        f"{one.leg.name}'s turn in {_title(one)}{_why_waiting(one)}"
        for one in context.conversations.opened()
        if one.is_busy
    ]


def _why_waiting(conversation: Conversation) -> str:
    if until := conversation.limit_awaited_until:
        reset = time.strftime("%H:%M on %b %d", time.localtime(until))
        return f", which waits for a usage limit until {reset}. If it is ended, Tripod schedules the rest."
    return ", which needs your answer" * (conversation.state is State.WAITING)


async def other_work(context: AppContext) -> list[str]:
    terminals = await asyncio.gather(*map(_in_terminal, context.terminals.under(Path("/"))))
    lines = [line for one in context.conversations.opened() for line in _in_conversation(one)]
    return [*filter(None, terminals), *lines, *context.setup.running_installs()]


async def scheduled_work(context: AppContext) -> list[str]:
    """A restart ends none of these."""
    return [
        f"A wake-up in “{one.title}” after a usage limit, which is sent only while Tripod runs"
        for one in await context.store.read(lambda db: db.scheduled())
    ]


def _in_conversation(conversation: Conversation) -> Iterator[str]:
    status, title = conversation.status, _title(conversation)
    if status.shell_running:
        yield f"A shell command in {title}"
    for task in status.background:
        kind = "A dev server" if task.ports else "A background command"
        yield f"{kind}{_on(task.ports)} in {title}: {task.command}"
    # Those of an agent that is asleep are paused already.
    if conversation.state not in (State.ASLEEP, State.FAILED):
        for wakeup in status.wakeups:
            yield f"A wake-up in {title}: {wakeup.prompt[:_LONGEST_PROMPT]}"


async def _in_terminal(terminal: Terminal) -> str:
    programs = await terminal.busy_with()
    if not (programs or terminal.is_running):
        return ""
    place = f"{_on(terminal.jobs.ports)} in {terminal.folder}"
    if terminal.kind == "run":
        return f"The dev server{place}"
    return f"A terminal{place}" + f", running {', '.join(programs)}" * bool(programs)


def _title(conversation: Conversation) -> str:
    return f"“{conversation.summary.title or 'New chat'}”"


def _on(ports: Sequence[int]) -> str:
    return f" on port {', '.join(map(str, ports))}" if ports else ""
