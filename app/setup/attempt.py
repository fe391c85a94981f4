"""One login, as its dialog shows it."""

import asyncio
import secrets
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import Literal

from tripod.app.agent.login import AuthMethod
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.errors import Refusal
from tripod.app.setup.login_connection import LoginConnection
from tripod.app.terminal.terminal import Terminal
from tripod.legs.leg import Leg

Stage = Literal["starting", "choosing", "waiting", "terminal", "checking", "done", "failed"]


@dataclass
class Attempt:
    leg: Leg
    # The one that it was started from.
    conversation: Conversation | None = None
    # The name of the MCP server to log in to, if it is not the agent's own login.
    server: str = ""
    # True to offer what the agent advertises, although its leg knows a login command.
    lists_methods: bool = False
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    stage: Stage = "starting"
    # How it ended, and what the agent last printed.
    outcome: str = ""
    output: str = ""
    methods: Sequence[AuthMethod] = ()
    chosen: AuthMethod | None = None
    agent: LoginConnection | None = None
    terminal: Terminal | None = None
    # Set when the user has chosen a method, or says that a program which does not end by itself is done.
    answered: asyncio.Event = field(default_factory=asyncio.Event)
    # What ends with the attempt.
    cleanup: AsyncExitStack = field(default_factory=AsyncExitStack)

    @property
    def is_over(self) -> bool:
        return self.stage in ("done", "failed")

    @property
    def runs_own_command(self) -> bool:
        return not (self.server or self.lists_methods) and self.leg.login_arguments is not None

    def choose(self, method_id: str) -> None:
        chosen = next((method for method in self.methods if method.id == method_id), None)
        if self.stage != "choosing" or not chosen:
            raise Refusal(f"{self.leg.name} does not offer that way to log in now.")
        self.chosen, self.stage = chosen, "starting"
        self.answered.set()

    def finish(self) -> None:
        if self.stage == "terminal" and not self.server:
            self.answered.set()
