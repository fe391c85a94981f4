"""What goes to the agent ahead of a message: a brief, news, and the output of the user's commands."""

import re
from dataclasses import dataclass, replace

from tripod.app.conversation.core.shell_runs import ShellRuns
from tripod.app.conversation.core.transcript import Entry
from tripod.app.conversation.model.entries import Message
from tripod.app.conversation.model.prompt_text import NEWS_OPENING
from tripod.app.conversation.model.status import Carried, ShellOutput, Status

# In a stored message, the first empty line marks where a piece of news ends.
_EMPTY_LINE = re.compile(r"\n(?=\n)")


@dataclass(frozen=True)
class _Context:
    # The first message of a fork comes with some, which stays with it.
    own: tuple[str, ...]
    carried: Carried | None
    outputs: tuple[ShellOutput, ...]
    news: tuple[str, ...]


class PromptContext:
    def __init__(self, status: Status, shell: ShellRuns) -> None:
        self._status = status
        self._shell = shell
        self._under_way: dict[int, _Context] = {}

    def attach(self, message_entry: Entry[Message]) -> Message:
        status = self._status
        taken = self._under_way[message_entry.id] = _Context(
            message_entry.body.context, status.carried, status.shell_output, status.news
        )
        status.carried, status.shell_output, status.news = None, (), ()
        brief = [taken.carried.brief] if taken.carried else []
        reports = [NEWS_OPENING + " " + _EMPTY_LINE.sub("\n ", news.strip()) for news in taken.news]
        # An edited message has its own news already, which taking its turn back has queued again.
        reports = [report for report in reports if report not in taken.own]
        reports += (output.report for output in taken.outputs)
        return replace(
            message_entry.body, context=(*taken.own, *brief, *reports, *self._shell.running_reports())
        )

    def detach(self, message_entry: Entry[Message]) -> Message:
        """The message did not arrive, so whichever goes next takes them."""
        if not (taken := self._under_way.pop(message_entry.id, None)):
            return message_entry.body
        self._status.carried = self._status.carried or taken.carried
        self._status.shell_output = taken.outputs + self._status.shell_output
        self._status.news = taken.news + self._status.news
        return replace(message_entry.body, context=taken.own)

    def forget(self, message_entry: Entry[Message]) -> None:
        self._under_way.pop(message_entry.id, None)
