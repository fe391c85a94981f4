"""Tells the transcript, the audit and the agent what one conversation's sandboxes refused."""

import asyncio
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from tripod.app.agent.actors import Actor
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.entries import Notice
from tripod.app.safety.auditor import Auditor
from tripod.app.sandbox.policy import Policy, real
from tripod.legs.tools import Location, ToolCall

_GATHER_SECONDS = 0.3
_MOST_SHOWN, _MOST_UNTOLD, _MOST_IN_A_TURN = 5, 20, 1000
_PATH = re.compile(r"(?<![\w./-])(?:~|\$HOME|\$\{HOME\})?/[\w.@+/-]+")
# Programs try these as a matter of course, and do without. The last is inner.py's own attempt.
_ROUTINE = re.compile(r"/(dev|proc|sys)/.*|.*/__pycache__(/.*)?|.*/\.rustup|.*/tripod-self-test")
_UNIX_SOCKET = re.compile(
    r"listen EPERM.*\.(pipe|sock)|socket\.(socket|__init__)\(.*\s+(\^+\s+)?PermissionError"
)


class Refusals:
    def __init__(self, conversation: Conversation, auditor: Auditor) -> None:
        self._conversation = conversation
        self._auditor = auditor
        self._known: set[tuple[str, Path]] = set()
        # By the verb, the reason and whether to show them.
        self._gathered: defaultdict[tuple[str, str, bool], list[Path]] = defaultdict(list)
        self._untold: list[str] = []

    def add(self, verb: str, path: Path, reason: str, *, shown: bool = True) -> None:
        """Each is reported once in a turn."""
        if (verb, path) in self._known or len(self._known) > _MOST_IN_A_TURN:
            return
        self._known.add((verb, path))
        if not self._gathered:
            asyncio.get_running_loop().call_later(_GATHER_SECONDS, self.flush)
        self._gathered[verb, reason, shown].append(path)

    def flush(self) -> None:
        gathered, self._gathered = self._gathered, defaultdict(list)
        for (verb, reason, shown), paths in gathered.items():
            names = [os.fsencode(path).decode(errors="replace") for path in paths]
            call = ToolCall(
                name=verb, kind="edit" if verb == "write" else "read", locations=tuple(map(Location, names))
            )
            self._auditor.record(call, "refused", Actor("sandbox"), reason)
            if shown:
                self.tell(notice_of(verb, names, reason))

    def tell(self, notice: Notice) -> None:
        self._conversation.notify(notice)
        self.tell_agent(notice.text)

    def note_output(self, output: str) -> None:
        if (notice := about_sockets(output)) and ("socket", Path()) not in self._known:
            self._known.add(("socket", Path()))
            self._auditor.record(
                ToolCall(name="Unix socket"), "refused", Actor("sandbox"), "None can be made"
            )
            self._conversation.notify(notice)
            self.tell_agent(f"{notice.text} {notice.hint}")

    def tell_agent(self, text: str) -> None:
        self._untold = [*self._untold, text][-_MOST_UNTOLD:]

    def take_untold(self) -> str:
        self.flush()
        untold, self._untold = self._untold, []
        return "\n".join(untold)

    def turn_began(self) -> None:
        self._known.clear()


def notice_of(verb: str, names: Sequence[str], reason: str) -> Notice:
    more = f" and {len(names) - _MOST_SHOWN} more" * (len(names) > _MOST_SHOWN)
    text = f"The sandbox refused to {verb} {', '.join(names[:_MOST_SHOWN])}{more} ({reason})."
    hint = "To allow it, add its folder to write, under [sandbox] in config.toml."
    return Notice(text, "warning", hint=hint if reason.startswith("outside") else "")


def about_sockets(output: str) -> Notice | None:
    """The runtime does not report these, so a program's own complaint is all that shows one."""
    if not _UNIX_SOCKET.search(output[-20_000:]):
        return None
    text = "The sandbox refused to make a Unix socket, with which a program could reach Docker or ssh-agent."
    return Notice(text, "warning", hint="Use a TCP port, `node --import tsx` for tsx, or run_outside.")


def is_routine(call: str, path: Path) -> bool:
    """The runtime reports attempts, and these would have changed nothing outside either."""
    if _ROUTINE.fullmatch(str(path)):
        return True
    if call.startswith("mkdir"):
        return os.path.isdir(path)  # noqa: PTH112 (Path's raises on EACCES)
    return call.startswith(("unlink", "rmdir")) and not os.path.lexists(path)


def hidden_among(policy: Policy, command: str, paths: Iterable[str]) -> dict[Path, str]:
    """A hidden file only seems to be missing, so the refusal is known by its being named. Blocks."""
    words = {*_PATH.findall(command[:20_000]), *(path for path in paths if path.startswith(("/", "~/")))}
    named = (
        real(Path(re.sub(r"^(~|\$HOME|\$\{HOME\})", lambda _: str(policy.home), word)))
        for word in words
        if "\0" not in word
    )
    return {path: reason for path in named if (reason := policy.why_hidden(path)) and os.path.lexists(path)}
