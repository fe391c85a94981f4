"""What an agent makes of the commands and files in a message."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tripod.legs.wire import Json


@dataclass(frozen=True)
class Command:
    name: str
    description: str
    hint: str = ""


@dataclass(frozen=True, kw_only=True)
class MessageFields:
    unlisted_commands: tuple[Command, ...] = ()
    # Matches messages that the agent would swallow or hang on, unless they name a command that it lists.
    risky_command: re.Pattern[str] | None = None
    # Gives the blocks in which such a message is safe, and reaches the model as text.
    escape_slash: Callable[[str], list[Json]] | None = None
    # Commands that only its own terminal has, which must not go to the model as text.
    terminal_commands: frozenset[str] = frozenset()
    # Names an attached file in the message itself, where a link would reach the model as it is.
    mention_file: Callable[[str], str] | None = None
    # True when it may ignore a link to a file outside the project, so that text is embedded if it takes that.
    may_drop_links: bool = False
    # The address in a link to an attached file.
    link_to: Callable[[str], str] = lambda path: Path(path).as_uri()
    # Whether `@path` needs a link beside it to be read, as its own terminal would add.
    links_mention: Callable[[str], bool] = lambda path: False
    # Says why a message must not reach the agent, whatever commands it lists.
    objection: Callable[[str], str] = lambda text: ""
