"""Runs the user's check command after each turn of a conversation that is being compared."""

import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import Observer
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.events import Place
from tripod.app.conversation.model.states import State
from tripod.app.store.notifier import Notifier
from tripod.app.store.schema import StoreError
from tripod.app.workspace.checkpoints.versions import CheckpointError, FileChange

ID_PREFIX = "check-"

Look = Callable[[Conversation], Awaitable[tuple[list[FileChange], list[str]]]]


class Checker(Observer):
    def __init__(self, conversation: Conversation, command: str, look: Look, notifier: Notifier) -> None:
        self._conversation = conversation
        self._command, self._look, self._notifier = command, look, notifier
        self._checks = self._turns = 0

    @property
    def is_due(self) -> bool:
        return self._checks > 0

    def turn_began(self, number: int) -> None:
        self._turns += 1

    def turn_ended(self, outcome: str, end: Place) -> None:
        if self._command and self._conversation.summary.comparison and outcome == "end_turn":
            self._checks += 1
            self._conversation.spawn(self._check())

    async def _check(self) -> None:
        try:
            with suppress(StoreError, CheckpointError, Refusal):
                await self._run()
        finally:
            self._checks -= 1

    async def _run(self) -> None:
        conversation, turns = self._conversation, self._turns
        agents = {change.path for change in (await self._look(conversation))[0]}
        if conversation.state is not State.IDLE or turns != self._turns:
            return
        await conversation.run_shell(ID_PREFIX + secrets.token_hex(8), self._command)
        await self._notifier.wait_while(lambda: conversation.status.shell_running)
        changes, _ = await self._look(conversation)
        # Once another turn has begun, there is no telling who wrote what.
        if turns == self._turns and (worktree := conversation.status.worktree):
            written = {change.path: change.new for change in changes if change.path not in agents}
            by_check = tuple((dict(worktree.by_check) | written).items())
            conversation.set_worktree(replace(worktree, by_check=by_check))
            await conversation.save()
