"""How an agent's stored sessions are listed, read and forked."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tripod.legs.fields.program import Launch
from tripod.legs.history import History
from tripod.legs.mcp import OwnPort
from tripod.legs.wire import Json


@dataclass(frozen=True, kw_only=True)
class SessionFields:
    # Arguments to the binary that continue a session in a terminal, once its id is added.
    resume_arguments: tuple[str, ...] | None = None
    # True when only one process at a time can have a session open.
    locks_session: bool = False
    # Replays a session that is only to be read, and takes the parameters of `session/load`.
    read_method: str = "session/load"
    # The most sessions that it lists, when it gives no way to get the rest.
    list_cap: int | None = None
    # The title of a listed session in which nothing was said.
    blank_title: re.Pattern[str] | None = None
    # What a replay gives as the user's words although the agent wrote it.
    replay_noise: re.Pattern[str] | None = None
    # True when two chunks in a row with no id are two messages, and not pieces of one.
    replays_whole_messages: bool = False
    history: History | None = None
    # Gives the `_meta` that makes `session/fork` keep only up to the answer with this id.
    fork_after: Callable[[str], Json] | None = None
    # Takes a session and a place in it. That page forks it there, with new ids, and answers with an `id`.
    fork_page: Callable[[Launch, str, str], OwnPort] | None = None
